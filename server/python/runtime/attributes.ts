// Attribute access, with descriptors.
import { touch } from "../../memory/lifetimes";
import { noteWrite } from "../loops/locations";
import { call, callOn, callSpecial } from "./calls";
import { attempt, exceptions, isExpected, raise } from "./errors";
import { PyFunction } from "./frames";
import { unknown } from "./guesses";
import {
  BoundMethod,
  classOf,
  MethodWrapper,
  Native,
  Property,
  PyClass,
  PyModule,
  PyObject,
  Super,
  types,
  Unknown,
  type Value,
} from "./objects";

/** A missing attribute is unknown, unless the code is waiting for the AttributeError. */
export function getAttr(object: Value, name: string): Value {
  const value = findAttr(object, name);
  return value === undefined ? missingAttribute(object, name) : value;
}

/** The attribute, or undefined if it is missing. */
export function findAttr(object: Value, name: string): Value | undefined {
  if (object instanceof Unknown) return object.knownAttribute(name) ?? attributeOfUnknown(object, name);
  const cls = classOf(object);
  const { getAttribute, getMissing } = cls.hooks;
  const value = getAttribute ? askHook(getAttribute, object, name) : findOrdinaryAttr(object, name, cls);
  return value === undefined && getMissing ? askHook(getMissing, object, name) : value;
}

function askHook(hook: Value, object: Value, name: string): Value | undefined {
  return hook instanceof Native && hook.find ? hook.find(object, name) : callHook(hook, object, name);
}

function callHook(hook: Value, object: Value, name: string): Value | undefined {
  return attempt("AttributeError", () => callOn(hook, object, [name]));
}

export function hasDict(object: Value): boolean {
  if (!(object instanceof PyObject)) return false;
  return (
    object.cls.definition !== undefined ||
    object.attrs !== undefined ||
    object.cls === types.function ||
    object.cls === types.method
  );
}

/** `object.__getattribute__`, and its counterparts for classes, modules and `super`. */
export function findOrdinaryAttr(object: Value, name: string, cls = classOf(object)): Value | undefined {
  if (cls === types.super && object instanceof Super) return findInherited(object, name);
  const inherited = cls.lookup(name);
  if (inherited !== undefined && isDataDescriptor(inherited))
    return name === "__dict__" && !hasDict(object) ? undefined : bind(inherited, object, cls);
  if (object instanceof PyClass) {
    const own = object.lookup(name);
    if (own !== undefined) return bind(own, undefined, object);
  } else if (object instanceof PyObject) {
    const own = object.attrs?.get(name);
    if (own !== undefined) return own;
    if (inherited === undefined && object instanceof PyModule) return findInModule(object, name);
    if (inherited === undefined && object instanceof BoundMethod) return findAttr(object.func, name);
  }
  return inherited === undefined ? undefined : bind(inherited, object, cls);
}

/** The function that `object.name(...)` calls with `object` first, when that needs no bound method. */
export function findPlainMethod(object: Value, name: string): PyFunction | Native | undefined {
  const cls = classOf(object);
  const method = cls.lookup(name);
  if (!(method instanceof PyFunction || method instanceof Native)) return undefined;
  if (object instanceof PyObject) {
    if (object instanceof PyClass || object instanceof Super || object instanceof Unknown) return undefined;
    if (object.attrs?.has(name) || cls.hooks.getAttribute) return undefined;
  }
  return method;
}

/** The descriptor protocol. `instance` is undefined for access through the class. */
export function bind(value: Value, instance: Value | undefined, owner: PyClass): Value {
  if (!(value instanceof PyObject)) return value;
  if (value instanceof PyFunction || value instanceof Native) {
    return instance === undefined ? value : new BoundMethod(value, instance);
  }
  if (value.cls === types.property && value instanceof Property) {
    return instance === undefined ? value : call(value.getter, [instance]);
  }
  if (value instanceof MethodWrapper) return value.bindsClass ? new BoundMethod(value.func, owner) : value.func;
  const getter = value.cls.lookup("__get__");
  return getter ? call(getter, [value, instance ?? null, owner]) : value;
}

export function missingAttribute(object: Value, name: string): Value {
  const subject = object instanceof PyModule || object instanceof PyClass ? object : classOf(object);
  const inherited = object instanceof Super ? classOf(object.self) : subject;
  if (inherited instanceof PyClass && inherited.unknownBase) {
    return Object.assign(attributeOfUnknown(inherited.unknownBase, name), { owner: object });
  }
  const isModelledModule = subject instanceof PyModule && subject.origin === "model";
  const isModelled = isModelledModule || (subject instanceof PyClass && subject.definition?.origin === "model");
  const message = `'${subject.name}' ${object === subject ? "" : "object "}has no attribute '${name}'`;
  if (!isModelledModule && isExpected(exceptions.AttributeError)) raise("AttributeError", message);
  const missing = unknown(isModelled ? `${subject.name}.${name} is not modelled` : message);
  missing.path = `${subject.name}.${name}`;
  missing.owner = object;
  return missing;
}

export function setAttr(object: Value, name: string, value: Value): void {
  const setter = classOf(object).hooks.set;
  if (setter) callOn(setter, object, [name, value]);
  else setOrdinaryAttr(object, name, value);
}

/** `object.__setattr__`. */
export function setOrdinaryAttr(object: Value, name: string, value: Value): void {
  const descriptor = classOf(object).lookup(name);
  if (descriptor !== undefined && isDataDescriptor(descriptor)) callSpecial(descriptor, "__set__", [object, value]);
  else store(object, name, value);
}

export function deleteAttr(object: Value, name: string): void {
  callSpecial(object, "__delattr__", [name]);
}

/** `object.__delattr__`. */
export function deleteOrdinaryAttr(object: Value, name: string): void {
  const descriptor = classOf(object).lookup(name);
  if (descriptor !== undefined && isDataDescriptor(descriptor)) callSpecial(descriptor, "__delete__", [object]);
  else if (object instanceof PyObject && object.attrs?.has(name)) store(object, name, undefined);
  else missingAttribute(object, name);
}

function store(object: Value, name: string, value: Value | undefined): void {
  if (!(object instanceof PyObject) || (object instanceof PyClass && !object.definition)) {
    raise("AttributeError", `cannot set '${name}' on a built-in '${classOf(object).name}'`);
  }
  // Natives may be shared between runs, which must not see each other's changes.
  if (object instanceof Native) return;
  const previous = object.attrs?.get(name);
  if (previous !== value) noteWrite(object, name);
  touch(previous);
  if (object instanceof PyClass) object.define(name, value);
  else if (value === undefined) object.attrs?.delete(name);
  else (object.attrs ??= new Map()).set(name, value);
}

function isDataDescriptor(value: Value): boolean {
  if (value instanceof Property) return true;
  return value instanceof PyObject && value.cls.definition !== undefined && value.cls.lookup("__set__") !== undefined;
}

function attributeOfUnknown(object: Unknown, name: string): Unknown {
  const stored = object.attrs?.get(name);
  if (stored instanceof Unknown) return stored;
  const attribute = object.derive();
  attribute.path = `${object.path ?? ""}.${name}`;
  attribute.owner = object;
  attribute.isCount ||= name === "shape" || name === "size";
  return attribute;
}

function findInModule(module: PyModule, name: string): Value | undefined {
  const resolved = module.resolve?.(name, false);
  if (resolved !== undefined) return resolved;
  const fallback = module.attrs.get("__getattr__") ?? module.resolve?.("__getattr__", true);
  return fallback ? attempt("AttributeError", () => call(fallback, [name])) : undefined;
}

function findInherited({ after, self }: Super, name: string): Value | undefined {
  const isClassLevel = self instanceof PyClass && self.inherits(after);
  const owner = isClassLevel ? self : classOf(self);
  for (let index = owner.mro.indexOf(after) + 1; index < owner.mro.length; index++) {
    const value = owner.mro[index].attrs.get(name);
    if (value !== undefined) return bind(value, isClassLevel ? undefined : self, owner);
  }
  return undefined;
}
