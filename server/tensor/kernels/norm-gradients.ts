// Second derivatives of the normalisations, which gradient penalties need.
import type { MaybeTensor } from "../autograd/node";
import { recordMany } from "../autograd/record";
import { keep, type Tensor } from "../tensor";
import { alike, gradientFor } from "./support";

/** The most input-sized intermediates that each formula has alive at once, besides its results. A weight adds one. */
const INTERMEDIATES = { BatchNorm: 5, LayerNorm: 5, GroupNorm: 0 };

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
    const intermediates = alike(INTERMEDIATES[name] + (weight ? 1 : 0), saved[1]);
    const results = operands.map((operand, index) => gradientFor(needs[index], operand));
    keep(...intermediates, ...results);
    return results;
  });
}
