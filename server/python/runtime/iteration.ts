// Iterators, and the iteration protocol.
import { touch, type Visit } from "../../memory/lifetimes";
import { noteWrite } from "../loops/locations";
import { liftComparison, peek, pin } from "../loops/varying";
import { callSpecial } from "./calls";
import { DictView, PyDict, PySet } from "./dicts";
import { attempt, raise } from "./errors";
import { getItem, lengthOf, varyingSize } from "./items";
import { MAX_ITEMS } from "./limits";
import { asIndex } from "./natives";
import { Cell, classOf, PyIterator, PyList, PySequence, Unknown, type Value } from "./objects";
import { binaryOp } from "./operators";
import { run } from "./run";
import { sequenceItem } from "./sequences";

/** A list this short, or one written out, more likely holds settings to try than data, so loops never jump over it. */
const SHORT_SEQUENCE = 16;

/** An iterator's position. It is a cell, so that a loop carries it over a jump like any other counter. */
export class Cursor extends Cell {
  constructor() {
    super(0);
  }

  get position(): number {
    return peek(this.value ?? 0) as number;
  }

  /** The position, which then moves on by `step`; undefined once it has reached `end`. */
  advance(end: Value = Infinity, step = 1): Value | undefined {
    const position = this.value ?? 0;
    const isPlain = typeof position === "number" && typeof end === "number";
    if (end !== Infinity && !(isPlain ? position < end : liftComparison("<", position, end))) return undefined;
    noteWrite(this, null);
    this.value = typeof position === "number" ? position + step : binaryOp("+", position, step);
    return position;
  }
}

/** `start + index * step`, for an index that may be boxed. */
export function nth(start: number, step: number, index: Value): Value {
  if (typeof index === "number") return start + index * step;
  const offset = step === 1 ? index : binaryOp("*", index, step);
  return start === 0 ? offset : binaryOp("+", offset, start);
}

export class SequenceIterator extends PyIterator {
  private readonly cursor = new Cursor();

  constructor(private readonly sequence: PySequence) {
    super();
  }

  next(): Value | undefined {
    const position = this.cursor.advance(this.sequence.items.length);
    if (position === undefined) return undefined;
    return typeof position === "number" ? this.sequence.items[position] : sequenceItem(this.sequence, position);
  }

  /** A loop over a list that an outer loop fills takes as many passes as the list is long. */
  pinLength(): void {
    if (!(this.sequence.items.at(-1) instanceof Unknown)) pin(varyingSize(this.sequence) ?? null);
  }

  override remaining(): number {
    return this.sequence.items.length - this.cursor.position;
  }

  override get isJumpable(): boolean {
    return this.sequence.items.length > Math.max(SHORT_SEQUENCE, this.sequence.writtenCount);
  }

  override skip(count: number): void {
    this.cursor.advance(Infinity, count);
  }

  override trace(visit: Visit): void {
    visit(this.sequence);
  }
}

/** Goes through a list that is dear to make, of which the first item is often all that is wanted. */
export class PeekedIterator extends SequenceIterator {
  private isWhole = false;
  private hasStarted = false;

  constructor(
    private readonly list: PyList,
    private readonly makeWhole: () => Value[],
    private readonly holds: unknown,
  ) {
    super(list);
  }

  override next(): Value | undefined {
    if (this.hasStarted) this.complete();
    this.hasStarted = true;
    return super.next();
  }

  override remaining(): number {
    this.complete();
    return super.remaining();
  }

  override trace(visit: Visit): void {
    super.trace(visit);
    if (!this.isWhole) visit(this.holds);
  }

  private complete(): void {
    if (this.isWhole) return;
    this.list.items = this.makeWhole();
    this.isWhole = true;
    touch(this.holds);
  }
}

/** Yields `produce(0)`, `produce(1)` and so on; the index may be boxed. `holds` is what `produce` keeps alive. */
export class IndexedIterator extends PyIterator {
  private readonly cursor = new Cursor();

  constructor(
    private readonly produce: (index: Value) => Value | undefined,
    private readonly count: number | Unknown | undefined,
    private readonly holds?: unknown,
  ) {
    super();
  }

  next(): Value | undefined {
    const position = this.cursor.advance(typeof this.count === "number" ? this.count : Infinity);
    return position === undefined ? undefined : this.produce(position);
  }

  override remaining(): number | Unknown | undefined {
    return typeof this.count === "number" ? Math.max(0, this.count - this.cursor.position) : this.count;
  }

  override skip(count: number): void {
    if (this.count !== undefined && count !== 0) this.cursor.advance(Infinity, count);
  }

  override trace(visit: Visit): void {
    visit(this.holds);
  }
}

/** A data loader's batches. A loop that starts its loader again and again follows only the first round. */
export class LoaderIterator extends IndexedIterator {
  override next(): Value | undefined {
    const { loop } = run;
    const tracer = loop?.tracer && this.born < loop.tracer.passStart ? loop.tracer : undefined;
    if (tracer?.ignoresLoaders && this.born >= tracer.loopStart) run.loop = undefined;
    try {
      const batch = super.next();
      if (batch === undefined) tracer?.noteLoaderEnd();
      return batch;
    } finally {
      run.loop = loop;
    }
  }
}

/** Advances its sources together and combines their items, as `zip`, `map` and `enumerate` do. */
export class LockstepIterator extends PyIterator {
  constructor(
    private readonly sources: PyIterator[],
    private readonly combine: (items: Value[]) => Value,
    private readonly holds?: unknown,
  ) {
    super();
  }

  next(): Value | undefined {
    const items: Value[] = [];
    for (const source of this.sources) {
      const item = source.next();
      if (item === undefined) return undefined;
      items.push(item);
    }
    return items.length > 0 ? this.combine(items) : undefined;
  }

  override remaining(): number | Unknown | undefined {
    const counts = this.sources.map((source) => source.remaining());
    const least = Math.min(...counts.filter((count) => typeof count === "number"));
    if (counts.includes(undefined)) return undefined;
    return least < Infinity ? least : (counts.find((count) => count instanceof Unknown) ?? least);
  }

  override get isJumpable(): boolean {
    return this.sources.every((source) => source.isJumpable);
  }

  override skip(count: number): void {
    for (const source of this.sources) source.skip(count);
  }

  override trace(visit: Visit): void {
    this.sources.forEach(visit);
    visit(this.holds);
  }
}

/** Iterates over `items`. With `unknownSize` they are only a sample, which repeats for as long as the consumer wants. */
export function iterateItems(items: Value[], unknownSize?: Unknown): PyIterator {
  const list = new PyList(items);
  if (!unknownSize) return new SequenceIterator(list);
  return new IndexedIterator(
    (index) => items[asIndex(peek(index)) % items.length] ?? unknownSize.derive(),
    unknownSize,
    list,
  );
}

/** A range whose end is unknown. As a list, it is a sample of one. */
export class OpenRange extends PyList {
  constructor(
    readonly start: number,
    readonly step: number,
    cause: Unknown,
  ) {
    super([start]);
    this.unknownSize = cause;
  }
}

export function iterateSequence(sequence: PySequence): PyIterator {
  if (sequence instanceof OpenRange) {
    return new IndexedIterator((index) => nth(sequence.start, sequence.step, index), sequence.unknownSize);
  }
  return sequence.unknownSize ? iterateItems(sequence.items, sequence.unknownSize) : new SequenceIterator(sequence);
}

export function iterate(iterable: Value): PyIterator {
  if (iterable instanceof PyIterator) return iterable;
  if (iterable instanceof PySequence && !iterable.cls.definition) return iterateSequence(iterable);
  if (iterable instanceof Unknown) return iterateItems([], iterable);
  const iterator = callSpecial(iterable, "__iter__");
  if (iterator instanceof PyIterator || iterator instanceof Unknown) return iterate(iterator);
  if (iterator !== undefined) return iterateByNext(iterator);
  const cls = classOf(iterable);
  if (cls.lookup("__getitem__") === undefined) {
    return cls.unknownBase ? iterate(cls.unknownBase) : raise("TypeError", `'${cls.name}' object is not iterable`);
  }
  const length = cls.lookup("__len__") ? lengthOf(iterable) : undefined;
  const count = typeof length === "number" || length instanceof Unknown ? length : undefined;
  return new IndexedIterator((index) => attempt("IndexError", () => getItem(iterable, index)), count, iterable);
}

/** Wraps an object that has `__next__`. */
export function iterateByNext(iterator: Value): PyIterator {
  const advance = (): Value | undefined => attempt("StopIteration", () => callSpecial(iterator, "__next__"));
  return new IndexedIterator(advance, undefined, iterator);
}

/** Why the length of `value` is unknown, if it is. */
export function unknownLengthOf(value: Value): Unknown | undefined {
  if (value instanceof PySequence || value instanceof PyDict) return value.unknownSize;
  if (value instanceof PySet) return value.members.unknownSize;
  if (value instanceof DictView) return value.dict.unknownSize;
  const count = value instanceof PyIterator ? value.remaining() : value;
  return count instanceof Unknown ? count : undefined;
}

/** All the items, in a new array. An iterable of unknown length gives a sample: see `unknownLengthOf`. */
export function toArray(iterable: Value): Value[] {
  if (iterable instanceof PySequence && !iterable.cls.definition) return iterable.items.slice();
  if (iterable instanceof PyDict && !iterable.cls.definition) return iterable.keys();
  if (iterable instanceof DictView) return iterable.snapshot();
  const iterator = iterate(iterable);
  const expected = iterator.remaining();
  const items: Value[] = [];
  for (let item = iterator.next(); item !== undefined; item = iterator.next()) {
    items.push(item);
    run.spend();
    // A generator may show only as it runs that it reads data of unknown length.
    if (expected instanceof Unknown || (expected === undefined && iterator.remaining() instanceof Unknown)) break;
    if ((expected ?? items.length) > MAX_ITEMS) raise("MemoryError", `containers are limited to ${MAX_ITEMS} items`);
  }
  touch(iterator);
  return items;
}

/** A list of the items, which remembers if their number is unknown. */
export function toList(iterable: Value): PyList {
  const isContainer = iterable instanceof PySequence || iterable instanceof PyDict || iterable instanceof DictView;
  const source = isContainer ? iterable : iterate(iterable);
  const list = new PyList(toArray(source));
  list.unknownSize = unknownLengthOf(source);
  return list;
}
