// Fills a PyTorch module's `state_dict`. Weight averages ask for it at every step, so plain layers are not interpreted.
import { callMethod, contains, type PyDict, type PyObject, run, setItem, type Value } from "../../python";
import { membersOf, type Named } from "./tree";

/** A layer's own parameters and persistent buffers. */
export function ownState(layer: PyObject): Named[] {
  const transient = layer.attrs?.get("_non_persistent_buffers_set");
  const isPersistent = ([name, buffer]: Named): boolean =>
    !(transient && contains(transient, name) === true) && buffer.attrs?.get("persistent") !== false;
  return [...membersOf(layer, "_parameters"), ...membersOf(layer, "_buffers").filter(isPersistent)];
}

export function saveOwnState(layer: PyObject, destination: Value, prefix: string, keepsVariables: boolean): void {
  for (const [name, tensor] of ownState(layer))
    setItem(destination, prefix + name, keepsVariables ? tensor : callMethod(tensor, "detach"));
}

/** `inherited` has the methods of the base class, by name. A child that replaces one, or has hooks, is called. */
export function saveChildren(
  layer: PyObject,
  inherited: PyDict,
  destination: Value,
  prefix: string,
  keepsVariables: boolean,
): void {
  for (const [name, child] of membersOf(layer, "_modules")) {
    run.spend();
    const path = `${prefix}${name}.`;
    const inherits = (method: string): boolean =>
      child.cls.lookup(method) === inherited.get(method) && !child.attrs?.has(method);
    if (inherits("state_dict") && inherits("_save_to_state_dict") && !child.attrs?.has("_state_dict_hooks")) {
      saveOwnState(child, destination, path, keepsVariables);
      saveChildren(child, inherited, destination, path, keepsVariables);
    } else {
      const options = { destination, prefix: path, keep_vars: keepsVariables };
      callMethod(child, "state_dict", [], new Map(Object.entries(options)));
    }
  }
}
