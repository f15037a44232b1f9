// Paddle's reductions and matrix products.
import { asString, isTruthy, PySequence, type PyTuple, type Value } from "../../../python";
import { broadcastShapes, type MaybeTensor, numelOf, type Tensor } from "../../../tensor";
import { fresh } from "../../../tensor/kernels/support";
import { einsum } from "../../../tensor/ops/einsum";
import { matmul } from "../../../tensor/ops/matmul";
import * as reduce from "../../../tensor/ops/reduce";
import { flatten, transpose } from "../../../tensor/ops/views";
import {
  asTensor,
  asTensors,
  isMissing,
  type Operator,
  optionalIndex,
  optionalNumber,
  optionalShape,
  optionalTensor,
} from "../../bridge";
import { ANY_STRIDES, kernel, type Kernel } from "../kernel";
import { checkProduct, checkReadAs } from "../rules";
import { dtypeOf } from "../types";
import { astype } from "./elementwise";

type Reduce = (x: Tensor, dims: reduce.Dims, keepdim: boolean) => Tensor;

function reduction(name: string, saves: string, apply: Reduce): (x: Value, axis: Value, keepdim: Value) => Tensor {
  const spec = { name, saves, readsStrided: ANY_STRIDES };
  return (x, axis, keepdim) =>
    kernel(spec, [asTensor(x)], (input) => apply(input, optionalShape(axis), isTruthy(keepdim)));
}

function position(pick: "max" | "min"): Operator {
  return (x, axis, keepdim, dtype) =>
    kernel({ name: `arg_${pick}` }, [asTensor(x)], (input) =>
      astype(reduce.argExtreme(pick, input, optionalIndex(axis), isTruthy(keepdim)), dtypeOf(dtype)),
    );
}

function scan(name: "cumsum" | "cumprod", saves: string): Operator {
  return (x, axis, dtype) =>
    kernel({ name, saves }, [astype(asTensor(x), dtypeOf(dtype))], (input) =>
      reduce.scan(name, isMissing(axis) ? flatten(input) : input, optionalIndex(axis) ?? 0),
    );
}

const flipped = (x: Tensor, flips: boolean): Tensor => (flips && x.rank > 1 ? transpose(x, -2, -1) : x);

/** The gradient of a batch that was broadcast is computed in full, and then summed. */
function broadcastGradients(grad: Tensor, inputs: Tensor[], needs: readonly boolean[]): MaybeTensor[] {
  if (inputs.some((input) => input.rank < 3)) return [];
  const batch = broadcastShapes(inputs[0].shape.slice(0, -2), inputs[1].shape.slice(0, -2));
  return inputs.map((input, index) => {
    const whole = [...batch, ...input.shape.slice(-2)];
    return needs[index] && numelOf(whole) > input.numel ? fresh(grad, whole) : undefined;
  });
}

function isTransposedMatrix({ shape, strides, rank }: Tensor): boolean {
  const isColumnMajor = rank > 1 && strides[rank - 2] === 1 && strides[rank - 1] === shape[rank - 2];
  return isColumnMajor && shape.slice(0, -2).every((_, dim) => strides[dim] === numelOf(shape.slice(dim + 1)));
}

const MATMUL: Kernel = {
  name: "matmul_v2",
  saves: "01",
  readsStrided: isTransposedMatrix,
  backward: broadcastGradients,
};

export function product(x: Tensor, y: Tensor, flipsX = false, flipsY = false): Tensor {
  return kernel(MATMUL, [x, y], (a, b) => {
    const [left, right] = [flipped(a, flipsX), flipped(b, flipsY)];
    checkProduct(left, right);
    return matmul(left, right);
  });
}

/** On the host the bias is added by a second kernel, into a second tensor. */
const LINEAR: Kernel = {
  name: "linear_v2",
  saves: "01",
  readsStrided: isTransposedMatrix,
  forward: (out, [, , bias]) => {
    if (bias && !out.onGpu) fresh(out, out.shape);
    return [];
  },
};

export const numericOperators: Record<string, Operator> = {
  "sum|nansum(x, axis?, dtype?, keepdim?)": (x, axis, dtype, keepdim) => {
    // PyTorch's order of arguments is taken too.
    if (typeof dtype === "boolean") [dtype, keepdim] = [keepdim, dtype];
    return reduction("reduce_sum", "", (...args) => reduce.sum(...args, dtypeOf(dtype)))(x, axis, keepdim);
  },
  "mean|nanmean(x, axis?, keepdim?)": reduction("reduce_mean", "", (x, dims, keepdim) => reduce.mean(x, dims, keepdim)),
  "max|amax(x, axis?, keepdim?)": reduction("reduce_max", "0r", reduce.amax),
  "min|amin(x, axis?, keepdim?)": reduction("reduce_min", "0r", reduce.amin),
  "prod(x, axis?, keepdim?, dtype?, out?)": reduction("reduce_prod", "0r", reduce.prod),
  "logsumexp(x, axis?, keepdim?)": reduction("logsumexp", "0r", reduce.logsumexp),
  "any(x, axis?, keepdim?)": reduction("reduce_any", "", reduce.any),
  "all(x, axis?, keepdim?)": reduction("reduce_all", "", reduce.all),
  "_variance(x, axis, keepdim)": reduction("var", "0", (x, dims, keepdim) => reduce.variance(x, dims, 1, keepdim)),
  "norm(x, p?, axis?, keepdim?, out?, dtype?)": (x, p, axis, keepdim) => {
    const order = typeof p === "string" ? 2 : optionalNumber(p);
    return reduction("pnorm", "0r", (input, dims, keeps) => reduce.norm(input, order, dims, keeps))(x, axis, keepdim);
  },
  "argmax(x, axis?, keepdim?, dtype?)": position("max"),
  "argmin(x, axis?, keepdim?, dtype?)": position("min"),
  "cumsum(x, axis?, dtype?)": scan("cumsum", "0"),
  "cumprod(x, axis?, dtype?)": scan("cumprod", "0r"),
  "matmul|mm|bmm|mv(x, y|mat2|vec, transpose_x?, transpose_y?)": (x, y, flipsX, flipsY) =>
    product(asTensor(x), asTensor(y), isTruthy(flipsX), isTruthy(flipsY)),
  "_linear(x, weight, bias?)": (x, weight, bias) =>
    kernel(LINEAR, [asTensor(x), asTensor(weight), optionalTensor(bias)], (a, b) => {
      checkProduct(a, b);
      checkReadAs(b, a);
      return matmul(a, b);
    }),
  "einsum(equation, *operands)": (equation, operands) => {
    const [first] = (operands as PyTuple).items;
    const backward: Kernel["backward"] = (grad, inputs) => [grad, ...inputs].map((like) => fresh(like, like.shape));
    const inputs = asTensors(first instanceof PySequence ? first : operands);
    return kernel({ name: "einsum", saves: "0123456789", backward }, inputs, (...all) =>
      einsum(asString(equation), all),
    );
  },
};
