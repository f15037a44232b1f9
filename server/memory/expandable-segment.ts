// One address range whose pages are mapped on demand, as with expandable_segments:True.
import { type FreeSpans, roundUp, Span } from "./spans";

/** Larger than any card, and small enough for exact arithmetic. */
const ADDRESS_SPACE_BYTES = 2 ** 50;

export class ExpandableSegment {
  private readonly first: Span;

  constructor(
    private readonly pool: FreeSpans,
    private readonly pageBytes: number,
  ) {
    this.first = new Span(pool, 0, ADDRESS_SPACE_BYTES, "unmapped");
  }

  /** Maps pages at the lowest address that then gives a free span of `bytes`. `reserve` may refuse them. */
  grow(bytes: number, reserve: (bytes: number) => boolean): Span | undefined {
    const start = this.findRoom(bytes);
    if (!start) return undefined;
    const end = start.address + bytes;
    const holes: Span[] = [];
    for (let span: Span | undefined = start; span && span.address < end; span = span.next) {
      if (span.state === "unmapped") holes.push(span);
    }
    const bytesToMap = (hole: Span): number => Math.min(hole.bytes, roundUp(end - hole.address, this.pageBytes));
    if (!reserve(holes.reduce((sum, hole) => sum + bytesToMap(hole), 0))) return undefined;
    let grown = start;
    for (const hole of holes) {
      if (bytesToMap(hole) < hole.bytes) hole.splitAt(bytesToMap(hole));
      grown = this.pool.release(hole);
    }
    return grown;
  }

  private findRoom(bytes: number): Span | undefined {
    for (let hole: Span | undefined = this.first; hole; hole = hole.next) {
      if (hole.state !== "unmapped") continue;
      const start = hole.previous?.state === "free" ? hole.previous : hole;
      for (let span: Span | undefined = hole; span && span.state !== "used"; span = span.next) {
        if (span.address + span.bytes - start.address >= bytes) return start;
      }
    }
    return undefined;
  }

  /** Unmaps every page that is wholly free, and returns their size. */
  unmapFreePages(): number {
    let unmappedBytes = 0;
    for (const span of this.pool.spans) {
      const start = roundUp(span.address, this.pageBytes);
      const end = Math.floor((span.address + span.bytes) / this.pageBytes) * this.pageBytes;
      if (end <= start) continue;
      this.pool.remove(span);
      const hole = start > span.address ? span.splitAt(start - span.address) : span;
      if (hole !== span) this.pool.add(span);
      if (hole.bytes > end - start) this.pool.add(hole.splitAt(end - start));
      hole.state = "unmapped";
      if (hole.next?.state === "unmapped") hole.absorb(hole.next);
      if (hole.previous?.state === "unmapped") hole.previous.absorb(hole);
      unmappedBytes += end - start;
    }
    return unmappedBytes;
  }
}
