// Paddle's elementwise operators and activations.
import { asString, type Value } from "../../../python";
import { type DType, isInexact, promoteTypes, sameShape, Tensor, TensorError } from "../../../tensor";
import { fresh } from "../../../tensor/kernels/support";
import { elementwise, type Operand } from "../../../tensor/operand";
import { to } from "../../../tensor/ops/copy";
import { full } from "../../../tensor/ops/creation";
import { clamp, pointwise } from "../../../tensor/ops/pointwise";
import { asOperand, asScalar, asTensor, asTensors, invert, isMissing, type Operator, unwrap } from "../../bridge";
import { ANY_STRIDES, kernel, type Kernel, underAmp } from "../kernel";
import { checkBinary } from "../rules";
import { dtypeOf } from "../types";

/** `paddle name:primitive`, by what the gradient reads. */
const UNARY: [Pick<Kernel, "saves" | "reusesGradient">, string][] = [
  [{ saves: "r", reusesGradient: true }, "relu relu6 hardsigmoid sigmoid tanh exp expm1 sqrt rsqrt reciprocal"],
  [
    { saves: "0", reusesGradient: true },
    `swish:silu mish hardswish hardtanh leaky_relu celu softplus softsign:gelu log_sigmoid tanhshrink:gelu hardshrink
     softshrink thresholded_relu:gelu log log2 log10 log1p sin cos tan asin acos atan sinh cosh asinh acosh atanh`,
  ],
  [{ saves: "0r", reusesGradient: true }, "silu elu"],
  [{ saves: "r" }, "selu erfinv"],
  [{ saves: "0" }, "gelu abs erf lgamma digamma logit"],
  [{ reusesGradient: true }, "floor ceil round"],
  [{}, "neg sign trunc frac deg2rad rad2deg nan_to_num isnan isinf isfinite logical_not"],
];

/** A gradient that is summed over broadcast dimensions of the same rank is first spelled out, on the host. */
function broadcastScratch(grad: Tensor, [x, y]: Tensor[], needs: readonly boolean[]): Tensor[] {
  const isSpelledOut = !grad.onGpu && needs[0] && needs[1] && grad.rank > 2 && x.rank === y.rank;
  return isSpelledOut && !sameShape(x.shape, y.shape) ? [fresh(grad, grad.shape), fresh(grad, grad.shape)] : [];
}

const ADDITIVE = { reusesGradient: true, backward: broadcastScratch };
const BINARY: Record<string, [primitive: string, Omit<Kernel, "name">]> = {
  add: ["add", ADDITIVE],
  subtract: ["sub", ADDITIVE],
  multiply: ["mul", { saves: "01" }],
  divide: ["div", { saves: "01r" }],
};
for (const name of "pow maximum minimum remainder floor_divide atan2".split(" "))
  BINARY[name] = [name, { saves: "01" }];
const TESTS = `equal:eq not_equal:ne less_than:lt less_equal:le greater_than:gt greater_equal:ge logical_and logical_or
  logical_xor bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift`;
for (const [name, primitive = name] of TESTS.split(/\s+/).map((entry) => entry.split(":")))
  BINARY[name] = [primitive, {}];

function cast(x: Tensor, dtype: DType): Tensor {
  // Mixed precision leaves an explicit cast alone.
  return to(x, { dtype, copy: true, format: "contiguous" });
}

export function astype(x: Tensor, dtype: DType | undefined): Tensor {
  return dtype && dtype !== x.dtype ? cast(x, dtype) : x;
}

const SCALE: Kernel = { name: "scale", readsStrided: ANY_STRIDES };
const POWER: Kernel = { name: "pow", saves: "0", reusesGradient: true, readsStrided: ANY_STRIDES };

export function binary(name: string, left: Operand, right: Operand): Tensor {
  const [primitive, traits] = BINARY[name];
  const spec = { name: `elementwise_${primitive}`, readsStrided: ANY_STRIDES, ...traits };
  const apply = (a: Operand, b: Operand): Tensor => pointwise(primitive, [a, b]);
  if (left instanceof Tensor && right instanceof Tensor) {
    checkBinary(left, right);
    return underAmp(spec.name, [left, right], (a, b) => {
      const common = isInexact(a.dtype) && isInexact(b.dtype) ? promoteTypes(a.dtype, b.dtype) : undefined;
      return kernel(spec, [astype(a, common), astype(b, common)], apply);
    });
  }
  if (left instanceof Tensor) {
    const form = name === "pow" ? POWER : ["add", "sub", "mul", "div"].includes(primitive) ? SCALE : spec;
    return kernel(form, [left], (x) => apply(x, right));
  }
  if (!(right instanceof Tensor)) throw new TensorError("At least one operand must be a tensor", "type");
  if (["add", "sub", "mul"].includes(primitive)) return kernel(SCALE, [right], (x) => apply(left, x));
  // A number on the left of any other operator is spelled out in full.
  return binary(name, full(right.shape, left, right.dtype, right.device), right);
}

function unary(spec: Kernel, primitive: string, x: Tensor): Tensor {
  return kernel(spec, [x], (input) => pointwise(primitive, [input]));
}

export const elementwiseOperators: Record<string, Operator> = {
  "square(x)": (x) => kernel({ ...POWER, name: "square" }, [asTensor(x)], (input) => pointwise("pow", [input, 2])),
  "scale(x, scale?, bias?, bias_after_scale?, act?)": (x, factor, bias) =>
    kernel(SCALE, [asTensor(x)], (input) =>
      pointwise("add", [pointwise("mul", [input, asScalar(factor ?? 1)]), asScalar(bias ?? 0)]),
    ),
  "clip|clamp(x, min?, max?)": (x, ...bounds) => {
    const [low, high] = [bounds[0], bounds[1]].map((bound) => (isMissing(bound) ? undefined : asScalar(bound)));
    const spec = { name: "clip", saves: "0", reusesGradient: true };
    return kernel(spec, [asTensor(x)], (input) => clamp(input, low ?? -Infinity, high));
  },
  "bitwise_not(x, out?)": (x) => kernel({ name: "bitwise_not" }, [asTensor(x)], (input) => invert(input)),
  "cast(x, dtype)": (x, dtype) => cast(asTensor(x), dtypeOf(dtype) ?? asTensor(x).dtype),
  "astype(x, dtype)": (x, dtype) => astype(asTensor(x), dtypeOf(dtype)),
  "_where(condition, x, y)": (condition, x, y) =>
    kernel({ name: "where", saves: "0" }, [condition, x, y].map(asTensor), (...inputs) => pointwise("where", inputs)),
  "masked_fill(x, mask, value)": (x, mask, value) =>
    kernel({ name: "masked_fill", saves: "1", reusesGradient: true }, [asTensor(x), asTensor(mask)], (input, where) =>
      pointwise("masked_fill", [input, where, asScalar(value)]),
    ),
  "add_n(inputs)": (inputs) =>
    kernel({ name: "sum" }, asTensors(inputs), (...terms) => terms.reduce((a, b) => pointwise("add", [a, b]))),
  "_elementwise(name, inputs, saves, reuses_gradient?)": (name, inputs, saves, reuses) =>
    kernel(
      { name: asString(name), saves: asString(saves), reusesGradient: reuses === true },
      asTensors(inputs),
      (...operands) => elementwise(operands, operands[0].dtype),
    ),
};

for (const [traits, entries] of UNARY) {
  for (const [name, primitive = name] of entries.split(/\s+/).map((entry) => entry.split(":"))) {
    const spec = { ...traits, name, readsStrided: name === "gelu" ? undefined : ANY_STRIDES };
    // No activation's parameters change what it allocates.
    elementwiseOperators[`${name}(x, *parameters, **options)`] = (x) => unary(spec, primitive, asTensor(x));
  }
}

function pair(x: Value, y: Value): [Operand, Operand] {
  return [unwrap(y) ? asOperand(x) : asTensor(x), asOperand(y)];
}

const ALSO_CALLED: Record<string, string> = {
  subtract: "|sub",
  multiply: "|mul",
  divide: "|div|true_divide",
  remainder: "|mod|floor_mod",
  maximum: "|fmax",
  minimum: "|fmin",
  equal: "|eq",
  less_than: "|less|lt",
  greater_than: "|greater|gt",
};
for (const name of Object.keys(BINARY)) {
  const options = name.endsWith("_shift") ? ", is_arithmetic?, out?" : name.startsWith("bitwise") ? ", out?" : "";
  elementwiseOperators[`${name}${ALSO_CALLED[name] ?? ""}(x, y${options})`] = (x, y) => binary(name, ...pair(x, y));
}
