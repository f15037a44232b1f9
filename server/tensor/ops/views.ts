// Operators that share their input's memory.
import { type Backward, NONE } from "../autograd/node";
import { finish, record, recordMany } from "../autograd/record";
import { toComplex, toReal, type DType } from "../dtype";
import { complain } from "../rulebook";
import { contiguousStrides, numelOf, range, showShape, TensorError, viewStrides, wrapDim } from "../shape";
import type { Shape } from "../shape";
import { alias, keep, type Tensor } from "../tensor";
import { clone, contiguous } from "./copy";
import { zeros } from "./creation";
import { cat, stack } from "./join";
import { sumTo } from "./reduce";

/** A view with no history yet. */
function window(x: Tensor, shape: Shape, strides: Shape, offset = x.offset): Tensor {
  const out = alias(x, shape, strides, offset);
  out.base = x.base ?? x;
  out.baseGradFn = out.base.gradFn;
  return out;
}

function viewed(name: string, out: Tensor, x: Tensor, backward: (grad: Tensor) => Tensor): Tensor {
  return record(name, out, [x], NONE, (grad) => [backward(grad)]);
}

/** The backward of a view that drops elements: the gradient, placed among zeros. */
function amongZeros(shape: Shape, retake: (whole: Tensor) => Tensor): (grad: Tensor) => Tensor {
  return (grad) => record("Embed", zeros(shape, grad.dtype, grad.device), [grad], [], (whole) => [retake(whole)]);
}

function inferShape(requested: Shape, numel: number): Shape {
  const open = requested.indexOf(-1);
  const shape = open < 0 ? requested : requested.with(open, numel / -numelOf(requested));
  if (numelOf(shape) !== numel || shape.some((size) => size < 0 || !Number.isInteger(size))) {
    throw new TensorError(`shape '${showShape(requested)}' is invalid for input of size ${numel}`);
  }
  return shape;
}

/** Most nodes of a graph are reshapes and transposes, so theirs keep as little as they can. */
function reshapingTo(shape: Shape): Backward {
  return (grad) => [reshape(grad, shape)];
}

function regrouped(x: Tensor, shape: Shape, strides: Shape): Tensor {
  return record("View", window(x, shape, strides), [x], NONE, reshapingTo(x.shape));
}

export function view(x: Tensor, requested: Shape): Tensor {
  const shape = inferShape(requested, x.numel);
  const strides = viewStrides(x.shape, x.strides, shape);
  if (strides) return regrouped(x, shape, strides);
  complain(
    "view size is not compatible with input tensor's size and stride (at least one dimension spans across two " +
      "contiguous subspaces). Use .reshape(...) instead",
  );
  return reshape(x, shape);
}

/** Reshapes a fresh row-major result without making it a view, so that it can still be written to cheaply. */
export function relabel(x: Tensor, shape: Shape): Tensor {
  return record("UnsafeView", alias(x, shape, contiguousStrides(shape)), [x], NONE, reshapingTo(x.shape));
}

export function reshape(x: Tensor, requested: Shape): Tensor {
  const shape = inferShape(requested, x.numel);
  const strides = viewStrides(x.shape, x.strides, shape);
  if (!strides) return relabel(clone(x, "contiguous"), shape);
  return regrouped(x, shape, strides);
}

export function aliasView(x: Tensor): Tensor {
  return viewed("Alias", window(x, x.shape, x.strides), x, (grad) => grad);
}

export function flatten(x: Tensor, startDim = 0, endDim = -1): Tensor {
  if (x.rank === 0) return reshape(x, [1]);
  const start = wrapDim(startDim, x.rank);
  const end = wrapDim(endDim, x.rank) + 1;
  if (start >= end) throw new TensorError("flatten's start_dim comes after its end_dim");
  return start + 1 === end ? x : reshape(x, x.shape.toSpliced(start, end - start, numelOf(x.shape.slice(start, end))));
}

export function unflatten(x: Tensor, dim: number, sizes: Shape): Tensor {
  return view(x, x.shape.toSpliced(wrapDim(dim, x.rank), 1, ...inferShape(sizes, x.size(dim))));
}

export function permute(x: Tensor, dims: Shape): Tensor {
  if (dims.length !== x.rank) {
    throw new TensorError(
      "permute(sparse_coo): number of dimensions in the tensor input does not match the length of the desired " +
        `ordering of dimensions i.e. input.dim() = ${x.rank} is not equal to len(dims) = ${dims.length}`,
    );
  }
  const order = dims.map((dim) => wrapDim(dim, x.rank));
  if (order.some((dim, index) => order.indexOf(dim) !== index)) {
    throw new TensorError(`${showShape(dims)} is not an order of ${x.rank} dimensions`);
  }
  const pick = (from: Shape): Shape => order.map((dim) => from[dim]);
  const undo = (grad: Tensor): Tensor =>
    permute(
      grad,
      range(order.length).map((dim) => order.indexOf(dim)),
    );
  return viewed("Permute", window(x, pick(x.shape), pick(x.strides)), x, undo);
}

export function transpose(x: Tensor, dim0: number, dim1: number): Tensor {
  if (x.rank === 0) return aliasView(x);
  const a = wrapDim(dim0, x.rank);
  const b = wrapDim(dim1, x.rank);
  const shape = x.shape.slice();
  const strides = x.strides.slice();
  shape[a] = x.shape[b];
  shape[b] = x.shape[a];
  strides[a] = x.strides[b];
  strides[b] = x.strides[a];
  return record("Transpose", window(x, shape, strides), [x], NONE, (grad) => [transpose(grad, a, b)]);
}

export function movedim(x: Tensor, sources: Shape, destinations: Shape): Tensor {
  const from = sources.map((dim) => wrapDim(dim, x.rank));
  const to = destinations.map((dim) => wrapDim(dim, x.rank));
  const others = range(x.rank).filter((dim) => !from.includes(dim));
  return permute(
    x,
    range(x.rank).map((dim) => from[to.indexOf(dim)] ?? others.shift()),
  );
}

export function expand(x: Tensor, sizes: Shape): Tensor {
  const lead = sizes.length - x.rank;
  const shape = sizes.map((size, dim) => (size === -1 && dim >= lead ? x.shape[dim - lead] : size));
  const strides = shape.slice();
  if (lead < 0) throw new TensorError(`expand(): ${showShape(sizes)} has fewer dimensions than ${showShape(x.shape)}`);
  for (let dim = shape.length - 1; dim >= 0; dim--) {
    const own = dim >= lead ? x.shape[dim - lead] : 1;
    if (shape[dim] < 0 || (own !== 1 && own !== shape[dim])) {
      throw new TensorError(
        `The expanded size of the tensor (${shape[dim]}) must match the existing size (${own}) at non-singleton ` +
          `dimension ${dim}.  Target sizes: ${showShape(sizes)}.  Tensor sizes: ${showShape(x.shape)}`,
      );
    }
    if (own !== shape[dim] || x.rank === 0) strides[dim] = 0;
    else strides[dim] = dim >= lead ? x.strides[dim - lead] : shape[dim + 1] * strides[dim + 1];
  }
  const from = x.shape;
  return viewed("Expand", window(x, shape, strides), x, (grad) => sumTo(grad, from));
}

export function squeeze(x: Tensor, dims?: number | Shape): Tensor {
  const asked = dims === undefined ? range(x.rank) : [dims].flat().map((dim) => wrapDim(dim, x.rank));
  const gone = range(x.rank).filter((dim) => x.shape[dim] === 1 && asked.includes(dim));
  const rest = (from: Shape): Shape => from.filter((_, dim) => !gone.includes(dim));
  return viewed("Squeeze", window(x, rest(x.shape), rest(x.strides)), x, (grad) => gone.reduce(unsqueeze, grad));
}

export function unsqueeze(x: Tensor, dim: number): Tensor {
  const at = wrapDim(dim, x.rank + 1);
  const stride = at < x.rank ? x.shape[at] * x.strides[at] : 1;
  const out = window(x, x.shape.toSpliced(at, 0, 1), x.strides.toSpliced(at, 0, stride));
  return viewed("Unsqueeze", out, x, (grad) => squeeze(grad, at));
}

function indexableDim(x: Tensor, dim: number): number {
  if (x.rank === 0) throw new TensorError("A 0-d tensor cannot be indexed", "index");
  return wrapDim(dim, x.rank);
}

function selected(x: Tensor, dim: number, index: number): Tensor {
  return window(x, x.shape.toSpliced(dim, 1), x.strides.toSpliced(dim, 1), x.offset + index * x.strides[dim]);
}

export function select(x: Tensor, dim: number, index: number): Tensor {
  const at = indexableDim(x, dim);
  const size = x.shape[at];
  if (index < -size || index >= size) {
    throw new TensorError(`index ${index} is out of bounds for dimension ${at} with size ${size}`, "index");
  }
  const backward = amongZeros(x.shape, (whole) => select(whole, at, index));
  return viewed("Select", selected(x, at, index < 0 ? index + size : index), x, backward);
}

function sliced(x: Tensor, dim: number, start: number, length: number, step = 1): Tensor {
  const strides = step === 1 ? x.strides : x.strides.with(dim, x.strides[dim] * step);
  return window(x, x.shape.with(dim, length), strides, x.offset + start * x.strides[dim]);
}

/** Bounds are Python's. A negative step, which only some frameworks allow, gives negative strides. */
export function slice(x: Tensor, dim: number, start?: number, end?: number, step = 1): Tensor {
  const at = indexableDim(x, dim);
  if (step === 0) throw new TensorError("A slice's step cannot be zero", "value");
  const size = x.shape[at];
  const [low, high] = step > 0 ? [0, size] : [-1, size - 1];
  const clip = (bound: number): number => Math.min(Math.max(bound < 0 ? bound + size : bound, low), high);
  const first = start === undefined ? (step > 0 ? low : high) : clip(start);
  const last = end === undefined ? (step > 0 ? high : low) : clip(end);
  const out = sliced(x, at, first, Math.max(0, Math.ceil((last - first) / step)), step);
  return viewed(
    "Slice",
    out,
    x,
    amongZeros(x.shape, (whole) => slice(whole, at, start, end, step)),
  );
}

export function narrow(x: Tensor, dim: number, start: number, length: number): Tensor {
  const first = start < 0 ? start + x.size(dim) : start;
  if (first + length > x.size(dim)) throw new TensorError(`narrow reaches past a dimension of size ${x.size(dim)}`);
  return slice(x, dim, first, first + length);
}

export function split(x: Tensor, sizes: number | Shape, dim = 0): Tensor[] {
  const at = indexableDim(x, dim);
  const total = x.shape[at];
  const lengths =
    typeof sizes === "number"
      ? range(Math.ceil(total / (sizes || 1)) || 1).map((part) => Math.min(sizes, total - part * sizes))
      : sizes;
  if (lengths.reduce((a, b) => a + b, 0) !== total) {
    throw new TensorError(
      `split_with_sizes expects split_sizes to sum exactly to ${total} (input tensor's size at dimension ${dim}), ` +
        `but got split_sizes=${showShape(lengths)}`,
    );
  }
  let start = 0;
  const parts = lengths.map((length) => sliced(x, at, (start += length) - length, length));
  return recordMany("Split", parts, [x], [], (_grad, _saved, _needs, grads) => [
    cat(
      parts.map((part, index) => grads[index] ?? zeros(part.shape, part.dtype, part.device)),
      at,
    ),
  ]);
}

export function chunk(x: Tensor, chunks: number, dim = 0): Tensor[] {
  if (chunks <= 0) throw new TensorError("chunk needs a positive count");
  return split(x, Math.ceil(x.size(dim) / chunks), dim);
}

/** Splits into a number of nearly equal parts, or at the given positions. */
export function tensorSplit(x: Tensor, cuts: number | Shape, dim = 0): Tensor[] {
  const size = x.size(dim);
  const bounds =
    typeof cuts === "number"
      ? range(cuts + 1).map((part) => part * Math.floor(size / cuts) + Math.min(part, size % cuts))
      : [0, ...cuts, size];
  return bounds.slice(1).map((end, part) => slice(x, dim, bounds[part], end));
}

export function unbind(x: Tensor, dim = 0): Tensor[] {
  const at = indexableDim(x, dim);
  const parts = range(x.shape[at]).map((index) => selected(x, at, index));
  return recordMany("Unbind", parts, [x], [], (_grad, _saved, _needs, grads) => [
    stack(
      parts.map((part, index) => grads[index] ?? expand(zeros([], part.dtype, part.device), part.shape)),
      at,
    ),
  ]);
}

export function diagonal(x: Tensor, offset = 0, dim1 = 0, dim2 = 1): Tensor {
  const a = wrapDim(dim1, x.rank);
  const b = wrapDim(dim2, x.rank);
  const length = Math.max(0, Math.min(x.shape[a] + Math.min(offset, 0), x.shape[b] - Math.max(offset, 0)));
  const rest = (from: Shape): Shape => from.filter((_, dim) => dim !== a && dim !== b);
  const start = x.offset + (offset >= 0 ? offset * x.strides[b] : -offset * x.strides[a]);
  const out = window(x, [...rest(x.shape), length], [...rest(x.strides), x.strides[a] + x.strides[b]], start);
  return viewed(
    "Diagonal",
    out,
    x,
    amongZeros(x.shape, (whole) => diagonal(whole, offset, a, b)),
  );
}

/** Sliding windows along one dimension. */
export function unfold(x: Tensor, dim: number, size: number, step: number): Tensor {
  const at = wrapDim(dim, x.rank);
  if (x.rank === 0) return expand(x, [size]);
  if (size > x.size(at)) throw new TensorError(`A window of ${size} exceeds a dimension of size ${x.size(at)}`);
  const shape = [...x.shape.with(at, Math.floor((x.shape[at] - size) / step) + 1), size];
  const out = window(x, shape, [...x.strides.with(at, x.strides[at] * step), x.strides[at]]);
  return viewed(
    "Unfold",
    out,
    x,
    amongZeros(x.shape, (whole) => unfold(whole, at, size, step)),
  );
}

export function asStrided(x: Tensor, shape: Shape, strides: Shape, offset = x.offset): Tensor {
  const backward = amongZeros(x.shape, (whole) => asStrided(whole, shape, strides, 0));
  return viewed("AsStrided", window(x, shape, strides, offset), x, backward);
}

function retyped(x: Tensor, dtype: DType, shape: Shape, strides: Shape): Tensor {
  const out = window(x, shape, strides, (x.offset * x.dtype.bytes) / dtype.bytes);
  out.dtype = dtype;
  // The tracked elements are of the old type.
  if (dtype !== x.dtype) x.storage.content = undefined;
  return out;
}

export function viewAsType(x: Tensor, dtype: DType): Tensor {
  const ratio = x.dtype.bytes / dtype.bytes;
  const last = x.rank - 1;
  const shape = x.shape.map((size, dim) => (dim === last ? size * ratio : size));
  const strides = x.strides.map((stride, dim) => (dim === last ? stride : stride * ratio));
  return finish(retyped(x, dtype, shape, strides), [x]);
}

export function viewAsReal(x: Tensor): Tensor {
  const out = retyped(x, toReal(x.dtype), [...x.shape, 2], [...x.strides.map((stride) => 2 * stride), 1]);
  return viewed("ViewAsReal", out, x, (grad) => viewAsComplex(contiguous(grad)));
}

export function viewAsComplex(x: Tensor): Tensor {
  if (x.shape.at(-1) !== 2) throw new TensorError("view_as_complex needs a last dimension of size 2");
  const strides = x.strides.slice(0, -1).map((stride) => Math.ceil(stride / 2));
  return viewed("ViewAsComplex", retyped(x, toComplex(x.dtype), x.shape.slice(0, -1), strides), x, viewAsReal);
}

/** Gives `x` the layout and history of one of its own views, as `unsqueeze_` does. */
export function becomeView(x: Tensor, changed: Tensor): Tensor {
  if (changed.gradFn && x.gradFn) {
    // The engine fits a gradient to the layout of the node's output, which must stay the old one.
    x.gradFn.outputs = x.gradFn.outputs.with(x.outputIndex, alias(x));
    ({ gradFn: x.gradFn, outputIndex: x.outputIndex } = changed);
  }
  ({ shape: x.shape, strides: x.strides, offset: x.offset, numel: x.numel } = changed);
  keep(x);
  return x;
}
