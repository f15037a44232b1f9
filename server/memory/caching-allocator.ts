// PyTorch's native CUDA caching allocator. Each stream and each private pool has a cache of its own.
import type { Allocator } from "./allocator";
import { type CachingConfig, DEFAULT_CACHING_CONFIG } from "./caching-config";
import { ExpandableSegment } from "./expandable-segment";
import { type Cache, DEFAULT_CACHE } from "./log";
import { FreeSpans, roundUp, Span } from "./spans";

const MIB = 2 ** 20;
const MIN_BLOCK_BYTES = 512;
const MAX_SMALL_BYTES = MIB;
const SMALL_SEGMENT_BYTES = 2 * MIB;
/** Requests from this size up get a segment of their own. */
const OWN_SEGMENT_BYTES = 10 * MIB;
const SEGMENT_ROUNDING_BYTES = 2 * MIB;
/** The host can queue about this many kernels before it has to wait for the GPU. */
const MAX_REQUESTS_AHEAD = 1024;
/** More streams and pools than any run makes. */
const MAX_CACHES = 2 ** 24;

/** The size that a span could reach by mapping the pages after it. */
const growableBytes = (span: Span): number => span.bytes + (span.next?.state === "unmapped" ? span.next.bytes : 0);

/** The free blocks of one size class of one cache. */
class Pool extends FreeSpans {
  readonly expandable: ExpandableSegment | undefined;

  constructor(
    readonly isSmall: boolean,
    readonly isPrivate: boolean,
    pageBytes: number | undefined,
  ) {
    super();
    this.expandable = pageBytes === undefined ? undefined : new ExpandableSegment(this, pageBytes);
  }
}

export class CachingAllocator implements Allocator<Span> {
  allocatedBytes = 0;
  reservedBytes = 0;
  private readonly pools = new Map<number, Pool>();
  /** Freed, but still in use on another stream. */
  private waiting: Span[] = [];
  private requestsAhead = 0;
  /** The driver places each new segment below the earlier ones, which decides ties between equal free blocks. */
  private lowestAddress = 0;
  /** A block's age is counted in large requests. */
  private largeRequests = 0;
  private readonly freedAt = new Map<Span, number>();

  /** `collectAboveBytes` is where `garbage_collection_threshold` sets in. */
  constructor(
    private readonly limitBytes = Infinity,
    private readonly config: CachingConfig = DEFAULT_CACHING_CONFIG,
    private readonly collectAboveBytes = Infinity,
  ) {}

  allocate(requestBytes: number, cache = DEFAULT_CACHE): Span | undefined {
    const bytes = this.round(requestBytes);
    const pool = this.poolFor(bytes, cache);
    if (this.waiting.length > 0 && ++this.requestsAhead > MAX_REQUESTS_AHEAD) this.catchUp();
    if (!pool.isSmall) this.largeRequests++;
    let span = this.findCached(pool, bytes);
    if (!span && this.reservedBytes > this.collectAboveBytes) this.collectGarbage();
    span ??= this.grow(pool, bytes) ?? this.flushAndGrow(pool, bytes);
    if (!span) return undefined;
    pool.remove(span);
    if (this.shouldSplit(pool, span, bytes)) pool.add(span.splitAt(bytes));
    span.state = "used";
    this.allocatedBytes += span.bytes;
    return span;
  }

  free(span: Span, isShared = false): void {
    this.allocatedBytes -= span.bytes;
    if (isShared) this.waiting.push(span);
    else this.putBack(span);
  }

  catchUp(): void {
    for (const span of this.waiting) this.putBack(span);
    this.waiting = [];
    this.requestsAhead = 0;
  }

  emptyCache(): void {
    this.catchUp();
    for (const pool of this.pools.values()) {
      if (pool.isPrivate) continue;
      if (pool.expandable) this.reservedBytes -= pool.expandable.unmapFreePages();
      else for (const span of pool.spans.filter((free) => free.isWholeSegment)) this.releaseSegment(span);
    }
  }

  private poolFor(bytes: number, { stream, pool: owner }: Cache): Pool {
    const isSmall = bytes <= MAX_SMALL_BYTES;
    const key = 2 * (stream * MAX_CACHES + owner) + Number(isSmall);
    let pool = this.pools.get(key);
    if (!pool) {
      const pageBytes = isSmall ? SMALL_SEGMENT_BYTES : this.config.largeSegmentBytes;
      this.pools.set(
        key,
        (pool = new Pool(isSmall, owner !== 0, this.config.expandableSegments ? pageBytes : undefined)),
      );
    }
    return pool;
  }

  private putBack(span: Span): void {
    const merged = span.pool.release(span);
    if (this.collectAboveBytes < Infinity) this.freedAt.set(merged, this.largeRequests);
  }

  /** Each round gives back the whole large segments that are at least of average age. */
  private collectGarbage(): void {
    const pools = [...this.pools.values()].filter((pool) => !pool.isSmall && !pool.isPrivate && !pool.expandable);
    let idle = pools.flatMap((pool) => pool.spans.filter((span) => span.isWholeSegment));
    const ageOf = (span: Span): number => this.largeRequests - (this.freedAt.get(span) ?? 0);
    while (idle.length > 0 && this.reservedBytes > this.collectAboveBytes) {
      const average = idle.reduce((sum, span) => sum + ageOf(span), 0) / idle.length;
      for (const span of idle) if (ageOf(span) >= average) this.releaseSegment(span);
      idle = idle.filter((span) => ageOf(span) < average);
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

  private findCached(pool: Pool, bytes: number): Span | undefined {
    let span = pool.find(bytes);
    if (!span) return undefined;
    if (this.config.expandableSegments) {
      // A span that can still grow is kept for a request that needs it to.
      for (let next = pool.after(span); next && growableBytes(next) < growableBytes(span); next = pool.after(span))
        span = next;
    }
    const { maxSplitBytes, maxNonSplitRoundingBytes } = this.config;
    const tooLargeBytes = bytes < maxSplitBytes ? maxSplitBytes : bytes + maxNonSplitRoundingBytes;
    return span.bytes < tooLargeBytes ? span : undefined;
  }

  private shouldSplit(pool: Pool, span: Span, bytes: number): boolean {
    const remainder = span.bytes - bytes;
    if (pool.isSmall || this.config.expandableSegments) return remainder >= MIN_BLOCK_BYTES;
    return bytes < this.config.maxSplitBytes && remainder > MAX_SMALL_BYTES;
  }

  private reserve(bytes: number): boolean {
    if (this.reservedBytes + bytes > this.limitBytes) return false;
    this.reservedBytes += bytes;
    return true;
  }

  private grow(pool: Pool, bytes: number): Span | undefined {
    const { expandable } = pool;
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

  private flushAndGrow(pool: Pool, bytes: number): Span | undefined {
    const span = this.releaseOversize(pool, bytes) ? this.grow(pool, bytes) : undefined;
    if (span) return span;
    this.emptyCache();
    return this.grow(pool, bytes);
  }

  /** Gives back the smallest unsplittable block that covers `bytes`, or else the largest ones until they do. */
  private releaseOversize(pool: Pool, bytes: number): boolean {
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
