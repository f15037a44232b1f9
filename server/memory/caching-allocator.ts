// PyTorch's native CUDA caching allocator, on one stream.
import type { Allocator } from "./allocator";
import { type CachingConfig, DEFAULT_CACHING_CONFIG } from "./caching-config";
import { ExpandableSegment } from "./expandable-segment";
import { FreeSpans, roundUp, Span } from "./spans";

const MIB = 2 ** 20;
const MIN_BLOCK_BYTES = 512;
const MAX_SMALL_BYTES = MIB;
const SMALL_SEGMENT_BYTES = 2 * MIB;
/** Requests from this size up get a segment of their own. */
const OWN_SEGMENT_BYTES = 10 * MIB;
const SEGMENT_ROUNDING_BYTES = 2 * MIB;

/** The size that a span could reach by mapping the pages after it. */
const growableBytes = (span: Span): number => span.bytes + (span.next?.state === "unmapped" ? span.next.bytes : 0);

export class CachingAllocator implements Allocator<Span> {
  allocatedBytes = 0;
  reservedBytes = 0;
  private readonly small = new FreeSpans();
  private readonly large = new FreeSpans();
  private readonly expandable = new Map<FreeSpans, ExpandableSegment>();
  /** The driver places each new segment below the earlier ones, which decides ties between equal free blocks. */
  private lowestAddress = 0;

  constructor(
    private readonly limitBytes = Infinity,
    private readonly config: CachingConfig = DEFAULT_CACHING_CONFIG,
  ) {
    if (config.expandableSegments) {
      this.expandable.set(this.small, new ExpandableSegment(this.small, SMALL_SEGMENT_BYTES));
      this.expandable.set(this.large, new ExpandableSegment(this.large, config.largeSegmentBytes));
    }
  }

  allocate(requestBytes: number): Span | undefined {
    const bytes = this.round(requestBytes);
    const pool = bytes <= MAX_SMALL_BYTES ? this.small : this.large;
    const span = this.findCached(pool, bytes) ?? this.grow(pool, bytes) ?? this.flushAndGrow(pool, bytes);
    if (!span) return undefined;
    pool.remove(span);
    if (this.shouldSplit(span, bytes)) pool.add(span.splitAt(bytes));
    span.state = "used";
    this.allocatedBytes += span.bytes;
    return span;
  }

  free(span: Span): void {
    this.allocatedBytes -= span.bytes;
    span.pool.release(span);
  }

  emptyCache(): void {
    for (const pool of [this.large, this.small]) {
      const segment = this.expandable.get(pool);
      if (segment) this.reservedBytes -= segment.unmapFreePages();
      else for (const span of pool.spans.filter((free) => free.isWholeSegment)) this.releaseSegment(span);
    }
  }

  private round(bytes: number): number {
    if (bytes < MIN_BLOCK_BYTES) return MIN_BLOCK_BYTES;
    for (const { belowBytes, divisions } of this.config.roundupDivisions) {
      if (bytes >= belowBytes) continue;
      if (divisions <= 1 || bytes <= MIN_BLOCK_BYTES * divisions) break;
      return roundUp(bytes, 2 ** Math.floor(Math.log2(bytes)) / divisions);
    }
    return roundUp(bytes, MIN_BLOCK_BYTES);
  }

  private findCached(pool: FreeSpans, bytes: number): Span | undefined {
    const { spans } = pool;
    let index = pool.search(bytes);
    if (index === spans.length) return undefined;
    if (this.config.expandableSegments) {
      // A span that can still grow is kept for a request that needs it to.
      while (index + 1 < spans.length && growableBytes(spans[index + 1]) < growableBytes(spans[index])) index++;
    }
    const { maxSplitBytes, maxNonSplitRoundingBytes } = this.config;
    const tooLargeBytes = bytes < maxSplitBytes ? maxSplitBytes : bytes + maxNonSplitRoundingBytes;
    return spans[index].bytes < tooLargeBytes ? spans[index] : undefined;
  }

  private shouldSplit(span: Span, bytes: number): boolean {
    const remainder = span.bytes - bytes;
    if (span.pool === this.small || this.config.expandableSegments) return remainder >= MIN_BLOCK_BYTES;
    return bytes < this.config.maxSplitBytes && remainder > MAX_SMALL_BYTES;
  }

  private reserve(bytes: number): boolean {
    if (this.reservedBytes + bytes > this.limitBytes) return false;
    this.reservedBytes += bytes;
    return true;
  }

  private grow(pool: FreeSpans, bytes: number): Span | undefined {
    const expandable = this.expandable.get(pool);
    if (expandable) return expandable.grow(bytes, (mappedBytes) => this.reserve(mappedBytes));
    const segmentBytes = this.segmentBytesFor(bytes);
    if (!this.reserve(segmentBytes)) return undefined;
    this.lowestAddress -= segmentBytes;
    const span = new Span(pool, this.lowestAddress, segmentBytes, "free");
    pool.add(span);
    return span;
  }

  private segmentBytesFor(bytes: number): number {
    if (bytes <= MAX_SMALL_BYTES) return SMALL_SEGMENT_BYTES;
    return bytes < OWN_SEGMENT_BYTES ? this.config.largeSegmentBytes : roundUp(bytes, SEGMENT_ROUNDING_BYTES);
  }

  private flushAndGrow(pool: FreeSpans, bytes: number): Span | undefined {
    const span = this.releaseOversize(pool, bytes) ? this.grow(pool, bytes) : undefined;
    if (span) return span;
    this.emptyCache();
    return this.grow(pool, bytes);
  }

  /** Gives back the smallest unsplittable block that covers `bytes`, or else the largest ones until they do. */
  private releaseOversize(pool: FreeSpans, bytes: number): boolean {
    const oversize = pool.spans.filter((span) => span.bytes >= this.config.maxSplitBytes && span.isWholeSegment);
    const single = oversize.find((span) => span.bytes >= bytes);
    let releasedBytes = 0;
    for (const span of single ? [single] : oversize.reverse()) {
      this.releaseSegment(span);
      releasedBytes += span.bytes;
      if (releasedBytes >= bytes) return true;
    }
    return false;
  }

  private releaseSegment(span: Span): void {
    span.pool.remove(span);
    this.reservedBytes -= span.bytes;
  }
}
