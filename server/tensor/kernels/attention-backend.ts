// Which kernel computes scaled dot-product attention, by the framework's own order and conditions.
import type { MaybeTensor } from "../autograd/node";
import { requiresGrad } from "../autograd/record";
import { bfloat16, float16, float32 } from "../dtype";
import { session } from "../session";
import type { Tensor } from "../tensor";

export type AttentionBackend = "cudnn" | "flash" | "efficient" | "math";

export interface AttentionOptions {
  dropout: number;
  causal: boolean;
  /** Whether keys and values may have fewer heads than queries. */
  groupedQuery: boolean;
}

export interface AttentionProblem extends AttentionOptions {
  query: Tensor;
  key: Tensor;
  value: Tensor;
  mask: MaybeTensor;
}

function suitsFusedKernels({ query, key, value, mask, groupedQuery }: AttentionProblem): boolean {
  const regular = (x: Tensor): boolean =>
    x.rank === 4 && x.numel > 0 && x.shape[0] === query.shape[0] && (x.strides[3] === 1 || x.shape[3] === 1);
  if (![query, key, value].every(regular) || (mask && mask.stride(-1) !== 1)) return false;
  return key.shape[1] === value.shape[1] && (groupedQuery || key.shape[1] === query.shape[1]);
}

function isHalf(x: Tensor): boolean {
  return x.dtype === float16 || x.dtype === bfloat16;
}

const SUITS: Record<AttentionBackend, (problem: AttentionProblem) => boolean> = {
  cudnn({ query, key, value, mask }) {
    const { capability } = session.gpu;
    const widest = Math.floor(capability) === 9 ? 256 : 128;
    const headsFit = [query, value].every((x) => x.shape[3] % 8 === 0 && x.shape[3] <= widest);
    return capability >= 8 && isHalf(query) && headsFit && key.shape[2] > 1 && !(mask && requiresGrad(mask));
  },
  flash({ query, key, value, mask, causal }) {
    const headsFit = query.shape[3] === value.shape[3] && query.shape[3] <= 256;
    const square = !causal || query.shape[2] === key.shape[2];
    return session.gpu.capability >= 8 && isHalf(query) && !mask && headsFit && square;
  },
  efficient({ query, key, value }) {
    const ampere = session.gpu.capability >= 8;
    const supported = query.dtype === float32 || query.dtype === float16 || (query.dtype === bfloat16 && ampere);
    const alignment = ampere || isHalf(query) ? 16 / query.dtype.bytes : 1;
    return supported && key.shape[1] === query.shape[1] && [query, value].every((x) => x.shape[3] % alignment === 0);
  },
  math: () => true,
};

export function chooseAttentionBackend(problem: AttentionProblem): AttentionBackend {
  if (!suitsFusedKernels(problem)) return "math";
  const enabled = (backend: AttentionBackend): boolean => session.flags.get(`sdp.${backend}`) !== false;
  if (!problem.query.onGpu) {
    const fused = problem.dropout === 0 && problem.query.shape[3] === problem.value.shape[3];
    return fused && enabled("flash") && !(problem.mask && requiresGrad(problem.mask)) ? "flash" : "math";
  }
  const prefersCudnn = [9, 10].includes(Math.floor(session.gpu.capability));
  const order: AttentionBackend[] = prefersCudnn
    ? ["cudnn", "flash", "efficient"]
    : ["flash", "efficient", "math", "cudnn"];
  return order.find((backend) => enabled(backend) && SUITS[backend](problem)) ?? "math";
}
