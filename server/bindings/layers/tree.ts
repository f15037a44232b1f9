// A layer keeps its parameters, buffers and children in three dicts. These walk them.
import { PyDict, PyObject, run, Unknown, type Value } from "../../python";
import type { Tensor } from "../../tensor";
import { unwrap } from "../bridge";

/** The attribute that holds a layer's children, the one name in which frameworks differ. */
export type ChildTable = "_modules" | "_sub_layers";
export type Named = [name: string, value: PyObject];

export function tableOf(layer: Value, table: string): PyDict | undefined {
  const found = layer instanceof PyObject ? layer.attrs?.get(table) : undefined;
  return found instanceof PyDict ? found : undefined;
}

const joinPath = (prefix: string, name: string): string => (prefix ? `${prefix}.${name}` : name);

/** The entries that are not None. With `seen`, those in it are left out and the others are added to it. */
export function membersOf(layer: Value, table: string, seen?: Set<Value>): Named[] {
  const members: Named[] = [];
  const map = tableOf(layer, table)?.map;
  if (!map || map.size === 0) return members;
  map.forEach((value, name) => {
    if (!(value instanceof PyObject) || seen?.has(value)) return;
    seen?.add(value);
    members.push([typeof name === "string" || typeof name === "number" ? String(name) : "?", value]);
  });
  return members;
}

function addMembers(layer: Value, table: string, members: Set<PyObject>): void {
  const map = tableOf(layer, table)?.map;
  if (map && map.size > 0) for (const value of map.values()) if (value instanceof PyObject) members.add(value);
}

/** Each entry that is not None, once. These walks are frequent, and naming what they find is most of their cost. */
export function distinctMembers(layer: Value, table: string): PyObject[] {
  return tableOf(layer, table)?.size ? membersOfAll([layer], table) : [];
}

export function membersOfAll(layers: Value[], table: string): PyObject[] {
  const members = new Set<PyObject>();
  for (const layer of layers) addMembers(layer, table, members);
  return [...members];
}

/** The first entry of `table` in the layer or any inside it. */
export function firstMember(
  layer: Value,
  table: string,
  children: ChildTable,
  seen = new Set<Value>(),
): PyObject | undefined {
  if (seen.has(layer)) return undefined;
  seen.add(layer);
  for (const value of tableOf(layer, table)?.map.values() ?? []) if (value instanceof PyObject) return value;
  for (const child of tableOf(layer, children)?.map.values() ?? []) {
    const found = firstMember(child, table, children, seen);
    if (found) return found;
  }
  return undefined;
}

/** The layer and all inside it, each once, parents first. */
export function distinctLayers(root: PyObject, children: ChildTable): PyObject[] {
  const layers = new Set<PyObject>();
  const visit = (layer: Value): void => {
    if (!(layer instanceof PyObject) || layer instanceof Unknown || layers.has(layer)) return;
    layers.add(layer);
    const map = tableOf(layer, children)?.map;
    if (map && map.size > 0) for (const child of map.values()) visit(child);
  };
  visit(root);
  return [...layers];
}

/** The layer and all inside it, parents first. */
export function namedLayers(root: PyObject, children: ChildTable, prefix: string, isDistinct: boolean): Named[] {
  const layers: Named[] = [];
  // Holds every layer met when duplicates are unwanted, and otherwise just the ancestors, to stop at a cycle.
  const seen = new Set<PyObject>();
  const visit = (path: string, layer: PyObject): void => {
    if (seen.has(layer) || layer instanceof Unknown) return;
    seen.add(layer);
    layers.push([path, layer]);
    for (const child of membersOf(layer, children)) visit(joinPath(path, child[0]), child[1]);
    if (!isDistinct) seen.delete(layer);
  };
  visit(prefix, root);
  return layers;
}

export function namedMembers(layers: Named[], table: string, isDistinct: boolean): Named[] {
  const seen = isDistinct ? new Set<Value>() : undefined;
  const members: Named[] = [];
  for (const layer of layers) {
    for (const member of membersOf(layer[1], table, seen)) members.push([joinPath(layer[0], member[0]), member[1]]);
  }
  return members;
}

export function parametersOf(layer: PyObject, children: ChildTable): Tensor[] {
  return membersOfAll(distinctLayers(layer, children), "_parameters").flatMap((value) => unwrap(value) ?? []);
}

const newUserLayers = () => new Map<PyObject, ChildTable>();

/** The instances of the user's own classes that this run has built, in order. They are not kept alive by this. */
export const userLayers = (): Map<PyObject, ChildTable> => run.state(newUserLayers);
