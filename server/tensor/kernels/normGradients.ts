// Second derivatives of the normalisations, which gradient penalties need.
import type { MaybeTensor } from "../autograd/node";
import { recordMany } from "../autograd/record";
import { emptyLike, keep, type Tensor } from "../tensor";
import { gradientFor } from "./support";

/** The most input-sized intermediates that each formula has alive at once, besides its results. */
const INTERMEDIATES = { BatchNorm: 7, LayerNorm: 7, GroupNorm: 7 };

/** Records a normalisation's gradients in the graph, when the backward pass is itself differentiated. */
export function differentiableNormGradients(
  name: keyof typeof INTERMEDIATES,
  gradients: MaybeTensor[],
  grad: Tensor,
  x: Tensor,
  weight: MaybeTensor,
): MaybeTensor[] {
  const operands = [grad, x, weight];
  return recordMany(`${name}Backward`, gradients, operands, operands, (_grad, saved, needs) => {
    const intermediates = Array.from({ length: INTERMEDIATES[name] }, () => emptyLike(saved[1]));
    const results = operands.map((operand, index) => gradientFor(needs[index], operand));
    keep(...intermediates, ...results);
    return results;
  });
}
