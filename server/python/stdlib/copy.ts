// Python's `copy`. It is native because layers and configurations are deep-copied many times in one model.
import { call, callSpecial } from "../runtime/calls";
import { identityOf, PyDict, PySet } from "../runtime/dicts";
import { exceptions } from "../runtime/errors";
import { PyFunction } from "../runtime/frames";
import { natives } from "../runtime/natives";
import { BoundMethod, PyClass, PyList, PyObject, PySequence, PyTuple, types, type Value } from "../runtime/objects";
import { run } from "../runtime/run";

type Convert = (value: Value) => Value;

/** Functions, classes, modules, numbers and the like are shared, as is a native object with no `__deepcopy__`. */
function isCopied(value: PyObject): boolean {
  if (value instanceof PySequence || value instanceof PyDict || value instanceof PySet) return true;
  const isPlain = value.constructor === PyObject;
  return isPlain && (value.cls.definition !== undefined || value.cls === types.namespace);
}

function emptyLike(original: PyObject): PyObject {
  const { cls } = original;
  if (original instanceof PyTuple) return new PyTuple([], cls);
  if (original instanceof PyList) return new PyList([], cls);
  if (original instanceof PyDict) return new PyDict(undefined, cls);
  return original instanceof PySet ? new PySet([], cls) : new PyObject(cls);
}

function copyItems(original: PyObject, clone: PyObject, convert: Convert): void {
  if (original instanceof PySequence && clone instanceof PySequence) {
    run.spend(original.items.length);
    clone.items = original.items.map(convert);
    clone.unknownSize = original.unknownSize;
  } else if (original instanceof PyDict && clone instanceof PyDict) {
    run.spend(original.size);
    for (const [key, value] of original.entries()) clone.set(convert(key), convert(value));
    clone.unknownSize = original.unknownSize;
  } else if (original instanceof PySet && clone instanceof PySet) {
    copyItems(original.members, clone.members, convert);
  }
}

function copyState(original: PyObject, clone: PyObject, convert: Convert): void {
  const getState = original.cls.lookup("__getstate__");
  const attributes = original.attrs && new PyDict(new Map(original.attrs));
  const state = convert((getState instanceof PyFunction ? call(getState, [original]) : attributes) ?? null);
  if (state === null || callSpecial(clone, "__setstate__", [state]) !== undefined) return;
  if (state instanceof PyDict)
    clone.attrs = new Map(state.entries().flatMap(([k, v]) => (typeof k === "string" ? [[k, v]] : [])));
}

function copy(value: Value): Value {
  if (!(value instanceof PyObject) || value instanceof PyClass) return value;
  const custom = callSpecial(value, "__copy__");
  if (custom !== undefined || !isCopied(value)) return custom ?? value;
  const clone = emptyLike(value);
  copyItems(value, clone, (item) => item);
  copyState(value, clone, (state) => state);
  return clone;
}

function deepcopy(root: Value, memo: PyDict): Value {
  const convert: Convert = (value) => {
    if (!(value instanceof PyObject) || value instanceof PyClass) return value;
    if (value instanceof BoundMethod) return new BoundMethod(value.func, convert(value.self));
    const isCustom = Boolean(value.cls.lookup("__deepcopy__"));
    if (!isCustom && !isCopied(value)) return value;
    const identity = identityOf(value);
    const known = memo.get(identity);
    if (known !== undefined) return known;
    if (isCustom) {
      const custom = callSpecial(value, "__deepcopy__", [memo]) ?? value;
      memo.set(identity, custom);
      return custom;
    }
    const clone = emptyLike(value);
    memo.set(identity, clone);
    copyItems(value, clone, convert);
    copyState(value, clone, convert);
    return clone;
  };
  return convert(root);
}

export function copyModule(): Record<string, Value> {
  return {
    Error: exceptions.Exception,
    ...natives({
      "copy(x)": copy,
      "deepcopy(x, memo?)": (value, memo) => deepcopy(value, memo instanceof PyDict ? memo : new PyDict()),
    }),
  };
}
