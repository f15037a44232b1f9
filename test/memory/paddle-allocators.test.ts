// The vectors are worked out from Paddle's source (auto_growth_best_fit_allocator.cc, buddy_allocator.cc and
// gpu_info.cc). None has been measured on a GPU.
import { describe, expect, test } from "vitest";
import {
  AutoGrowthAllocator,
  DEFAULT_AUTO_GROWTH,
  HostAllocator,
  NaiveBestFitAllocator,
} from "../../server/memory/paddle-allocators";

const MIB = 2 ** 20;
const counters = ({ allocatedBytes, reservedBytes }) => [allocatedBytes, reservedBytes];
const autoGrowth = (config = {}, limit = Infinity) =>
  new AutoGrowthAllocator(limit, { ...DEFAULT_AUTO_GROWTH, ...config });

describe("auto_growth", () => {
  test("rounds to 256 bytes, and reserves no more", () => {
    const allocator = autoGrowth();
    expect([1, 256, 257].map((bytes) => allocator.allocate(bytes).bytes)).toEqual([256, 256, 512]);
    expect(counters(allocator)).toEqual([1024, 1024]);
  });

  test("takes the tail of the best fit, and merges the parts again", () => {
    const allocator = autoGrowth();
    const [large, small] = [allocator.allocate(4096), allocator.allocate(2048)];
    const smallStart = small.address;
    [large, small].forEach((span) => allocator.free(span));
    const part = allocator.allocate(512);
    expect(part.address).toBe(smallStart + 1536);
    allocator.free(part);
    expect(allocator.allocate(2048).address).toBe(smallStart);
    expect(allocator.reservedBytes).toBe(6144);
  });

  test("never joins two chunks", () => {
    const allocator = autoGrowth();
    [allocator.allocate(1024), allocator.allocate(1024)].forEach((span) => allocator.free(span));
    allocator.allocate(2048);
    expect(counters(allocator)).toEqual([2048, 4096]);
  });

  test("releases idle chunks before it fails, but not those in part use", () => {
    const allocator = autoGrowth({}, 4096);
    allocator.free(allocator.allocate(3072));
    const part = allocator.allocate(256);
    expect(allocator.allocate(3584)).toBeUndefined();
    allocator.free(part);
    allocator.allocate(3584);
    expect(counters(allocator)).toEqual([3584, 3584]);
  });

  test.each([
    [{}, 3072],
    [{ chunkBytes: MIB }, MIB],
    [{ releasesOnFree: true }, 2048],
    [{ releasesOnMiss: true }, 2048],
    [{ alignmentBytes: 4096 }, 4096],
  ])("with %o a larger request after a freed one reserves %i", (config, reserved) => {
    const allocator = autoGrowth(config);
    allocator.free(allocator.allocate(1024));
    allocator.allocate(2048);
    expect(allocator.reservedBytes).toBe(reserved);
  });

  test("keeps small requests out of large chunks when they have a pool", () => {
    const allocator = autoGrowth({ smallPoolBytes: MIB });
    allocator.free(allocator.allocate(2 * MIB));
    allocator.allocate(256);
    expect(allocator.reservedBytes).toBe(2 * MIB + 256);
  });
});

describe("naive_best_fit", () => {
  const naive = (config = {}) =>
    new NaiveBestFitAllocator(1000 * MIB, {
      cardBytes: 1000 * MIB,
      fraction: 0.92,
      firstChunkBytes: 0,
      laterChunkBytes: 0,
      ...config,
    });

  test("first takes its fraction of 95% of the card, and counts requests unrounded", () => {
    const allocator = naive();
    allocator.allocate(10);
    expect(counters(allocator)).toEqual([10, 874 * MIB]);
  });

  test("puts a header before each block", () => {
    const allocator = naive();
    const [first, second, third] = [192, 193, 1].map((bytes) => allocator.allocate(bytes).span.address);
    expect([second - first, third - second]).toEqual([256, 512]);
  });

  test("sizes a later chunk from what is left", () => {
    const allocator = naive({ fraction: 0.5 });
    [400, 100].forEach((size) => allocator.allocate(size * MIB));
    expect(allocator.reservedBytes).toBe((475 + 525 * 0.95 * 0.5) * MIB);
  });

  test("follows the sizes in the flags, and gives a request beyond them straight back", () => {
    const allocator = naive({ firstChunkBytes: 100 * MIB, laterChunkBytes: 50 * MIB });
    [90, 20].forEach((size) => allocator.allocate(size * MIB));
    const huge = allocator.allocate(200 * MIB);
    expect(allocator.reservedBytes).toBe(350 * MIB + 256);
    allocator.free(huge);
    expect(allocator.reservedBytes).toBe(150 * MIB);
  });

  test("keeps an idle chunk when a request fails, until the cache is emptied", () => {
    const allocator = naive();
    allocator.free(allocator.allocate(MIB));
    expect(allocator.allocate(900 * MIB)).toBeUndefined();
    allocator.emptyCache();
    expect(allocator.allocate(900 * MIB).bytes).toBe(900 * MIB);
  });
});

test("the host allocator neither rounds nor caches", () => {
  const allocator = new HostAllocator();
  allocator.free(allocator.allocate(5000));
  allocator.allocate(12);
  expect(counters(allocator)).toEqual([12, 12]);
});
