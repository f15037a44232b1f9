// The fused attention kernels. None keeps the score matrix: each saves its inputs, its output and one number per query.
import type { Backward } from "../autograd/node";
import { needsGrad, record } from "../autograd/record";
import { float32, int64 } from "../dtype";
import { constantPad } from "../ops/join";
import { expand, narrow } from "../ops/views";
import { isDenseInOrder, iterationOrder, numelOf, stridesInOrder, type Shape } from "../shape";
import { alias, empty, emptyLike, keep, scratch, type Tensor } from "../tensor";
import type { AttentionProblem } from "./attention-backend";
import { fresh, roundUp } from "./support";

/** The layout of `[batch, heads, length, size]` in which each token's heads are side by side. */
const TOKEN_MAJOR = [3, 1, 2, 0];

function tokenMajor(like: Tensor, shape: Shape = like.shape): Tensor {
  return empty(shape, like.dtype, like.device, stridesInOrder(shape, TOKEN_MAJOR));
}

function asTokenMajor(x: Tensor): Tensor {
  return isDenseInOrder(x.shape, x.strides, TOKEN_MAJOR) ? x : tokenMajor(x);
}

function outputShape({ query, value }: AttentionProblem): Shape {
  return query.shape.with(3, value.shape[3]);
}

function outputLikeQuery(problem: AttentionProblem): Tensor {
  const { query } = problem;
  const shape = outputShape(problem);
  return empty(shape, query.dtype, query.device, stridesInOrder(shape, iterationOrder(query.shape, [query.strides])));
}

function randomState(like: Tensor): Tensor[] {
  return like.onGpu ? [fresh(like, [], int64), fresh(like, [], int64)] : [];
}

function finishAttention(
  name: string,
  problem: AttentionProblem,
  out: Tensor,
  held: (Tensor | undefined)[],
  backward: Backward,
): Tensor {
  const inputs = [problem.query, problem.key, problem.value, problem.mask];
  return record(name, out, inputs, [...inputs, out, ...held], backward);
}

export function cudnnAttention(problem: AttentionProblem): Tensor {
  const { query, key, value } = problem;
  const state = randomState(query);
  const out = outputLikeQuery(problem);
  const rows = query.shape.slice(0, 3);
  const logSumExp = needsGrad(query, key, value) ? fresh(query, rows, float32) : undefined;
  return finishAttention("CudnnAttention", problem, out, [logSumExp, ...state], (grad) => {
    const gradients = [query, key, value].map((x) => emptyLike(x));
    const upstream = grad.stride(-1) === 1 ? grad : emptyLike(out);
    const groups = query.shape[1] / key.shape[1];
    const ungrouped = groups > 1 ? groups * (key.bytes + value.bytes) : 0;
    scratch((query.numel + numelOf(rows)) * float32.bytes + ungrouped + 256, query.device);
    keep(upstream, ...gradients);
    return gradients;
  });
}

function flashKernel(problem: AttentionProblem): Tensor {
  const { query, key, value } = problem;
  const [batch, heads, length, size] = query.shape;
  const out = outputLikeQuery(problem);
  const held = [fresh(query, [batch, heads, length], float32), ...randomState(query)];
  return finishAttention("FlashAttention", problem, out, held, (grad, [, , , , savedOut]) => {
    if (!query.onGpu) return [query, key, value].map((x) => tokenMajor(x));
    const locals = [asTokenMajor(grad), asTokenMajor(savedOut)];
    const gradients = [query, key, value].map((x) => emptyLike(x));
    const rows = [batch, heads, roundUp(length, 128)];
    locals.push(fresh(query, rows, float32), fresh(query, [...rows, roundUp(size, size <= 128 ? 32 : 64)], float32));
    if (key.shape[1] !== heads) locals.push(...[key, value].map((x) => fresh(x, x.shape.with(1, heads))));
    keep(...locals, ...gradients);
    return gradients;
  });
}

export function flashAttention(problem: AttentionProblem): Tensor {
  const size = problem.query.shape[3];
  if (size % 8 === 0 || !problem.query.onGpu) return flashKernel(problem);
  const given = [problem.query, problem.key, problem.value];
  const [query, key, value] = given.map((x) => constantPad(x, [0, roundUp(size, 8) - size]));
  return narrow(flashKernel({ ...problem, query, key, value }), 3, 0, size);
}

/** The float32 accumulators of the backward kernel, in whole tiles. */
function efficientWorkspaceBytes({ query, key, value }: AttentionProblem): number {
  const [batch, heads, length, size] = query.shape;
  const half = query.dtype.bytes === 2;
  const widest = Math.max(size, value.shape[3]);
  const rows = widest <= 64 ? 64 : 128;
  const columns = half && widest > 96 && widest <= 128 ? 128 : 64;
  const tiles = Math.ceil(length / rows) * Math.ceil(size / columns);
  const accumulatesKeys = half && widest > 128;
  const ofKeys = accumulatesKeys
    ? roundUp(key.shape[2], columns) * (roundUp(size, rows) + roundUp(value.shape[3], rows))
    : 0;
  return batch * heads * (tiles * (rows * columns + 4) + ofKeys) * float32.bytes;
}

/** The kernel reads a mask's rows eight elements at a time. */
function alignedMask(mask: Tensor): Tensor {
  if (mask.strides.slice(0, -1).every((stride) => stride % 8 === 0)) return mask;
  const keys = mask.size(-1);
  return narrow(constantPad(mask, [0, 8 - (keys % 8)]), -1, 0, keys);
}

export function efficientAttention(given: AttentionProblem): Tensor {
  const { query, key, value } = given;
  const [batch, heads, length] = query.shape;
  const scores = [batch, heads, length, key.shape[2]];
  const problem = { ...given, mask: given.mask && expand(alignedMask(given.mask), scores) };
  const out = tokenMajor(query, outputShape(problem));
  const training = needsGrad(query, key, value, problem.mask);
  const logSumExp = training ? fresh(query, [batch, heads, roundUp(length, 32)], float32) : undefined;
  if (query.dtype.bytes === 2 && value.shape[3] > 128) fresh(out, out.shape, float32);
  return finishAttention("EfficientAttention", problem, out, [logSumExp], (grad, _saved, needs) => {
    const upstream = asTokenMajor(grad);
    const gradients = [query, key, value].map((x) => tokenMajor(x));
    if (needs[3]) {
      const padded = fresh(query, scores.with(3, roundUp(scores[3], 16)));
      gradients.push(alias(padded, scores));
    }
    // In float32, each row's dot product of output and gradient is computed outside the kernel.
    const products = query.dtype === float32 ? [emptyLike(out), fresh(query, scores.slice(0, 3))] : [];
    const rowSums = fresh(query, scores.slice(0, 3), float32);
    keep(...products);
    scratch(efficientWorkspaceBytes(problem), query.device);
    keep(upstream, rowSums, ...gradients);
    return gradients;
  });
}
