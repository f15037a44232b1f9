// The bilinear layer, which the framework computes one output feature at a time.
import { autocasting } from "../autocast";
import { record } from "../autograd/record";
import { useBlas } from "../ops/matmul";
import { add } from "../ops/pointwise";
import type { Tensor } from "../tensor";
import { fresh, gradientFor } from "./support";

export const bilinear = autocasting(
  "bilinear",
  (first: Tensor, second: Tensor, weight: Tensor, bias?: Tensor): Tensor => {
    const [features, firstWidth, secondWidth] = weight.shape;
    const rows = first.numel / firstWidth;
    const out = fresh(first, first.shape.with(-1, features));
    useBlas(first.device);
    fresh(first, [rows, secondWidth]);
    const operands = [first, weight, second];
    record("Trilinear", out, operands, operands, (grad, _saved, needs) => {
      useBlas(grad.device);
      return operands.map((operand, index) => {
        const gradient = gradientFor(needs[index], operand);
        // The first input's gradient goes through one whole weight matrix for each row.
        if (gradient) fresh(grad, index === 0 ? [rows, firstWidth, secondWidth] : [rows, firstWidth]);
        return gradient;
      });
    });
    return bias ? add(out, bias) : out;
  },
);
