// Subscripts, `len` and `in`.
import { lift, Varying } from "../loops/varying";
import { findAttr } from "./attributes";
import { call, callSpecial } from "./calls";
import { equals, truthOf } from "./comparison";
import { PyDict } from "./dicts";
import { raise } from "./errors";
import { toArray } from "./iteration";
import {
  classOf,
  isDefinition,
  PyClass,
  PyList,
  PyObject,
  PyRange,
  PySequence,
  PyTuple,
  types,
  Unknown,
  type Value,
} from "./objects";
import { run } from "./run";
import { sequenceItem, setListItem } from "./sequences";

/** Up to here, a loop can tell from each comparison when its counter will reach that item. */
const COMPARED_ONE_BY_ONE = 32;

function unsupported(object: Value, problem: string): Unknown {
  if (object instanceof Unknown) return object.derive();
  const { unknownBase, name } = classOf(object);
  return unknownBase?.derive() ?? raise("TypeError", `'${name}' object ${problem}`);
}

export function getItem(object: Value, key: Value): Value {
  if (object instanceof PySequence && !object.cls.definition) return sequenceItem(object, key);
  if (object instanceof PyDict && object.cls === types.dict) return dictItem(object, key);
  const item = callSpecial(object, "__getitem__", [key]);
  if (item !== undefined) return item;
  if (!(object instanceof PyClass)) return unsupported(object, "is not subscriptable");
  const hook = findAttr(object, "__class_getitem__");
  return hook ? call(hook, [key]) : genericAlias(object, key);
}

export function genericAlias(origin: Value, parameters: Value): PyObject {
  const alias = new PyObject(types.genericAlias);
  const args = parameters instanceof PyTuple ? parameters : new PyTuple([parameters]);
  alias.attrs = new Map<string, Value>().set("__origin__", origin).set("__args__", args);
  return alias;
}

export function dictItem(dict: PyDict, key: Value): Value {
  const value = dict.get(key);
  if (value !== undefined) return value;
  const made = callSpecial(dict, "__missing__", [key]);
  if (made !== undefined) return made;
  return (key instanceof Unknown ? key : dict.unknownSize)?.derive() ?? raise("KeyError", key);
}

export function setItem(object: Value, key: Value, value: Value): void {
  if (object instanceof PyDict && object.cls === types.dict) object.set(key, value);
  else if (object instanceof PyList && object.cls === types.list) setListItem(object, key, value);
  else if (callSpecial(object, "__setitem__", [key, value]) === undefined)
    unsupported(object, "does not support item assignment");
}

export function deleteItem(object: Value, key: Value): void {
  if (callSpecial(object, "__delitem__", [key]) === undefined) unsupported(object, "does not support item deletion");
}

/** The size of a container that a running loop resizes; undefined for any other. */
export function varyingSize(container: PyObject): Value | undefined {
  return run.hasVarying ? run.loop?.tracer?.sizeOf(container) : undefined;
}

/** An int, or an unknown. */
export function lengthOf(object: Value): Value {
  const length = sizeOf(object);
  return length instanceof Unknown
    ? Object.assign(length.derive(length.guess), { isCount: true, bounds: length.bounds })
    : length;
}

function sizeOf(object: Value): Value {
  const known = object instanceof Unknown ? object.knownAttribute("__len__") : undefined;
  if (known) return call(known, []);
  if (object instanceof PySequence && !object.cls.definition)
    return object.unknownSize?.derive(object.unknownSize.guess) ?? varyingSize(object) ?? object.items.length;
  return callSpecial(object, "__len__") ?? unsupported(object, "has no len()");
}

export function contains(container: Value, item: Value): boolean | Unknown {
  if (container instanceof Unknown) return container.derive();
  if (container instanceof PyDict && container.cls === types.dict) return dictContains(container, item);
  if (item instanceof Varying && container instanceof PyRange) {
    const { start, stop, step } = container;
    return lift(`in range(${start},${stop},${step})`, (value) => contains(container, value) === true, [item]) === true;
  }
  const answer = callSpecial(container, "__contains__", [item]);
  return answer === undefined ? arrayContains(toArray(container), item) : truthOf(answer);
}

export function dictContains(dict: PyDict, key: Value): boolean | Unknown {
  if (dict.has(key)) return true;
  return (key instanceof Unknown && dict.size > 0 ? key : dict.unknownSize)?.derive() ?? false;
}

export function arrayContains(items: Value[], item: Value): boolean | Unknown {
  run.spend(items.length >> 3);
  if (item instanceof Varying && items.length > COMPARED_ONE_BY_ONE) {
    const isIn = (value: Value): boolean => items.some((candidate) => equals(candidate, value));
    if (lift(`in list of ${items.length}`, isIn, [item]) === true) return true;
  } else if (item instanceof Unknown && items.length > COMPARED_ONE_BY_ONE) {
    if (items.includes(item)) return true;
  } else if (items.some((candidate) => equals(candidate, item))) return true;
  const mayEqual = (value: Value): value is Unknown =>
    value instanceof Unknown && !(value.isInert && isDefinition(item));
  return (items.length > 0 && [item, ...items].find(mayEqual)?.derive()) || false;
}
