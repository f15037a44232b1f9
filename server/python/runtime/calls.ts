import { touch } from "../../memory/lifetimes";
import { callPure } from "../loops/varying";
import { bind, findPlainMethod, getAttr } from "./attributes";
import { raise } from "./errors";
import { behindFirewall } from "./firewall";
import { DATASET_STEPS } from "./limits";
import { callFunction, PyFunction } from "./frames";
import {
  BoundMethod,
  classOf,
  type Kwargs,
  MethodWrapper,
  Native,
  PyClass,
  PyObject,
  types,
  Unknown,
  type Value,
} from "./objects";
import { run } from "./run";

export function call(callee: Value, args: Value[], kwargs?: Kwargs): Value {
  if (callee instanceof BoundMethod) return call(callee.func, withFirst(callee.self, args), kwargs);
  return run.aroundCall ? run.aroundCall(callee, args, kwargs) : callUnwatched(callee, args, kwargs);
}

/** A spread takes several times as long, and as much memory. */
function withFirst(first: Value, rest: Value[]): Value[] {
  if (rest.length === 0) return [first];
  if (rest.length === 1) return [first, rest[0]];
  if (rest.length === 2) return [first, rest[0], rest[1]];
  const all = Array<Value>(rest.length + 1);
  all[0] = first;
  for (let index = 0; index < rest.length; index++) all[index + 1] = rest[index];
  return all;
}

export function callUnwatched(callee: Value, args: Value[], kwargs: Kwargs | undefined): Value {
  // As in CPython 3.11 and later, a Python function takes over its arguments, and may free one before it returns.
  if (callee instanceof PyFunction) return callFunction(callee, args, kwargs);
  const result = callee instanceof Native ? callNative(callee, args, kwargs) : callObject(callee, args, kwargs);
  for (let index = 0; index < args.length; index++) touch(args[index]);
  kwargs?.forEach(touch);
  touch(result);
  return result;
}

function callNative({ name, invoke, isPure }: Native, args: Value[], kwargs: Kwargs | undefined): Value {
  return isPure && run.hasVarying ? callPure(name, invoke, args, kwargs) : invoke(args, kwargs);
}

export function callMethod(object: Value, name: string, args: Value[] = [], kwargs?: Kwargs): Value {
  const method = findPlainMethod(object, name);
  return method ? call(method, withFirst(object, args), kwargs) : call(getAttr(object, name), args, kwargs);
}

/** Calls a special method, which is looked up on the class. Undefined if there is none. */
export function callSpecial(object: Value, name: string, args: Value[] = [], kwargs?: Kwargs): Value | undefined {
  const method = classOf(object).lookup(name);
  return method === undefined || method === null ? undefined : callOn(method, object, args, kwargs);
}

/** Calls `method`, found on the class of `object`. */
export function callOn(method: Value, object: Value, args: Value[], kwargs?: Kwargs): Value {
  if (method instanceof PyFunction || method instanceof Native) return call(method, withFirst(object, args), kwargs);
  return call(bind(method, object, classOf(object)), args, kwargs);
}

export function isCallable(value: Value): boolean {
  return classOf(value).lookup("__call__") !== undefined;
}

function callObject(callee: Value, args: Value[], kwargs: Kwargs | undefined): Value {
  if (callee instanceof Unknown) return callUnknown(callee, args, kwargs);
  if (callee instanceof PyClass && callee.cls === types.type) return instantiate(callee, args, kwargs);
  if (callee instanceof MethodWrapper) return call(callee.func, args, kwargs);
  const result = callSpecial(callee, "__call__", args, kwargs);
  touch(callee);
  if (result !== undefined) return result;
  const { unknownBase, name } = classOf(callee);
  return unknownBase ? callUnknown(unknownBase, args, kwargs) : raise("TypeError", `'${name}' object is not callable`);
}

function callUnknown(callee: Unknown, args: Value[], kwargs: Kwargs | undefined): Value {
  run.hasGap ||= !callee.isInert;
  const result = run.host.unknownCall(callee, args, kwargs) ?? callee.derive();
  result.path = callee.path && `${callee.path}(...)`;
  return result;
}

/** `type.__call__`. */
export function instantiate(cls: PyClass, args: Value[], kwargs: Kwargs | undefined): Value {
  if (cls.construct) {
    const converts = run.hasVarying && (cls === types.int || cls === types.float || cls === types.str);
    return converts ? callPure(cls.name, cls.construct, args, kwargs) : cls.construct(args, kwargs);
  }
  const create = cls.lookup("__new__") ?? null;
  const instance =
    create === types.object.lookup("__new__") ? cls.allocate(cls) : call(create, withFirst(cls, args), kwargs);
  if (!(instance instanceof PyObject && instance.cls.inherits(cls))) return instance;
  if (cls.lookup("__loads_data__")) initialiseData(instance, args, kwargs);
  else callSpecial(instance, "__init__", args, kwargs);
  return instance;
}

function initialiseData(instance: Value, args: Value[], kwargs: Kwargs | undefined): void {
  behindFirewall(DATASET_STEPS, () => callSpecial(instance, "__init__", args, kwargs) ?? null);
}
