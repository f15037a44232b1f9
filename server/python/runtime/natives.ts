// Defining functions and classes in TypeScript, and converting their arguments.
import { callSpecial } from "./calls";
import { PyDict } from "./dicts";
import { raise } from "./errors";
import { settle } from "./guesses";
import { numberOf } from "./numbers";
import {
  classOf,
  type Kwargs,
  MethodWrapper,
  Native,
  Property,
  type PyClass,
  PyFloat,
  PyList,
  PyObject,
  PyTuple,
  types,
  unbox,
  Unknown,
  type Value,
} from "./objects";

/** An optional parameter that was not given arrives as undefined. Returning nothing returns None. */
export type Implementation = (...args: Value[]) => Value | undefined | void;

/**
 * A native with a Python signature, such as "sum(input, dim|axis?, *rest, **options)". `a|b` accepts either keyword,
 * `?` marks an optional parameter, `*rest` arrives as a tuple and `**options` as a dict. Unknown arguments are passed in.
 */
export function native(signature: string, implementation: Implementation): Native {
  const name = signature.slice(0, signature.indexOf("("));
  let binder: Binder | undefined;
  return new Native(name, (args, kwargs) => {
    binder ??= binderOf(name, signature);
    const bound = binder(args, kwargs);
    // Spreading is slow, and most calls have few arguments.
    if (bound.length === 1) return implementation(bound[0]) ?? null;
    if (bound.length === 2) return implementation(bound[0], bound[1]) ?? null;
    if (bound.length === 3) return implementation(bound[0], bound[1], bound[2]) ?? null;
    return implementation(...bound) ?? null;
  });
}

/** A method that is called too often to have its arguments bound by a signature. */
export function method(name: string, invoke: Native["invoke"]): Native {
  return Object.assign(new Native(name, invoke), { isMethod: true });
}

/** Like `native`, but an unknown argument makes the result unknown without calling `implementation`. */
export function strictNative(signature: string, implementation: Implementation): Native {
  return native(signature, (...args) => {
    for (const argument of args) if (argument instanceof Unknown) return argument.derive();
    return implementation(...args);
  });
}

/** Marks natives that have no effects. Of `functions`, only those in `names`, if that is given. */
export function markPure<Functions extends Record<string, Value>>(
  functions: Functions,
  names = Object.keys(functions),
): Functions {
  for (const fn of names.map((name) => functions[name])) if (fn instanceof Native) fn.isPure = true;
  return functions;
}

/** Natives by name, from implementations by signature. */
export function natives(table: Record<string, Implementation>, define = native): Record<string, Native> {
  const functions = Object.entries(table).map(([signature, implementation]) => define(signature, implementation));
  return Object.fromEntries(functions.map((fn) => [fn.name, fn]));
}

/** Adds methods to a built-in class. Their signatures include `self`. */
export function defineMethods(cls: PyClass, table: Record<string, Implementation>, define = native): void {
  for (const fn of Object.values(natives(table, define))) {
    fn.isMethod = true;
    cls.define(fn.name, fn.name === "__new__" ? new MethodWrapper(types.staticmethod, fn, false) : fn);
  }
}

export function defineClassMethod(cls: PyClass, fn: Native): void {
  cls.define(fn.name, new MethodWrapper(types.classmethod, fn, true));
}

export function defineProperty(
  cls: PyClass,
  name: string,
  get: (self: Value) => Value,
  set?: (self: Value, value: Value) => void,
): void {
  const getter = new Native(name, (args) => get(args[0]));
  cls.define(name, new Property(getter, set ? native(`${name}(self, value)`, set) : null));
}

type Binder = (args: Value[], kwargs: Kwargs | undefined) => Value[];

/** Many natives are defined anew in each run. */
const binders = new Map<string, Binder>();

function binderOf(name: string, signature: string): Binder {
  let binder = binders.get(signature);
  if (!binder) binders.set(signature, (binder = makeBinder(name, signature.slice(name.length + 1, -1))));
  return binder;
}

function makeBinder(name: string, parameterList: string): Binder {
  const parameters = parameterList
    .split(",")
    .map((parameter) => parameter.trim())
    .filter(Boolean);
  const restIndex = parameters.findIndex((parameter) => /^\*\w/.test(parameter));
  const optionsIndex = parameters.findIndex((parameter) => parameter.startsWith("**"));
  const positionalCount = [restIndex, optionsIndex, parameters.length].find((index) => index >= 0) ?? 0;
  const required = [...parameters.keys()].filter((index) => !/^\*|\?$/.test(parameters[index]));
  const indexOf = new Map(
    parameters.flatMap((p, index) =>
      p
        .replace("?", "")
        .split("|")
        .map((alias) => [alias, index]),
    ),
  );
  const fewest = positionalCount < parameters.length ? Infinity : (required.at(-1) ?? -1) + 1;
  const bindAny: Binder = (args, kwargs) => {
    if (args.length > positionalCount && restIndex < 0) raise("TypeError", `${name}() got too many arguments`);
    const bound = kwargs || positionalCount < parameters.length ? args.slice(0, positionalCount) : args;
    if (restIndex >= 0) bound[restIndex] = new PyTuple(args.slice(positionalCount));
    const options = optionsIndex >= 0 ? (bound[optionsIndex] = new PyDict()) : undefined;
    kwargs?.forEach((value, keyword) => {
      const index = indexOf.get(keyword);
      if (index !== undefined && bound[index] === undefined) bound[index] = value;
      else if (options) options.set(keyword, value);
      else raise("TypeError", `${name}() got an unexpected keyword argument '${keyword}'`);
    });
    for (const index of required) {
      if (bound[index] === undefined) raise("TypeError", `${name}() is missing its argument '${parameters[index]}'`);
    }
    return bound;
  };
  return (args, kwargs) =>
    !kwargs && args.length >= fewest && args.length <= positionalCount ? args : bindAny(args, kwargs);
}

/** Narrows `value` to one of the interpreter's own classes, or raises TypeError. */
export function expect<Kind>(value: Value, kind: abstract new (...args: never[]) => Kind): Kind {
  return value instanceof kind ? value : raise("TypeError", `a '${classOf(value).name}' cannot be used here`);
}

/** An int, or anything with `__index__`. An unknown gives its guess or 1, and is listed: see `settle`. */
export function asIndex(value: Value): number {
  if (typeof value === "number") return value;
  if (value instanceof Unknown) return Math.trunc(numberOf(settle(value, 1)) ?? 1);
  const plain = unbox(value);
  if (typeof plain === "number" || typeof plain === "boolean" || typeof plain === "bigint") return Number(plain);
  const index = callSpecial(value, "__index__");
  if (index === undefined) raise("TypeError", `'${classOf(value).name}' object cannot be interpreted as an integer`);
  return asIndex(index);
}

/** Any real number, or anything with `__float__`. An unknown gives its guess or 1, and is listed. */
export function asNumber(value: Value): number {
  const plain = numberOf(value instanceof Unknown ? settle(value, 1) : value);
  if (plain !== undefined) return plain;
  const converted = callSpecial(value, "__float__") ?? callSpecial(value, "__index__");
  return converted === undefined
    ? raise("TypeError", `must be a number, not ${classOf(value).name}`)
    : asNumber(converted);
}

export function asString(value: Value): string {
  const plain = unbox(value);
  return typeof plain === "string" ? plain : raise("TypeError", `expected str, not ${classOf(value).name}`);
}

export function asKwargs(options: Value): Kwargs | undefined {
  const dict = expect(options, PyDict);
  return dict.size > 0 ? new Map(dict.entries().map(([key, value]) => [asString(key), value])) : undefined;
}

/** An object that is nothing but its attributes. */
export function namespaceOf(attributes: Record<string, Value>, cls = types.namespace): PyObject {
  const object = new PyObject(cls);
  object.attrs = new Map(Object.entries(attributes));
  return object;
}

/** Plain JavaScript data as Python data. A whole number becomes an int. */
export function fromPlain(data: unknown): Value {
  if (typeof data === "number") return Number.isInteger(data) ? data : new PyFloat(data);
  if (typeof data === "string" || typeof data === "boolean" || data instanceof PyObject) return data;
  if (typeof data !== "object" || data === null) return null;
  if (Array.isArray(data)) return new PyList(data.map(fromPlain));
  return PyDict.of(Object.entries(data).map(([key, value]) => [key, fromPlain(value)]));
}
