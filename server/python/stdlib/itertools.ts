// The iterators that training loops wrap around their data. Each knows its length where it can, so the loop can jump.
import type { Visit } from "../../memory/lifetimes";
import { raise } from "../runtime/errors";
import { iterate, toList } from "../runtime/iteration";
import { asIndex, expect, natives } from "../runtime/natives";
import { PyIterator, PyTuple, Unknown, type Value } from "../runtime/objects";
import { run } from "../runtime/run";

type Count = number | Unknown | undefined;

class Slice extends PyIterator {
  constructor(
    private readonly source: PyIterator,
    /** Items to pass over before the next one. */
    private gap: number,
    private left: number | Unknown,
    private readonly step: number,
  ) {
    super();
  }

  next(): Value | undefined {
    if (typeof this.left === "number" && this.left-- <= 0) return undefined;
    if (this.gap > 0 && this.source.remaining() !== undefined) this.source.skip(this.gap);
    else for (let passed = 0; passed < this.gap && this.source.next() !== undefined; passed++) run.spend();
    this.gap = this.step - 1;
    return this.source.next();
  }

  override remaining(): Count {
    const available = this.source.remaining();
    if (this.left instanceof Unknown || available === undefined) return available === undefined ? undefined : this.left;
    if (available instanceof Unknown && this.left === Infinity) return available;
    const usable = available instanceof Unknown ? Infinity : Math.ceil((available - this.gap) / this.step);
    return Math.max(0, Math.min(this.left, usable));
  }

  override get isJumpable(): boolean {
    return this.source.isJumpable;
  }

  override skip(count: number): void {
    if (typeof this.left === "number") this.left -= count;
    this.source.skip(count * this.step);
  }

  override trace(visit: Visit): void {
    visit(this.source);
  }
}

class Chain extends PyIterator {
  /** `open` holds the parts that have been started; `parts` yields the rest. */
  constructor(
    private readonly open: PyIterator[],
    private readonly parts?: PyIterator,
  ) {
    super();
  }

  next(): Value | undefined {
    for (;;) {
      const item = this.open[0]?.next();
      if (item !== undefined) return item;
      this.open.shift();
      if (this.open.length > 0) continue;
      const part = this.parts?.next();
      if (part === undefined) return undefined;
      run.spend();
      this.open.push(iterate(part));
    }
  }

  override remaining(): Count {
    const later = this.parts ? this.parts.remaining() : 0;
    if (later !== 0) return later === Infinity || later instanceof Unknown ? later : undefined;
    const counts = this.open.map((part) => part.remaining());
    if (counts.includes(undefined)) return undefined;
    const known = counts.filter((count) => typeof count === "number");
    return counts.find((count) => count instanceof Unknown) ?? known.reduce((sum, count) => sum + count, 0);
  }

  override get isJumpable(): boolean {
    return this.open.every((part) => part.isJumpable);
  }

  override skip(count: number): void {
    for (const part of this.open) {
      const available = part.remaining();
      const passed = typeof available === "number" ? Math.min(available, count) : count;
      part.skip(passed);
      count -= passed;
    }
  }

  override trace(visit: Visit): void {
    this.open.forEach(visit);
    visit(this.parts);
  }
}

class Cycle extends PyIterator {
  private readonly seen: Value[] = [];
  private replayed = 0;

  constructor(private source: PyIterator | undefined) {
    super();
  }

  next(): Value | undefined {
    const item = this.source?.next();
    if (item !== undefined) {
      this.seen.push(item);
      return item;
    }
    this.source = undefined;
    return this.seen[this.replayed++ % this.seen.length];
  }

  override remaining(): Count {
    return !this.source && this.seen.length === 0 ? 0 : Infinity;
  }

  override skip(count: number): void {
    if (this.source) this.source.skip(count);
    else this.replayed += count;
  }

  override trace(visit: Visit): void {
    visit(this.source);
    this.seen.forEach(visit);
  }
}

function islice(iterable: Value, bounds: Value): Value {
  const { items } = expect(bounds, PyTuple);
  const [from, to = null, stride = null] = items.length === 1 ? [null, items[0]] : items;
  const start = from === null || from instanceof Unknown ? 0 : asIndex(from);
  const step = stride === null ? 1 : asIndex(stride);
  if (start < 0 || step < 1) raise("ValueError", "islice() needs a start of at least 0 and a step of at least 1");
  const count = to === null ? Infinity : to instanceof Unknown ? to : Math.ceil((asIndex(to) - start) / step);
  return new Slice(iterate(iterable), start, count, step);
}

export function itertoolsModule(): Record<string, Value> {
  return natives({
    "islice(iterable, *bounds)": islice,
    "cycle(iterable)": (iterable) => new Cycle(iterate(iterable)),
    "chain_from_iterable(parts)": (parts) =>
      parts instanceof PyTuple ? new Chain(toList(parts).items.map(iterate)) : new Chain([], iterate(parts)),
  });
}
