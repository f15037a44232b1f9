// Paddle's allocators: `auto_growth` and `naive_best_fit` on a GPU, and the plain one of the host.
import type { Allocator, Block } from "./allocator";
import { FreeSpans, roundUp, Span } from "./spans";

/** Chunks taken from the driver, and the free spans in them. */
class Chunks {
  reservedBytes = 0;
  private lowestAddress = 0;

  constructor(private readonly limitBytes: number) {}

  /** Each is placed below the earlier ones, as the driver does. */
  add(pool: FreeSpans, bytes: number): Span | undefined {
    if (this.reservedBytes + bytes > this.limitBytes) return undefined;
    this.reservedBytes += bytes;
    const span = new Span(pool, (this.lowestAddress -= bytes), bytes, "free");
    pool.add(span);
    return span;
  }

  releaseIdle(pool: FreeSpans): void {
    for (const span of pool.spans.filter((free) => free.isWholeSegment)) {
      pool.remove(span);
      this.reservedBytes -= span.bytes;
    }
  }
}

export interface AutoGrowthConfig {
  alignmentBytes: number;
  /** The smallest chunk that is taken from the driver. */
  chunkBytes: number;
  /** Requests up to this size have a pool of their own; 0 for one pool. */
  smallPoolBytes: number;
  releasesOnFree: boolean;
  releasesOnMiss: boolean;
}

export const DEFAULT_AUTO_GROWTH: AutoGrowthConfig = {
  alignmentBytes: 256,
  chunkBytes: 0,
  smallPoolBytes: 0,
  releasesOnFree: false,
  releasesOnMiss: false,
};

/** Best fit over chunks of just the size asked for. A request takes the tail of its block. */
export class AutoGrowthAllocator implements Allocator<Span> {
  allocatedBytes = 0;
  private readonly chunks: Chunks;
  private readonly small = new FreeSpans();
  private readonly large = new FreeSpans();

  constructor(
    limitBytes = Infinity,
    private readonly config = DEFAULT_AUTO_GROWTH,
  ) {
    this.chunks = new Chunks(limitBytes);
  }

  get reservedBytes(): number {
    return this.chunks.reservedBytes;
  }

  allocate(requestBytes: number): Span | undefined {
    const bytes = roundUp(requestBytes, this.config.alignmentBytes);
    const pool = bytes <= this.config.smallPoolBytes ? this.small : this.large;
    const free = pool.find(bytes) ?? this.grow(pool, bytes);
    if (!free) return undefined;
    pool.remove(free);
    const span = free.bytes > bytes ? free.splitAt(free.bytes - bytes) : free;
    if (span !== free) pool.add(free);
    span.state = "used";
    this.allocatedBytes += bytes;
    return span;
  }

  free(span: Span): void {
    this.allocatedBytes -= span.bytes;
    span.pool.release(span);
    if (this.config.releasesOnFree) this.emptyCache();
  }

  emptyCache(): void {
    for (const pool of [this.small, this.large]) this.chunks.releaseIdle(pool);
  }

  private grow(pool: FreeSpans, bytes: number): Span | undefined {
    const { chunkBytes, alignmentBytes, releasesOnMiss } = this.config;
    const wanted = Math.max(bytes, roundUp(chunkBytes, alignmentBytes));
    const chunk = releasesOnMiss ? undefined : this.chunks.add(pool, wanted);
    if (chunk) return chunk;
    this.emptyCache();
    return this.chunks.add(pool, wanted);
  }
}

export interface NaiveBestFitConfig {
  /** What the card has free before the first allocation. */
  cardBytes: number;
  /** The share of the available memory that a chunk takes, unless its size is given. */
  fraction: number;
  firstChunkBytes: number;
  laterChunkBytes: number;
}

const NAIVE_ALIGNMENT_BYTES = 256;
/** Every block starts with its own description. */
const NAIVE_HEADER_BYTES = 64;
/** The share of the free memory that is left to libraries. */
const NAIVE_HEADROOM = 0.05;

interface NaiveBlock extends Block {
  span: Span;
}

/** Best fit over a few huge chunks, which a failure does not release. A request takes the head of its block. */
export class NaiveBestFitAllocator implements Allocator<NaiveBlock> {
  allocatedBytes = 0;
  private readonly chunks: Chunks;
  private readonly pool = new FreeSpans();
  /** Requests beyond a chunk's size go straight to the driver, and straight back. */
  private readonly huge = new FreeSpans();
  private readonly largestPooledBytes: number;
  private hasPool = false;

  constructor(
    limitBytes: number,
    private readonly config: NaiveBestFitConfig,
  ) {
    this.chunks = new Chunks(limitBytes);
    this.largestPooledBytes = Math.max(
      this.chunkBytes(config.firstChunkBytes),
      this.chunkBytes(config.laterChunkBytes),
    );
  }

  get reservedBytes(): number {
    return this.chunks.reservedBytes;
  }

  allocate(requestBytes: number): NaiveBlock | undefined {
    const bytes = roundUp(requestBytes + NAIVE_HEADER_BYTES, NAIVE_ALIGNMENT_BYTES);
    const span =
      bytes > this.largestPooledBytes
        ? this.chunks.add(this.huge, bytes)
        : (this.pool.find(bytes) ?? this.refill(bytes));
    if (!span) return undefined;
    span.pool.remove(span);
    if (span.bytes - bytes > NAIVE_HEADER_BYTES) span.pool.add(span.splitAt(bytes));
    span.state = "used";
    this.allocatedBytes += requestBytes;
    return { bytes: requestBytes, span };
  }

  free({ bytes, span }: NaiveBlock): void {
    this.allocatedBytes -= bytes;
    span.pool.release(span);
    this.chunks.releaseIdle(this.huge);
  }

  emptyCache(): void {
    this.chunks.releaseIdle(this.pool);
    this.hasPool = this.reservedBytes > 0;
  }

  private chunkBytes(fixedBytes: number): number {
    const free = Math.max(0, this.config.cardBytes - this.reservedBytes);
    return fixedBytes || Math.floor((free - Math.floor(free * NAIVE_HEADROOM)) * this.config.fraction);
  }

  private refill(bytes: number): Span | undefined {
    const fixedBytes = this.hasPool ? this.config.laterChunkBytes : this.config.firstChunkBytes;
    this.hasPool = true;
    return this.chunks.add(this.pool, Math.max(bytes, this.chunkBytes(fixedBytes)));
  }
}

/** The host allocator caches nothing, and counts exactly what was asked for. */
export class HostAllocator implements Allocator {
  allocatedBytes = 0;

  get reservedBytes(): number {
    return this.allocatedBytes;
  }

  allocate(bytes: number): Block {
    this.allocatedBytes += bytes;
    return { bytes };
  }

  free(block: Block): void {
    this.allocatedBytes -= block.bytes;
  }

  emptyCache(): void {}
}
