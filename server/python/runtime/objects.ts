// The kinds of Python value. This file imports no other part of the interpreter, so any file can extend its classes.
import { HOLDS_NOTHING, Traced, type Visit } from "../../memory/lifetimes";
import type { Remedy, SizeGuess } from "../../shared/estimate";
import type { Place } from "../../shared/place";
import type { Interval } from "./intervals";

/** None is null, an int is a number (a bigint beyond 2^53) and a str is a string. A float is a `PyFloat`. */
export type Value = null | boolean | number | bigint | string | PyObject;
export type Kwargs = Map<string, Value>;

/** Whose code it is: the user's, an installed package's, or a model that ships with the server. */
export type Origin = "user" | "library" | "model";

/** Advances with each traced pass of a loop, which tells what a pass has made from what it has found. */
export const births = { clock: 0, unknowns: 0 };

export class PyObject extends Traced {
  readonly born = births.clock;
  attrs: Map<string, Value> | undefined = undefined;

  constructor(public cls: PyClass) {
    super();
  }

  trace(visit: Visit): void {
    visit(this.cls);
    if (this.attrs) for (const value of this.attrs.values()) if (typeof value === "object") visit(value);
  }
}

/** A variable that an inner function shares. Closures hold cells rather than frames, so other locals die on time. */
export class Cell extends Traced {
  readonly born = births.clock;

  constructor(public value: Value | undefined) {
    super();
  }

  trace(visit: Visit): void {
    visit(this.value);
  }
}

const plainInstance = (cls: PyClass): PyObject => new PyObject(cls);

const MISSING = Symbol("missing");

/** What a class puts in place of the ordinary ways to read and set an attribute. */
interface AttributeHooks {
  getAttribute: Value | undefined;
  getMissing: Value | undefined;
  set: Value | undefined;
}

export class PyClass extends PyObject {
  override attrs = new Map<string, Value>();
  mro: PyClass[] = [this];
  readonly subclasses: PyClass[] = [];
  /** Where the class statement is; absent for a built-in class, which is shared between runs and immutable. */
  definition: (Place & { origin: Origin }) | undefined = undefined;
  /** A base class that could not be found, and might define any attribute. */
  unknownBase: Unknown | undefined = undefined;
  /** Makes an empty instance with the right layout. Subclasses inherit it. */
  allocate: (cls: PyClass) => PyObject = plainInstance;
  /** Replaces `__new__` and `__init__` for this exact built-in class. */
  construct: ((args: Value[], kwargs?: Kwargs) => Value) | undefined = undefined;
  private readonly found = new Map<string, Value | typeof MISSING>();
  private knownHooks: AttributeHooks | undefined = undefined;

  constructor(
    metaclass: PyClass,
    public name: string,
    public bases: PyClass[],
  ) {
    super(metaclass);
  }

  /** Finds `name` along the method resolution order. */
  lookup(name: string): Value | undefined {
    const cached = this.found.get(name);
    return cached === MISSING ? undefined : cached === undefined ? this.search(name) : cached;
  }

  private search(name: string): Value | undefined {
    let value: Value | undefined;
    for (let at = 0; at < this.mro.length && value === undefined; at++) value = this.mro[at].attrs.get(name);
    this.found.set(name, value === undefined ? MISSING : value);
    return value;
  }

  get hooks(): AttributeHooks {
    return this.knownHooks ?? this.findHooks();
  }

  private findHooks(): AttributeHooks {
    const getAttribute = this.lookup("__getattribute__");
    const set = this.lookup("__setattr__");
    return (this.knownHooks = {
      getAttribute: getAttribute && classOf(getAttribute) === types.function ? getAttribute : undefined,
      getMissing: this.lookup("__getattr__"),
      set: set === objectClass.lookup("__setattr__") ? undefined : set,
    });
  }

  /** Sets a class attribute, or with undefined deletes it. */
  define(name: string, value: Value | undefined): void {
    if (value === undefined) this.attrs.delete(name);
    else this.attrs.set(name, value);
    this.forget(name);
  }

  inherits(base: PyClass): boolean {
    return this === base || this.mro.includes(base);
  }

  private forget(name: string): void {
    this.found.delete(name);
    this.knownHooks = undefined;
    for (const subclass of this.subclasses) subclass.forget(name);
  }

  override trace(visit: Visit): void {
    if (!this.definition) return;
    super.trace(visit);
    this.bases.forEach(visit);
  }
}

// `type` and `object` refer to each other, so their metaclass is filled in afterwards.
const objectClass = new PyClass(undefined as never, "object", []);
const typeClass = new PyClass(undefined as never, "type", [objectClass]);
objectClass.cls = typeClass.cls = typeClass;
typeClass.mro.push(objectClass);

/** A class implemented in TypeScript. Give it methods with `defineMethods`. */
export function builtinClass(name: string, base = objectClass): PyClass {
  const cls = new PyClass(typeClass, name, [base]);
  cls.mro.push(...base.mro);
  cls.allocate = base.allocate;
  cls.mark = HOLDS_NOTHING;
  return cls;
}

const intClass = builtinClass("int");

export const types = {
  object: objectClass,
  type: typeClass,
  int: intClass,
  bool: builtinClass("bool", intClass),
  float: builtinClass("float"),
  complex: builtinClass("complex"),
  str: builtinClass("str"),
  bytes: builtinClass("bytes"),
  tuple: builtinClass("tuple"),
  list: builtinClass("list"),
  dict: builtinClass("dict"),
  dictView: builtinClass("dict_view"),
  set: builtinClass("set"),
  frozenset: builtinClass("frozenset"),
  slice: builtinClass("slice"),
  range: builtinClass("range"),
  none: builtinClass("NoneType"),
  ellipsis: builtinClass("ellipsis"),
  notImplemented: builtinClass("NotImplementedType"),
  function: builtinClass("function"),
  native: builtinClass("builtin_function_or_method"),
  method: builtinClass("method"),
  iterator: builtinClass("iterator"),
  generator: builtinClass("generator"),
  module: builtinClass("module"),
  property: builtinClass("property"),
  staticmethod: builtinClass("staticmethod"),
  classmethod: builtinClass("classmethod"),
  super: builtinClass("super"),
  genericAlias: builtinClass("GenericAlias"),
  union: builtinClass("UnionType"),
  namespace: builtinClass("namespace"),
  unknown: builtinClass("unknown"),
};

export const ELLIPSIS = new PyObject(types.ellipsis);
export const NOT_IMPLEMENTED = new PyObject(types.notImplemented);

export function classOf(value: Value): PyClass {
  if (typeof value === "object") return value === null ? types.none : value.cls;
  return typeof value === "string" ? types.str : typeof value === "boolean" ? types.bool : types.int;
}

export const isDefinition = (value: Value): boolean => value instanceof PyClass || classOf(value) === types.function;

export class PyFloat extends PyObject {
  constructor(readonly value: number) {
    super(types.float);
    this.mark = HOLDS_NOTHING;
  }
}

/** An instance of a subclass of int, float or str. */
export class Boxed extends PyObject {
  constructor(
    cls: PyClass,
    readonly plain: Value,
  ) {
    super(cls);
  }

  get value(): Value {
    return this.plain;
  }
}

export function unbox(value: Value): Value {
  return value instanceof Boxed ? value.value : value;
}

export class PyBytes extends PyObject {
  /** `text` holds one character per byte. */
  constructor(readonly text: string) {
    super(types.bytes);
  }
}

export abstract class PySequence extends PyObject {
  /** Set when the real length depends on data: `items` is then only a sample. */
  unknownSize: Unknown | undefined = undefined;
  /** How many of its items were written out in the source. */
  writtenCount = 0;

  constructor(
    cls: PyClass,
    public items: Value[],
  ) {
    super(cls);
  }

  override trace(visit: Visit): void {
    super.trace(visit);
    const { items } = this;
    // A list may hold a name for each of a million files.
    for (let index = 0; index < items.length; index++) if (typeof items[index] === "object") visit(items[index]);
  }
}

const SMALL_LENGTH = 8;

/** As a shape is. It can keep nothing alive. */
function isSmallAndFlat({ items, cls }: PySequence): boolean {
  if (items.length > SMALL_LENGTH || cls.definition) return false;
  for (let index = 0; index < items.length; index++) if (items[index] instanceof PyObject) return false;
  return true;
}

export class PyTuple extends PySequence {
  constructor(items: Value[], cls = types.tuple) {
    super(cls, items);
  }

  override noteAlive(): void {
    if (!isSmallAndFlat(this)) super.noteAlive();
  }
}

export class PyList extends PySequence {
  constructor(items: Value[] = [], cls = types.list) {
    super(cls, items);
  }
}

export class PySlice extends PyObject {
  constructor(
    readonly start: Value,
    readonly stop: Value,
    readonly step: Value,
  ) {
    super(types.slice);
  }

  override trace(visit: Visit): void {
    [this.start, this.stop, this.step].forEach(visit);
  }
}

export class PyRange extends PyObject {
  constructor(
    readonly start: number,
    readonly stop: number,
    readonly step: number,
  ) {
    super(types.range);
    this.mark = HOLDS_NOTHING;
  }

  get length(): number {
    return Math.max(0, Math.ceil((this.stop - this.start) / this.step));
  }
}

export abstract class PyIterator extends PyObject {
  constructor(cls = types.iterator) {
    super(cls);
  }

  /** The next item, or undefined at the end. */
  abstract next(): Value | undefined;

  /** How many items are left: Infinity if endless, an `Unknown` if it depends on data, undefined if only running tells. */
  remaining(): number | Unknown | undefined {
    return undefined;
  }

  /** Whether its items are alike enough for a loop to jump over them. */
  get isJumpable(): boolean {
    return true;
  }

  /** Passes over `count` items, if that can be done without computing them. */
  skip(_count: number): void {}
}

export class PyModule extends PyObject {
  /** Built-in names that none of its lazily run statements defines. */
  usedBuiltins: Set<string> | undefined = undefined;
  override attrs = new Map<string, Value>();
  /** Supplies a name that is not in `attrs` yet, for modules that bind lazily. */
  resolve: ((name: string, isGlobalLookup: boolean) => Value | undefined) | undefined;

  constructor(
    readonly name: string,
    readonly origin: Origin,
  ) {
    super(types.module);
    this.attrs.set("__name__", name);
  }
}

/** A function implemented in TypeScript. See `native`. */
export class Native extends PyObject {
  /** Whether it stays a method when the user's class borrows it, as `dict.get` does and `torch.relu` does not. */
  isMethod = false;
  /** It has no effects, and its result follows from its arguments alone. */
  isPure = false;
  /** For a `__getattr__`: the same search, which gives undefined in place of raising. */
  find: ((object: Value, name: string) => Value | undefined) | undefined = undefined;

  constructor(
    readonly name: string,
    readonly invoke: (args: Value[], kwargs?: Kwargs) => Value,
    /** What the closure behind `invoke` keeps alive. */
    private readonly holds: readonly unknown[] = [],
  ) {
    super(types.native);
    if (holds.length === 0) this.mark = HOLDS_NOTHING;
  }

  override trace(visit: Visit): void {
    super.trace(visit);
    this.holds.forEach(visit);
  }
}

export class BoundMethod extends PyObject {
  constructor(
    readonly func: Value,
    readonly self: Value,
  ) {
    super(types.method);
  }

  override trace(visit: Visit): void {
    visit(this.func);
    visit(this.self);
  }
}

/** A `staticmethod` or a `classmethod`. */
export class MethodWrapper extends PyObject {
  constructor(
    cls: PyClass,
    public func: Value,
    readonly bindsClass: boolean,
  ) {
    super(cls);
  }

  override trace(visit: Visit): void {
    visit(this.func);
  }
}

export class Property extends PyObject {
  constructor(
    public getter: Value = null,
    public setter: Value = null,
    public deleter: Value = null,
    cls = types.property,
  ) {
    super(cls);
  }

  override trace(visit: Visit): void {
    [this.getter, this.setter, this.deleter].forEach(visit);
  }
}

export class Super extends PyObject {
  constructor(
    readonly after: PyClass,
    readonly self: Value,
  ) {
    super(types.super);
  }
}

const NO_SOURCES: readonly SizeGuess[] = [];

/** A value that the source does not show. It flows through every operation and never throws. */
export class Unknown extends PyObject {
  /** Stands in where a size is needed. */
  guess: Value | undefined = undefined;
  /** The guesses that `guess` follows from. */
  sources = NO_SOURCES;
  /** For a number that is known to lie within these. */
  bounds: Interval | undefined = undefined;
  /** For the outcome of a random draw: the more probable one. */
  likely: boolean | undefined = undefined;
  /** It follows from the elements of a tensor, such as a loss. */
  isData = false;
  /** It is a length or a largest value, or follows from one. */
  isCount = false;
  /** It is one number, and no array. */
  isNumber = false;
  /** For `i + 16`: the unknown number that it is a fixed distance from. */
  offset: { from: Unknown; by: number } | undefined = undefined;
  /** It cannot affect device memory, and nor can anything reached through it. */
  isInert = false;
  remedy: Remedy | undefined = undefined;
  /** The dotted name it was reached by, for messages. */
  path: string | undefined = undefined;
  /** The object it is a missing attribute of. Not traced. */
  owner: Value | undefined = undefined;
  /** The user's line that first gave it a name, where a comment could settle it. */
  namedAt: Place | undefined = undefined;

  constructor(
    readonly reason: string,
    readonly place: Place,
  ) {
    super(types.unknown);
    births.unknowns++;
  }

  override noteAlive(): void {
    if (this.attrs) super.noteAlive();
  }

  /** For a subclass that knows a little about the value after all. */
  knownAttribute(_name: string): Value | undefined {
    return undefined;
  }

  /** The same for its items, when it is unpacked into `count` targets. */
  unpack(_count: number): Value[] | undefined {
    return undefined;
  }

  /** Another value that is unknown for the same reason. */
  derive(guess?: Value): Unknown {
    const derived = new Unknown(this.reason, this.place);
    derived.guess = guess;
    derived.sources = this.sources;
    derived.isData = this.isData;
    derived.isCount = this.isCount;
    derived.isInert = this.isInert;
    derived.remedy = this.remedy;
    return derived;
  }

  /** The result of a function of numbers that never falls as they rise, such as `int`. */
  throughRising(apply: (number: Value) => Value): Unknown {
    const derived = this.derive(this.guess === undefined ? undefined : apply(this.guess));
    derived.isNumber = true;
    const move = (bound: number): number => {
      const moved = Number.isFinite(bound) ? apply(new PyFloat(bound)) : bound;
      return moved instanceof PyFloat ? moved.value : Number(moved);
    };
    derived.bounds = this.bounds && [move(this.bounds[0]), move(this.bounds[1])];
    return derived;
  }
}
