// Reading and writing elements chosen by an index tensor along one dimension.
import { record } from "../autograd/record";
import { int64 } from "../dtype";
import { scalarValue, type Operand } from "../operand";
import { contiguousStrides, TensorError, wrapDim, type Shape } from "../shape";
import { empty, emptyLike, keep, scratch, Tensor } from "../tensor";
import { derive, mapLanes, positions, tabulate, type Values } from "../values";
import { zeros } from "./creation";

/** For each element of an index tensor, the row-major position that it names in a tensor of shape `shape`. */
function named(shape: Shape, dim: number, indexShape: Shape, picks: Values): Values {
  const strides = contiguousStrides(shape);
  const starts = positions(
    indexShape,
    strides.map((stride, at) => (at === dim ? 0 : stride)),
    0,
  );
  return tabulate(starts.length, (index) => starts[index] + picks[index] * (strides[dim] ?? 0));
}

export function gather(x: Tensor, dim: number, index: Tensor): Tensor {
  if (Math.max(index.rank, 1) !== Math.max(x.rank, 1))
    throw new TensorError("gather needs an index of the input's rank");
  const at = wrapDim(dim, x.rank);
  const { shape } = x;
  const out = derive(empty(index.shape, x.dtype, x.device), [x, index], (values, picks) =>
    Array.from(named(shape, at, index.shape, picks), (position) => values[position]),
  );
  return record("Gather", out, [x], [x, index], (grad, [, picks]) => [
    scatter(zeros(shape, grad.dtype, grad.device), at, picks, grad, "sum", true),
  ]);
}

export type Combine = "replace" | "sum" | "other";

export function scatter(
  x: Tensor,
  dim: number,
  index: Tensor,
  source: Operand,
  combine: Combine,
  inPlace = false,
): Tensor {
  const at = wrapDim(dim, x.rank);
  const { shape } = x;
  const out = inPlace ? x : emptyLike(x);
  const from = source instanceof Tensor ? source : undefined;
  const constant = source instanceof Tensor ? 0 : scalarValue(source);
  const write = (values: Values, picks: Values, updates?: Values): Values => {
    const result = Float64Array.from(values);
    const read = from && positions(index.shape, contiguousStrides(from.shape), 0);
    Array.from(named(shape, at, index.shape, picks)).forEach((position, each) => {
      const update = read && updates ? updates[read[each]] : (constant ?? NaN);
      result[position] = combine === "sum" ? result[position] + update : update;
    });
    return result;
  };
  derive(out, from ? [x, index, from] : [x, index], combine === "other" || constant === undefined ? undefined : write);
  const saved = combine === "other" ? [index, x, from, out] : [index];
  return record("Scatter", out, [x, from], saved, (grad, [picks], needs) => [
    needs[0] && combine !== "sum" ? scatter(grad, at, picks, 0, "replace") : grad,
    needs[1] ? gather(grad, at, picks) : undefined,
  ]);
}

export function indexSelect(x: Tensor, dim: number, index: Tensor): Tensor {
  const at = wrapDim(dim, x.rank);
  const { shape } = x;
  const out = empty(x.rank === 0 ? [] : shape.with(at, index.numel), x.dtype, x.device);
  derive(out, [x, index], (values, picks) =>
    mapLanes(values, shape, at, picks.length, (lane) => Array.from(picks, (pick) => lane[pick])),
  );
  return record("IndexSelect", out, [x], [index], (grad, [picks]) => [
    indexWrite(zeros(shape, grad.dtype, grad.device), at, picks, grad, "sum", true),
  ]);
}

/** index_add, index_copy and index_fill. */
export function indexWrite(
  x: Tensor,
  dim: number,
  index: Tensor,
  source: Operand,
  combine: Combine,
  inPlace = false,
): Tensor {
  const out = inPlace ? x : emptyLike(x);
  out.storage.content = undefined;
  const from = source instanceof Tensor ? source : undefined;
  const saved = [index, from?.requiresGrad && from.rank > 0 ? from : undefined];
  return record("IndexWrite", out, [x, from], saved, (grad, [picks], needs) => [
    needs[0] && combine !== "sum" ? indexWrite(grad, dim, picks, 0, "replace") : grad,
    needs[1] ? indexSelect(grad, dim, picks) : undefined,
  ]);
}

/** The longest run that a GPU sorts in place, within one thread block. */
const IN_PLACE_SORT_LIMIT = 4096;

/** The first `count` elements along a dimension in sorted order, and where they were. */
function ranked(name: string, x: Tensor, dim: number, count: number, descending: boolean): [Tensor, Tensor] {
  const at = wrapDim(dim, x.rank);
  const { shape } = x;
  if (count > x.size(at)) throw new TensorError(`${count} elements cannot be taken from ${x.size(at)}`);
  const whole = name === "Sort";
  const values = whole ? emptyLike(x) : empty(x.rank === 0 ? [] : shape.with(at, count), x.dtype, x.device);
  const indices = emptyLike(values, int64);
  indices.storage.choices = x.size(at);
  if (x.onGpu && count > IN_PLACE_SORT_LIMIT) {
    // A radix sort takes the positions as a payload, and double-buffers both keys and payload.
    keep(scratch(indices.bytes, x.device), scratch(indices.bytes + values.bytes, x.device), indices);
  }
  const order = (lane: number[]): number[] =>
    [...lane.keys()].sort((a, b) => (descending ? lane[b] - lane[a] : lane[a] - lane[b]));
  derive(indices, [x], (all) => mapLanes(all, shape, at, count, order));
  derive(values, [x], (all) => mapLanes(all, shape, at, count, (lane) => order(lane).map((pick) => lane[pick])));
  return [record(name, values, [x], [indices], (grad) => [zeros(shape, grad.dtype, grad.device)]), indices];
}

export function sort(x: Tensor, dim = -1, descending = false): [Tensor, Tensor] {
  return ranked("Sort", x, dim, x.size(dim), descending);
}

export function topk(x: Tensor, count: number, dim = -1, largest = true): [Tensor, Tensor] {
  return ranked("Topk", x, dim, count, largest);
}
