// Table look-ups.
import type { MaybeTensor } from "../autograd/node";
import { finish, record } from "../autograd/record";
import { checkDevices, typeName } from "../checks";
import { accumulatorType, int32, int64 } from "../dtype";
import { complain } from "../rulebook";
import { session } from "../session";
import { keep, scratch, sparseGradient, type Tensor } from "../tensor";
import { check, fresh, gradientFor, packed } from "./support";

/** Up to this many look-ups, one kernel adds the gradients without sorting the indices. */
const UNSORTED_LIMIT = 3072;
/** Gradients of one row are first summed in runs of this many. */
const RUN_LENGTH = 10;

/** The gradient of a table, by sorting the indices and summing the runs of equal ones. */
function sortedGradient(table: Tensor, indices: Tensor): Tensor {
  const count = indices.numel;
  const list = (length: number): Tensor => fresh(indices, [length]);
  const sorted = [list(count), list(count)];
  keep(list(count), scratch(2 * indices.bytes, table.device));
  const gradient = fresh(table, table.shape);
  const segments = Math.min(count, table.shape[0]);
  const runs = Math.floor(count / RUN_LENGTH) + segments;
  const offsets = [list(count)];
  list(count);
  offsets.push(list(segments), list(segments), list(runs));
  // Too few rows to occupy the GPU, each looked up often, are added atomically instead.
  const atomic = runs > 4 * segments && segments < 4 * session.gpu.multiprocessors;
  if (!atomic) fresh(table, [runs, table.shape[1]], accumulatorType(table.dtype));
  keep(...sorted, ...offsets, gradient);
  return gradient;
}

function checkOperands(table: Tensor, indices: Tensor): void {
  check(table.rank === 2, () => "'weight' must be 2-D");
  if (indices.dtype !== int64 && indices.dtype !== int32) {
    const expected = "Expected tensor for argument #1 'indices' to have one of the following scalar types: Long, Int";
    complain(`${expected}; but got ${typeName(indices)} instead (while checking arguments for embedding)`);
  } else checkDevices("_index_select", { self: table, index: indices });
}

export function embedding(table: Tensor, indices: Tensor, sparse = false): Tensor {
  checkOperands(table, indices);
  const flat = indices.rank > 1 ? packed(indices) : indices;
  const out = fresh(table, [...indices.shape, table.shape[1]]);
  keep(flat);
  return record("Embedding", out, [table], [indices], (grad, [looked]) => {
    const copies = [packed(looked), packed(grad)];
    if (sparse) return [sparseGradient(table, copies[1])];
    const sorts = table.onGpu && looked.numel > UNSORTED_LIMIT;
    const gradient = sorts ? sortedGradient(table, looked) : fresh(table, table.shape);
    keep(...copies);
    return [gradient];
  });
}

export interface BagOptions {
  bags: number;
  offsets: Tensor;
  maximum: boolean;
  sparse: boolean;
  sampleWeights: MaybeTensor;
}

export function embeddingBag(table: Tensor, indices: Tensor, options: BagOptions): Tensor {
  checkOperands(table, indices);
  const { bags, offsets, sampleWeights } = options;
  const width = table.shape[1];
  const bookkeeping = [fresh(indices, offsets.shape), fresh(indices, indices.shape)];
  const out = fresh(table, [bags, width]);
  const winners = options.maximum ? fresh(indices, [bags, width]) : undefined;
  const saved = [indices, offsets, sampleWeights, winners, ...bookkeeping];
  return record("EmbeddingBag", out, [table, sampleWeights], saved, (grad, _saved, needs) => {
    const upstream = packed(grad);
    let gradient: MaybeTensor;
    if (options.sparse) gradient = sparseGradient(table, fresh(table, [indices.numel, width]));
    else if (needs[0])
      gradient = options.maximum || !table.onGpu ? fresh(table, table.shape) : sortedGradient(table, indices);
    const ofWeights = gradientFor(needs[1], sampleWeights);
    keep(upstream, gradient);
    return [gradient, ofWeights];
  });
}

export function oneHot(indices: Tensor, classes: number): Tensor {
  if (indices.dtype !== int64) complain("one_hot is only applicable to index tensor of type LongTensor");
  const out = fresh(indices, [...indices.shape, classes], int64);
  out.storage.density = 1 / classes;
  return finish(out, [indices]);
}
