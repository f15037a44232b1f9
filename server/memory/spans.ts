// Stretches of device address space, and a best-fit index of the free ones.

export type SpanState = "used" | "free" | "unmapped";

/** One piece of a segment, linked to its neighbours in that segment. */
export class Span {
  previous: Span | undefined;
  next: Span | undefined;

  constructor(
    readonly pool: FreeSpans,
    public address: number,
    public bytes: number,
    public state: SpanState,
  ) {}

  get isWholeSegment(): boolean {
    return !this.previous && !this.next;
  }

  /** Keeps the first `bytes` and returns the rest, in the same state. */
  splitAt(bytes: number): Span {
    const rest = new Span(this.pool, this.address + bytes, this.bytes - bytes, this.state);
    rest.previous = this;
    rest.next = this.next;
    if (this.next) this.next.previous = rest;
    this.next = rest;
    this.bytes = bytes;
    return rest;
  }

  absorb(next: Span): void {
    this.bytes += next.bytes;
    this.next = next.next;
    if (next.next) next.next.previous = this;
  }
}

const precedes = (span: Span, bytes: number, address: number): boolean =>
  span.bytes < bytes || (span.bytes === bytes && span.address < address);

/** Of the first span that does not precede one of that size there. It runs several times for each allocation. */
function indexIn(row: Span[], bytes: number, address: number): number {
  let low = 0;
  let high = row.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (precedes(row[middle], bytes, address)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A recurrent network leaves thousands of free spans, so they are kept in rows that are quick to change. */
const ROW_LENGTH = 64;

/** Free spans ordered by size, then address. */
export class FreeSpans {
  /** Only the last can be empty. */
  private readonly rows: Span[][] = [[]];

  get spans(): Span[] {
    return this.rows.flat();
  }

  /** The best fit for `bytes`. With an address, the first that does not come before a span of that size there. */
  find(bytes: number, address = -Infinity): Span | undefined {
    const row = this.rows[this.rowFor(bytes, address)];
    const index = indexIn(row, bytes, address);
    return index < row.length ? row[index] : undefined;
  }

  after(span: Span): Span | undefined {
    return this.find(span.bytes, span.address + 1);
  }

  add(span: Span): void {
    const at = this.rowFor(span.bytes, span.address);
    const row = this.rows[at];
    let index = row.length;
    for (; index > 0 && !precedes(row[index - 1], span.bytes, span.address); index--) row[index] = row[index - 1];
    row[index] = span;
    if (row.length > ROW_LENGTH) this.rows.splice(at + 1, 0, row.splice(ROW_LENGTH / 2));
  }

  remove(span: Span): void {
    const at = this.rowFor(span.bytes, span.address);
    const row = this.rows[at];
    for (let index = indexIn(row, span.bytes, span.address) + 1; index < row.length; index++)
      row[index - 1] = row[index];
    row.pop();
    if (row.length === 0 && at < this.rows.length - 1) this.rows.splice(at, 1);
  }

  private rowFor(bytes: number, address: number): number {
    const { rows } = this;
    let at = 0;
    while (at < rows.length - 1 && precedes(rows[at][rows[at].length - 1], bytes, address)) at++;
    return at;
  }

  /** Frees `span`, merges it with its free neighbours, and returns the result. */
  release(span: Span): Span {
    span.state = "free";
    const { previous, next } = span;
    if (next?.state === "free") {
      this.remove(next);
      span.absorb(next);
    }
    let merged = span;
    if (previous?.state === "free") {
      this.remove(previous);
      previous.absorb(span);
      merged = previous;
    }
    this.add(merged);
    return merged;
  }
}

export const roundUp = (bytes: number, multiple: number): number => Math.ceil(bytes / multiple) * multiple;
