// Creating classes, and testing membership of them.
import { findAttr, getAttr } from "./attributes";
import { call, callSpecial } from "./calls";
import { isTruthy } from "./comparison";
import { PyDict } from "./dicts";
import { raise } from "./errors";
import { PyFunction } from "./frames";
import { toArray } from "./iteration";
import {
  Cell,
  classOf,
  type Kwargs,
  MethodWrapper,
  Native,
  PyClass,
  PyObject,
  PyTuple,
  Super,
  types,
  Unknown,
  type Value,
} from "./objects";
import { run } from "./run";

/** Carries what the class statement knows through a metaclass to `type.__new__`, inside the namespace. */
class ClassStatement extends PyObject {
  constructor(
    readonly definition: PyClass["definition"],
    readonly cell: Cell,
    readonly unknownBase: Unknown | undefined,
  ) {
    super(types.object);
  }
}

const STATEMENT_KEY = "__classcell__";

export interface ClassParts {
  name: string;
  bases: Value[];
  keywords: Kwargs | undefined;
  definition: PyClass["definition"];
  /** Runs the body. `cell` will hold the class, for `super()`. */
  fill: (namespace: PyDict, cell: Cell) => void;
}

export function buildClass({ name, bases: written, keywords, definition, fill }: ClassParts): Value {
  const resolved = written.flatMap((base) => {
    const entries = base instanceof PyClass ? undefined : callSpecial(base, "__mro_entries__", [new PyTuple(written)]);
    return entries === undefined ? [base] : toArray(entries);
  });
  const classes = resolved.filter((base) => base instanceof PyClass);
  const bases = new PyTuple(classes);
  const explicit = keywords?.get("metaclass");
  keywords?.delete("metaclass");
  const isFactory = explicit !== undefined && !(explicit instanceof PyClass) && !(explicit instanceof Unknown);
  const metaclass = isFactory ? explicit : mostDerived(explicit instanceof PyClass ? explicit : types.type, classes);
  const prepare = metaclass === types.type ? undefined : findAttr(metaclass, "__prepare__");
  const prepared = prepare && call(prepare, [name, bases], keywords);
  const namespace = prepared instanceof PyDict ? prepared : new PyDict();
  const cell = new Cell(undefined);
  if (written.some((base) => !(base instanceof PyClass || base instanceof Unknown)))
    namespace.map.set("__orig_bases__", new PyTuple(written));
  fill(namespace, cell);
  const unknownBase = resolved.find((base) => base instanceof Unknown);
  namespace.map.set(STATEMENT_KEY, new ClassStatement(definition, cell, unknownBase));
  const cls = call(metaclass, [name, bases, namespace], keywords);
  cell.value ??= cls;
  return cls;
}

/** `type.__new__`. */
export function createClass(
  metaclass: PyClass,
  name: string,
  given: Value[],
  body: PyDict,
  keywords?: Kwargs,
): PyClass {
  const classes = given.filter((base) => base instanceof PyClass);
  const bases = classes.length > 0 ? classes : [types.object];
  const cls = new PyClass(mostDerived(metaclass, bases), name, bases);
  cls.mro = [cls, ...linearise(bases)];
  cls.allocate = (bases.find((base) => base.allocate !== types.object.allocate) ?? types.object).allocate;
  const { file, line } = run.place;
  cls.definition = { file, line, origin: run.frame?.layout.origin ?? "model" };
  cls.unknownBase = bases.find((base) => base.unknownBase)?.unknownBase;
  const statement = body.map.get(STATEMENT_KEY);
  if (statement instanceof ClassStatement) {
    statement.cell.value = cls;
    cls.definition = statement.definition;
    cls.unknownBase ??= statement.unknownBase;
  }
  const descriptors: [name: string, value: Value][] = [];
  body.map.forEach((value, key) => {
    if (typeof key !== "string" || key === STATEMENT_KEY) return;
    const member = asMember(cls, key, value);
    cls.attrs.set(key, member);
    if (member instanceof PyObject && member.cls.definition) descriptors.push([key, member]);
  });
  if (cls.attrs.has("__eq__") && !cls.attrs.has("__hash__")) cls.attrs.set("__hash__", null);
  for (const base of bases) if (base.definition) base.subclasses.push(cls);
  for (const [key, value] of descriptors) callSpecial(value, "__set_name__", [cls, key]);
  call(getAttr(new Super(cls, cls), "__init_subclass__"), [], keywords);
  return cls;
}

function asMember(cls: PyClass, name: string, value: Value): Value {
  if (value instanceof PyFunction && (name === "__init_subclass__" || name === "__class_getitem__")) {
    return new MethodWrapper(types.classmethod, value, true);
  }
  const isUnbound = value instanceof Native && !value.isMethod && cls.definition?.origin !== "model";
  const isStatic = isUnbound || (name === "__new__" && !(value instanceof MethodWrapper));
  return isStatic ? new MethodWrapper(types.staticmethod, value, false) : value;
}

function mostDerived(metaclass: PyClass, bases: PyClass[]): PyClass {
  return bases.reduce((winner, base) => (base.cls.inherits(winner) ? base.cls : winner), metaclass);
}

/** C3 linearisation. Where Python would refuse the order, the first base wins. */
function linearise(bases: PyClass[]): PyClass[] {
  if (bases.length === 1) return bases[0].mro;
  const order: PyClass[] = [];
  let lists = [...bases.map((base) => base.mro), bases];
  while (lists.length > 0) {
    const free = lists.find(([head]) => lists.every((list) => list.indexOf(head) <= 0)) ?? lists[0];
    order.push(free[0]);
    lists = lists.map((list) => list.filter((cls) => cls !== free[0])).filter((list) => list.length > 0);
  }
  return order;
}

/** The classes in a class, a tuple of them or a union. Unknown ones are left out: we hold no instance of them. */
export function classesIn(spec: Value): Value[] {
  if (spec instanceof PyTuple) return spec.items.flatMap(classesIn);
  if (spec instanceof PyObject && spec.cls === types.union) return classesIn(getAttr(spec, "__args__"));
  return spec instanceof Unknown ? [] : [spec];
}

/** A class with a base that is not read may inherit from any other class that is not. */
export function unreadKinship(cls: PyClass, spec: Value): Unknown | undefined {
  if (!cls.unknownBase) return undefined;
  const unread = (spec instanceof PyTuple ? spec.items : [spec]).find((each) => each instanceof Unknown);
  if (!unread) return undefined;
  const packageOf = ({ path }: Unknown): string | undefined => path?.split(".")[0];
  return Object.assign(unread.derive(), { likely: packageOf(unread) === packageOf(cls.unknownBase) });
}

export function isInstance(value: Value, spec: Value): boolean {
  if (spec instanceof PyClass) return isMember(value, classOf(value), spec);
  if (spec instanceof PyTuple) return spec.items.some((each) => isInstance(value, each));
  return classesIn(spec).some((cls) => isMember(value, classOf(value), cls));
}

export function isSubclass(cls: Value, spec: Value): boolean {
  if (!(cls instanceof PyClass)) raise("TypeError", "issubclass() arg 1 must be a class");
  return classesIn(spec).some((candidate) => isMember(undefined, cls, candidate));
}

function isMember(instance: Value | undefined, cls: PyClass, candidate: Value): boolean {
  if (candidate instanceof PyClass && candidate.cls === types.type) return cls.inherits(candidate);
  if (cls === candidate) return true;
  const answer =
    instance === undefined
      ? callSpecial(candidate, "__subclasscheck__", [cls])
      : callSpecial(candidate, "__instancecheck__", [instance]);
  return answer !== undefined && isTruthy(answer);
}
