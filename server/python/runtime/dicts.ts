// Dicts and sets. Both sit on a JavaScript Map whose keys are equal exactly when the Python keys are.
import { touch, touchAll, type Visit } from "../../memory/lifetimes";
import { noteEmptied, noteWrite, SIZE } from "../loops/locations";
import { entryAt, storedAt } from "../loops/lookups";
import { Varying } from "../loops/varying";
import { call } from "./calls";
import { equals } from "./comparison";
import { raise } from "./errors";
import {
  BoundMethod,
  Boxed,
  PyBytes,
  type PyClass,
  PyFloat,
  PyList,
  PyObject,
  PyTuple,
  types,
  Unknown,
  type Value,
} from "./objects";
import { run } from "./run";

export class PyDict extends PyObject {
  /** Set when the real keys depend on data: the entries are then only a sample. */
  unknownSize: Unknown | undefined = undefined;
  /** How many keys it lacks, since the passes of a loop that would have added them were left out. */
  skippedKeys = 0;
  /** The Python keys of the entries whose Map key is a stand-in. */
  private originals: Map<Value, Value> | undefined = undefined;

  /** Passing a Map of strings, such as an object's `attrs`, makes a live view of it. */
  constructor(
    readonly map: Map<Value, Value> = new Map(),
    cls = types.dict,
  ) {
    super(cls);
  }

  static of(entries: Iterable<readonly [Value, Value]>): PyDict {
    const dict = new PyDict();
    for (const [key, value] of entries) dict.set(key, value);
    return dict;
  }

  get size(): number {
    return this.map.size;
  }

  get fullSize(): number {
    return this.map.size + this.skippedKeys;
  }

  get(key: Value): Value | undefined {
    return key instanceof Varying ? entryAt(this, key) : this.map.get(keyOf(key));
  }

  has(key: Value): boolean {
    return this.get(key) !== undefined;
  }

  set(key: Value, value: Value): void {
    if (key instanceof Varying) return this.setVarying(key, value);
    const standIn = keyOf(key);
    const previous = this.map.get(standIn);
    if (run.loop && previous !== value) this.noteChange(standIn, previous === undefined);
    if (previous !== undefined) touch(previous);
    else if (standIn !== key) (this.originals ??= new Map()).set(standIn, key);
    else if (key instanceof Unknown) this.unknownSize = key.derive();
    this.map.set(standIn, value);
  }

  private setVarying(key: Varying, value: Value): void {
    const previous = this.get(key);
    if (previous === undefined) noteWrite(this, SIZE);
    touch(previous);
    this.map.set(keyOf(key.plain), storedAt(key, value));
  }

  private noteChange(standIn: Value, changesSize: boolean): void {
    if (changesSize) noteWrite(this, SIZE);
    if (typeof standIn === "string" || typeof standIn === "number") noteWrite(this, standIn, true);
  }

  delete(key: Value): Value | undefined {
    const standIn = keyOf(key);
    if (run.loop && this.map.has(standIn)) this.noteChange(standIn, true);
    const previous = this.map.get(standIn);
    touch(previous);
    touch(this.originals?.get(standIn) ?? standIn);
    this.map.delete(standIn);
    this.originals?.delete(standIn);
    return previous;
  }

  clear(): void {
    noteEmptied(this);
    this.skippedKeys = 0;
    touchAll(this.map.values());
    touchAll(this.keys());
    this.map.clear();
    this.originals = this.unknownSize = undefined;
  }

  keys(): Value[] {
    const { originals } = this;
    const keys = [...this.map.keys()];
    return originals ? keys.map((key) => originals.get(key) ?? key) : keys;
  }

  values(): Value[] {
    return [...this.map.values()];
  }

  entries(): [Value, Value][] {
    const entries: [Value, Value][] = [];
    this.forEach((value, key) => entries.push([key, value]));
    return entries;
  }

  forEach(visit: (value: Value, key: Value) => void): void {
    const { originals } = this;
    this.map.forEach(originals ? (value, key) => visit(value, originals.get(key) ?? key) : visit);
  }

  override trace(visit: Visit): void {
    super.trace(visit);
    this.originals?.forEach(visit);
    if (this.map.size === 0) return;
    for (const key of this.map.keys()) if (typeof key === "object") visit(key);
    for (const value of this.map.values()) if (typeof value === "object") visit(value);
  }
}

/** A set or a frozenset. It iterates in insertion order, one of the orders that Python allows. */
export class PySet extends PyObject {
  readonly members = new PyDict();

  constructor(items: Iterable<Value> = [], cls: PyClass = types.set) {
    super(cls);
    for (const item of items) this.members.set(item, true);
  }

  override trace(visit: Visit): void {
    super.trace(visit);
    visit(this.members);
  }
}

/** What `keys()`, `values()` and `items()` return. */
export class DictView extends PyObject {
  constructor(
    readonly dict: PyDict,
    readonly part: "keys" | "values" | "items",
  ) {
    super(types.dictView);
  }

  snapshot(): Value[] {
    if (this.part === "items") return this.dict.entries().map((entry) => new PyTuple(entry));
    return this.part === "keys" ? this.dict.keys() : this.dict.values();
  }

  override trace(visit: Visit): void {
    visit(this.dict);
  }
}

/** Numbered afresh in each run, so that an earlier one cannot change what a script sees. */
const newIdentities = () => ({ byObject: new WeakMap<PyObject, number>(), latest: 1 << 20 });

/** Python's `id`. */
export function identityOf(object: PyObject): number {
  const identities = run.state(newIdentities);
  let identity = identities.byObject.get(object);
  if (identity === undefined) identities.byObject.set(object, (identity = identities.latest += 16));
  return identity;
}

export function hashOf(value: Value): number {
  const key = keyOf(value);
  if (key instanceof PyObject) return identityOf(key);
  if (Number.isInteger(key)) return key as number;
  let hash = 0;
  for (const character of String(key)) hash = (hash * 31 + character.charCodeAt(0)) % 0x1fffffffffff;
  return hash;
}

function keyOf(value: Value): Value {
  if (typeof value !== "object") return typeof value === "boolean" ? Number(value) : value;
  if (value === null) return null;
  if (value instanceof PyFloat) return value.value;
  if (value instanceof Boxed) return keyOf(value.value);
  if (value instanceof PyTuple) return `\0(${value.items.map(keyText).join()})`;
  if (value instanceof PyBytes) return `\0b${value.text}`;
  if (value instanceof BoundMethod) return `\0m${keyText(value.func)}.${keyText(value.self)}`;
  if (value instanceof PySet && value.cls.inherits(types.frozenset)) {
    return `\0{${value.members.keys().map(keyText).sort().join()}}`;
  }
  const hash = value.cls.lookup("__hash__");
  if (hash === types.object.lookup("__hash__") && !(value instanceof PyList)) return value;
  if (!hash) raise("TypeError", `unhashable type: '${value.cls.name}'`);
  return representativeOf(value, call(hash, [value]));
}

function keyText(value: Value): string {
  const key = keyOf(value);
  return key instanceof PyObject ? `#${identityOf(key)}` : typeof key === "string" ? JSON.stringify(key) : String(key);
}

/** Objects with their own `__hash__` are keyed by the first equal one that the run has seen. */
function representativeOf(object: PyObject, hash: Value): Value {
  // Hashing by identity means comparing by identity, even if `==` does something else, as a tensor's does.
  if (hash === run.state(newIdentities).byObject.get(object) || hash instanceof Unknown) return object;
  const bucket = run.hashBuckets.get(hash) ?? [];
  const known = bucket.find((candidate) => equals(candidate, object));
  if (!known) run.hashBuckets.set(hash, [...bucket, object]);
  return known ?? object;
}
