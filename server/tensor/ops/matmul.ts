// Matrix products, with the folding and the copies that a BLAS library needs.
import { autocasting } from "../autocast";
import type { MaybeTensor } from "../autograd/node";
import { record } from "../autograd/record";
import { checkDevices, checkSameType, nativeName, scalarName } from "../checks";
import type { Device } from "../device";
import { complain } from "../rulebook";
import { session } from "../session";
import { broadcastShapes, numelOf, showShape, TensorError, type Shape } from "../shape";
import { empty, emptyLike, keep, scratch, type Tensor } from "../tensor";
import { derive, tabulate } from "../values";
import { contiguous } from "./copy";
import { mul, pointwise } from "./pointwise";
import { expand, relabel, reshape, squeeze, transpose, unsqueeze, view } from "./views";

/** On the first GPU's default stream. */
const WORKSPACE_NAMES = {
  blas: { main: "blas main 0 0", backward: "blas backward 0 0" },
  blasLt: { main: "blasLt main 0 0", backward: "blasLt backward 0 0" },
};

function reserve(library: keyof typeof WORKSPACE_NAMES, bytes: number, device: Device): void {
  const { thread, log } = session;
  // Building a name for each product would take as long as the rest of it.
  const isUsual = device.index === 0 && log.cache.stream === 0;
  const key = isUsual ? WORKSPACE_NAMES[library][thread] : `${library} ${thread} ${device.index} ${log.cache.stream}`;
  if (bytes > 0 && !session.workspaces.has(key)) session.workspaces.set(key, scratch(bytes, device, "workspace"));
}

/** Allocates this thread's BLAS workspaces, if it has none yet. */
export function useBlas(device: Device, fusedBias = false): void {
  if (device.kind !== "gpu") return;
  reserve("blas", session.policy.blasWorkspaceBytes, device);
  if (fusedBias) reserve("blasLt", session.policy.blasLtWorkspaceBytes, device);
}

/** BLAS takes row-major or column-major matrices with any leading dimension. Others are copied first. */
function copyForBlas(x: Tensor): MaybeTensor {
  const { shape, strides, rank } = x;
  const [rows, columns, down, across] = [shape[rank - 2], shape[rank - 1], strides[rank - 2], strides[rank - 1]];
  if ((across === 1 && down >= columns) || (down === 1 && across >= rows) || x.isContiguous()) return undefined;
  return emptyLike(x, x.dtype, "contiguous");
}

/** The most multiplications that are spent on the values of one product. */
const MAX_VALUE_WORK = 1 << 22;

function checkShapes(a: Tensor, b: Tensor, rank: number): void {
  if (a.rank !== rank || b.rank !== rank) {
    const [first, second, kind] = rank === 2 ? ["self", "mat2", "matrix"] : ["batch1", "batch2", "3D tensor"];
    throw new TensorError(`${a.rank === rank ? second : first} must be a ${kind}`);
  }
  if (rank === 2 && a.shape[1] !== b.shape[0])
    throw new TensorError(`mat1 and mat2 shapes cannot be multiplied (${a.shape.join("x")} and ${b.shape.join("x")})`);
  if (rank === 3 && (a.shape[0] !== b.shape[0] || a.shape[2] !== b.shape[1])) {
    const [expected, got] = [a.shape.toSpliced(1, 1), b.shape.slice(0, 2)].map(showShape);
    throw new TensorError(`Expected size for first two dimensions of batch2 tensor to be: ${expected} but got: ${got}`);
  }
}

/** One product kernel, outside the graph, for two matrices or two batches of them. */
function multiply(a: Tensor, b: Tensor, rank: number, fusedBias = false): Tensor {
  checkShapes(a, b, rank);
  const columns = b.shape[rank - 1];
  // Only an empty product may have mixed types, and it takes that of the second factor.
  const dtype = a.numel > 0 && b.numel > 0 ? a.dtype : b.dtype;
  const out = empty(a.shape.with(rank - 1, columns), dtype, a.device.kind === "host" ? b.device : a.device);
  const [right, left] = [copyForBlas(b), copyForBlas(a)];
  if (out.numel > 0) useBlas(out.device, fusedBias);
  keep(right, left);
  return out;
}

function withValues(out: Tensor, a: Tensor, b: Tensor): Tensor {
  if (!a.storage.content || !b.storage.content || out.numel * a.size(-1) > MAX_VALUE_WORK) return out;
  const [rows, inner, columns, count] = [a.size(-2), a.size(-1), b.size(-1), out.numel];
  return derive(out, [a, b], (left, right) =>
    tabulate(count, (index) => {
      const row = Math.floor(index / columns);
      const start = Math.floor(row / rows) * inner * columns + (index % columns);
      let total = 0;
      for (let step = 0; step < inner; step++) total += left[row * inner + step] * right[start + step * columns];
      return total;
    }),
  );
}

function flipped(x: Tensor): Tensor {
  return transpose(x, -2, -1);
}

/** The product of `left` and `right`, laid out column-major if the matrix that it is the gradient of is. */
function gradientFor(matrix: Tensor, left: Tensor, right: Tensor, leftFlipped: boolean): Tensor {
  const columnMajor = matrix.strides[0] === 1 && matrix.strides[1] === matrix.shape[0];
  if (columnMajor) return flipped(leftFlipped ? mm(flipped(right), left) : mm(right, flipped(left)));
  return leftFlipped ? mm(flipped(left), right) : mm(left, flipped(right));
}

/** Each factor is needed only for the other's gradient. */
function factors(a: Tensor, b: Tensor): MaybeTensor[] {
  return [b.requiresGrad ? a : undefined, a.requiresGrad ? b : undefined];
}

export const mm = autocasting("mm", (a: Tensor, b: Tensor): Tensor => {
  if (checkDevices("mm", { self: a, mat2: b }) && a.dtype !== b.dtype)
    complain(
      `expected mat1 and mat2 to have the same dtype, but got: ${nativeName(a.dtype)} != ${nativeName(b.dtype)}`,
    );
  return record("Mm", withValues(multiply(a, b, 2), a, b), [a, b], factors(a, b), (grad, [left, right], needs) => {
    const forRight = needs[1] ? gradientFor(b, left, grad, true) : undefined;
    return [needs[0] ? gradientFor(a, grad, right, false) : undefined, forRight];
  });
});

export const addmm = autocasting("addmm", (bias: Tensor, a: Tensor, b: Tensor): Tensor => {
  if (checkDevices("addmm", { self: bias, mat1: a, mat2: b }) && a.dtype !== b.dtype)
    complain(`mat1 and mat2 must have the same dtype, but got ${scalarName(a.dtype)} and ${scalarName(b.dtype)}`);
  const fusedBias = bias.rank === 1 && bias.numel === b.shape[1] && b.shape[0] > 1 && b.shape[1] > 1;
  return record("Addmm", multiply(a, b, 2, fusedBias), [bias, a, b], factors(a, b), (grad, [left, right], needs) => [
    grad,
    needs[1] ? gradientFor(a, grad, right, false) : undefined,
    needs[2] ? gradientFor(b, left, grad, true) : undefined,
  ]);
});

export const bmm = autocasting("bmm", (a: Tensor, b: Tensor): Tensor => {
  if (checkDevices("bmm", { self: a, mat2: b }) && a.numel > 0 && b.numel > 0) checkSameType(a, b);
  return record("Bmm", withValues(multiply(a, b, 3), a, b), [a, b], factors(a, b), (grad, [left, right], needs) => {
    const forRight = needs[1] ? bmm(flipped(left), grad) : undefined;
    return [needs[0] ? bmm(grad, flipped(right)) : undefined, forRight];
  });
});

export const baddbmm = autocasting("baddbmm", (bias: Tensor, a: Tensor, b: Tensor, alpha: number = 1): Tensor => {
  if (checkDevices("baddbmm", { self: bias, batch1: a, batch2: b })) checkSameType(a, b);
  const scale = (product: Tensor): Tensor => (alpha === 1 ? product : mul(product, alpha));
  return record("Baddbmm", multiply(a, b, 3), [bias, a, b], factors(a, b), (grad, [left, right], needs) => [
    grad,
    needs[1] ? scale(bmm(grad, flipped(right))) : undefined,
    needs[2] ? scale(bmm(flipped(left), grad)) : undefined,
  ]);
});

/** A view of a trainable tensor counts, even one made with gradients off. */
function isTrainable(x: Tensor): boolean {
  return x.requiresGrad || x.base?.requiresGrad === true;
}

/** Whether a batch times one matrix is done as one large product. A trainable matrix is worth a copy of the batch. */
function shouldFold(batch: Tensor, matrix: Tensor, matrixFirst: boolean): boolean {
  if (isTrainable(matrix)) return true;
  if (matrixFirst && matrix.rank === 2) return false;
  const { shape, strides } = matrixFirst ? flipped(batch) : batch;
  return shape.slice(0, -2).every((_, dim) => strides[dim] === strides[dim + 1] * shape[dim + 1]);
}

function foldedProduct(batch: Tensor, matrix: Tensor): Tensor {
  const lead = batch.shape.slice(0, -1);
  const rows = reshape(batch, [numelOf(lead), batch.size(-1)]);
  if (matrix.rank === 1) return relabel(mm(rows, unsqueeze(matrix, 1)), lead);
  return relabel(mm(rows, matrix), [...lead, matrix.shape[1]]);
}

function batchedProduct(a: Tensor, b: Tensor): Tensor {
  if (a.rank === 3 && b.rank === 3 && a.shape[0] !== b.shape[0]) {
    if (a.shape[0] === 1 && isTrainable(a)) return matmul(squeeze(a, 0), b);
    if (b.shape[0] === 1 && isTrainable(b)) return matmul(a, squeeze(b, 0));
  }
  const batch = broadcastShapes(a.shape.slice(0, -2), b.shape.slice(0, -2));
  const asBatch = (x: Tensor, matrix: Shape): Tensor =>
    reshape(expand(x, [...batch, ...matrix]), [numelOf(batch), ...matrix]);
  const left = asBatch(a, a.rank === 1 ? [1, a.shape[0]] : a.shape.slice(-2));
  const right = b.rank === 1 ? asBatch(unsqueeze(b, 1), [b.shape[0], 1]) : asBatch(b, b.shape.slice(-2));
  return relabel(bmm(left, right), [...batch, ...a.shape.slice(-2, -1), ...(b.rank > 1 ? b.shape.slice(-1) : [])]);
}

export const matmul = autocasting("matmul", (a: Tensor, b: Tensor): Tensor => {
  if (a.rank === 0 || b.rank === 0)
    throw new TensorError(`both arguments to matmul need to be at least 1D, but they are ${a.rank}D and ${b.rank}D`);
  let out: Tensor;
  if (a.rank === 2 && b.rank === 2) out = mm(a, b);
  else if (a.rank === 1 && b.rank <= 2) out = relabel(foldedProduct(unsqueeze(a, 0), b), b.shape.slice(1));
  else if (b.rank <= 2 && (a.rank === 2 || shouldFold(a, b, false))) out = foldedProduct(a, b);
  else if (a.rank <= 2 && shouldFold(b, a, true)) {
    out = a.rank === 1 ? foldedProduct(flipped(b), a) : contiguous(flipped(foldedProduct(flipped(b), flipped(a))));
  } else out = batchedProduct(a, b);
  keep(a, b);
  return out;
});

/** `weight` is [out, in]. */
export const linear = autocasting("linear", (x: Tensor, weight: Tensor, bias?: Tensor): Tensor => {
  const matrix = weight.rank === 2 ? flipped(weight) : weight;
  if (!bias) return matmul(x, matrix);
  if (x.rank === 2) return addmm(bias, x, matrix);
  if (!x.isContiguous() || matrix.rank !== 2) return pointwise("add", [matmul(x, matrix), bias], true);
  const lead = x.shape.slice(0, -1);
  return view(addmm(bias, view(x, [numelOf(lead), x.size(-1)]), matrix), [...lead, matrix.shape[1]]);
});
