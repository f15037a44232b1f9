// Scaled dot-product attention: the choice of kernel, and the unfused computation that the others fall back to.
import { autocasting } from "../autocast";
import type { MaybeTensor } from "../autograd/node";
import { areApart, deviceName, nativeName } from "../checks";
import { bool, type DType } from "../dtype";
import { cast } from "../ops/copy";
import { repeatInterleave } from "../ops/join";
import { matmul } from "../ops/matmul";
import { mul, pointwise } from "../ops/pointwise";
import { transpose } from "../ops/views";
import { complain } from "../rulebook";
import { broadcastShapes, showShape } from "../shape";
import { emptyLike, keep, type Tensor } from "../tensor";
import { dropout, softmax } from "./activations";
import {
  chooseAttentionBackend,
  mathAttentionType,
  type AttentionOptions,
  type AttentionProblem,
} from "./attention-backend";
import { cudnnAttention, efficientAttention, flashAttention } from "./fused-attention";
import { check, fresh } from "./support";

/** Every kernel adds its mask to the scores, so a boolean one is converted first. */
function additiveMask(mask: Tensor, dtype: DType): Tensor {
  if (mask.dtype !== bool) return mask;
  const converted = emptyLike(mask, dtype);
  keep(mask);
  return converted;
}

function causalMask(query: Tensor, key: Tensor): Tensor {
  const ones = fresh(query, [query.size(-2), key.size(-2)], bool);
  const lower = emptyLike(ones);
  keep(ones);
  return additiveMask(lower, query.dtype);
}

function mathAttention(problem: AttentionProblem): Tensor {
  const { dtype } = problem.query;
  const [query, key, value] = [problem.query, problem.key, problem.value].map((x) => cast(x, mathAttentionType(dtype)));
  const scaledQuery = mul(query, 1);
  const mask = problem.causal ? causalMask(query, key) : problem.mask;
  const groups = problem.groupedQuery ? query.size(-3) / key.size(-3) : 1;
  const [keys, values] = [key, value].map((x) => (groups > 1 ? repeatInterleave(x, groups, -3) : x));
  const scores = matmul(scaledQuery, mul(transpose(keys, -2, -1), 1));
  if (mask) pointwise("add", [scores, mask], true);
  let weights = softmax(scores, -1);
  // It looks for rows that are masked throughout.
  emptyLike(scores, bool);
  keep(scores);
  if (problem.dropout > 0) weights = dropout(weights, problem.dropout);
  const returnedWeights = cast(weights, dtype);
  const out = cast(matmul(weights, values), dtype);
  keep(query, key, value, scaledQuery, mask, keys, values, weights, returnedWeights);
  return out;
}

function checkOperands(query: Tensor, key: Tensor, value: Tensor): void {
  const differ = (what: string, [first, second, third]: string[]): void =>
    complain(
      `Expected query, key, and value to have the same ${what === "dtype" ? what : "device type"}, but got ` +
        `query.${what}: ${first} key.${what}: ${second} and value.${what}: ${third} instead`,
    );
  const operands = [query, key, value];
  if (key.dtype !== query.dtype || value.dtype !== query.dtype)
    differ(
      "dtype",
      operands.map((x) => nativeName(x.dtype)),
    );
  else if (areApart(query, key) || areApart(query, value)) differ("device", operands.map(deviceName));
}

const KERNELS = { cudnn: cudnnAttention, flash: flashAttention, efficient: efficientAttention, math: mathAttention };

export const attention = autocasting(
  "scaled_dot_product_attention",
  (query: Tensor, key: Tensor, value: Tensor, mask: MaybeTensor, options: AttentionOptions): Tensor => {
    checkOperands(query, key, value);
    check(
      query.size(-1) === key.size(-1) && key.size(-2) === value.size(-2),
      () => `Attention cannot combine ${[query, key, value].map((x) => showShape(x.shape)).join(", ")}`,
    );
    if (mask) broadcastShapes([...query.shape.slice(0, -1), key.size(-2)], mask.shape);
    const backend = chooseAttentionBackend({ query, key, value, mask, ...options });
    const added = mask && additiveMask(mask, query.dtype);
    const out = KERNELS[backend]({ query, key, value, mask: added, ...options });
    keep(query, key, value, mask, added);
    return out;
  },
);
