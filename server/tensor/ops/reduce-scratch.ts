// The staging buffer of a GPU reduction. When few outputs each take many inputs, several thread blocks share an output
// and meet in global memory. The size follows from the launch geometry, and can exceed the input's.
import { session } from "../session";
import { byStride, range } from "../shape";
import { keep, scratch, type Tensor } from "../tensor";

const BLOCK_THREADS = 512;
const WARP = 32;
const VECTOR = 4;
const MIN_VALUES_PER_THREAD = 16;
const MAX_VALUES_PER_THREAD = 256;

interface Stretch {
  size: number;
  stride: number;
}

/** The given dimensions, fastest first, with those that are adjacent in memory merged. */
function runsOf(x: Tensor, dims: readonly number[]): Stretch[] {
  const runs: Stretch[] = [];
  for (const dim of byStride(dims.slice(), x.strides)) {
    if (x.shape[dim] <= 1) continue;
    const last = runs.at(-1);
    if (last && last.size * last.stride === x.strides[dim]) last.size *= x.shape[dim];
    else runs.push({ size: x.shape[dim], stride: x.strides[dim] });
  }
  return runs;
}

function powerOfTwoUpTo(count: number, limit: number): number {
  return count >= limit ? limit : 2 ** Math.floor(Math.log2(Math.max(count, 1)));
}

/** `accumulatorBytes` is the size of one partial result. */
export function stageReduction(x: Tensor, out: Tensor, dims: readonly number[], accumulatorBytes: number): void {
  const outputs = out.numel;
  const inputs = x.numel / outputs;
  if (!x.onGpu || !(inputs >= MAX_VALUES_PER_THREAD)) return;
  const reduced = runsOf(x, dims);
  const kept = runsOf(
    x,
    range(x.rank).filter((dim) => !dims.includes(dim)),
  );
  const alongFastest = kept.length === 0 || reduced[0].stride < kept[0].stride;

  let [across, down] = alongFastest ? [inputs, outputs] : [outputs, inputs];
  let outputVector = 1;
  if (alongFastest && reduced[0].stride === 1 && inputs >= 128 && reduced.length === 1) across /= VECTOR;
  else if (!alongFastest && kept[0].stride === 1) {
    const alignments = [x.offset, kept[0].size, ...[...reduced, ...kept.slice(1)].map((run) => run.stride)];
    outputVector = VECTOR;
    while (alignments.some((count) => count % outputVector !== 0)) outputVector /= 2;
    across /= outputVector;
  }
  const threads = BLOCK_THREADS / outputVector;
  across = powerOfTwoUpTo(across, threads);
  down = powerOfTwoUpTo(down, threads);
  const height = Math.min(down, threads / Math.min(across, WARP));
  const width = Math.min(across, threads / height);

  const valuesPerThread = Math.ceil(inputs / (alongFastest ? width * height : height));
  const blocks = Math.ceil(outputs / outputVector / (alongFastest ? 1 : width));
  const { multiprocessors, threadsPerMultiprocessor } = session.gpu;
  const fullGrid = multiprocessors * Math.floor(threadsPerMultiprocessor / (width * height));
  if (valuesPerThread < MAX_VALUES_PER_THREAD || blocks > fullGrid) return;
  const blocksPerOutput = Math.max(
    Math.min(Math.ceil(fullGrid / blocks), Math.ceil(valuesPerThread / MIN_VALUES_PER_THREAD)),
    Math.ceil(valuesPerThread / MAX_VALUES_PER_THREAD),
  );
  if (blocksPerOutput <= 1) return;
  const lanes = alongFastest ? 1 : width * outputVector;
  const buffer = scratch(accumulatorBytes * outputs * blocksPerOutput * lanes, x.device);
  const semaphores = scratch(4 * blocks, x.device);
  keep(buffer, semaphores, x, out);
}
