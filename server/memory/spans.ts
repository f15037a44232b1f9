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

/** Free spans ordered by size, then address. */
export class FreeSpans {
  readonly spans: Span[] = [];

  /** The index of the best fit for `bytes`; past the end when none is large enough. */
  search(bytes: number, address = -Infinity): number {
    let low = 0;
    let high = this.spans.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      const span = this.spans[middle];
      if (span.bytes < bytes || (span.bytes === bytes && span.address < address)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  add(span: Span): void {
    this.spans.splice(this.search(span.bytes, span.address), 0, span);
  }

  remove(span: Span): void {
    this.spans.splice(this.search(span.bytes, span.address), 1);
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
