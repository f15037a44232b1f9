// torch's elementwise operators. Each is a function, a method, and a method that works in place.
import { asString, Native, PyList, PySequence, toArray, Unknown, type Value } from "../../../python";
import { emptyLike, type Tensor } from "../../../tensor";
import { checkFits } from "../../../tensor/checks";
import { type Operand, scalarValue } from "../../../tensor/operand";
import { pointwiseTable } from "../../../tensor/ops/derivatives";
import { clamp, fill, maskedFill, mul, pointwise } from "../../../tensor/ops/pointwise";
import { asSample, asUniformDraw } from "../../../tensor/values";
import { asOperand, asScalar, asTensor, invert, isMissing, type Operator, optionalOperand, unwrap } from "../../bridge";
import { torchOperators } from "./dialect";

const JUST_BELOW_ONE = 1 - 2 ** -20;

const table: Record<string, Operator> = {};

/** `names` are separated by "|". `parameters` follow the input. */
function define(
  names: string,
  parameters: string,
  apply: (inPlace: boolean, input: Value, ...rest: Value[]) => Tensor,
): void {
  const list = parameters ? `(input, ${parameters})` : "(input)";
  table[names + list] = (input, ...rest) => apply(false, input, ...rest);
  table[names.replaceAll("|", "_|") + "_" + list] = (input, ...rest) => apply(true, input, ...rest);
}

const UNARY = `abs|absolute neg|negative sign sgn floor ceil trunc|fix frac exp exp2 expm1 log log2 log10 log1p sqrt rsqrt
  reciprocal sin cos tan asin|arcsin acos|arccos atan|arctan sinh cosh tanh asinh|arcsinh acosh|arccosh atanh|arctanh
  deg2rad rad2deg erf erfc erfinv lgamma digamma i0 sinc sigmoid relu selu angle isnan isinf isposinf isneginf isfinite
  signbit logical_not`;
const BINARY = `mul|multiply floor_divide remainder fmod maximum|fmax minimum|fmin atan2|arctan2 hypot logaddexp xlogy
  logaddexp2 nextafter igamma igammac gcd lcm copysign heaviside eq ne|not_equal lt|less le|less_equal gt|greater ge|greater_equal logical_and logical_or logical_xor
  bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift`;

for (const names of UNARY.split(/\s+/)) {
  const [name] = names.split("|");
  define(names, "", (inPlace, input) => pointwise(name, [asTensor(input)], inPlace));
}

function pair(input: Value, other: Value): Operand[] {
  if (other instanceof Unknown && !unwrap(input)) return [asTensor(other)];
  return [unwrap(other) ? asOperand(input) : asTensor(input), asOperand(other)];
}

for (const names of BINARY.split(/\s+/)) {
  const [name] = names.split("|");
  define(names, "other", (inPlace, input, other) => pointwise(name, pair(input, other), inPlace));
}

for (const [names, sign] of [
  ["add", 1],
  ["sub|subtract", -1],
] as const) {
  define(names, "other, alpha?", (inPlace, input, other, alpha) => {
    // Older optimizers give the scale first: `add_(0.1, tensor)`.
    if (unwrap(alpha) && !unwrap(other)) [other, alpha] = [alpha, other];
    if (alpha === undefined) return pointwise(sign > 0 ? "add" : "sub", pair(input, other), inPlace);
    const scale = scalarValue(asScalar(alpha));
    return pointwise(
      "add_scaled",
      [...pair(input, other), scale === undefined ? asScalar(alpha) : sign * scale],
      inPlace,
    );
  });
}

define("div|divide|true_divide", "other, rounding_mode?", (inPlace, input, other, mode) =>
  pointwise(isMissing(mode) ? "div" : mode === "floor" ? "div_floor" : "trunc_divide", pair(input, other), inPlace),
);
define("pow", "exponent", (inPlace, input, exponent) => pointwise("pow", pair(input, exponent), inPlace));
define("square", "", (inPlace, input) => pointwise("pow", [asTensor(input), 2], inPlace));
define("bitwise_not", "", (inPlace, input) => invert(asTensor(input), inPlace));
define("round", "decimals?", (inPlace, input, decimals) =>
  pointwise("round", [asTensor(input), asOperand(decimals ?? 0)], inPlace),
);
define("mvlgamma", "p", (inPlace, input) => pointwise("mvlgamma", [asTensor(input)], inPlace));
define("logit", "eps?", (inPlace, input) => pointwise("logit", [asTensor(input)], inPlace));
define("nan_to_num", "nan?, posinf?, neginf?", (inPlace, input) => pointwise("nan_to_num", [asTensor(input)], inPlace));
define("clamp|clip", "min?, max?", (inPlace, input, min, max) =>
  clamp(asTensor(input), optionalOperand(min), optionalOperand(max), inPlace),
);
define("clamp_min", "min", (inPlace, input, min) => clamp(asTensor(input), asOperand(min), undefined, inPlace));
define("clamp_max", "max", (inPlace, input, max) => clamp(asTensor(input), undefined, asOperand(max), inPlace));
define("lerp", "end, weight", (inPlace, input, end, weight) =>
  pointwise("lerp", [asTensor(input), asTensor(end), asOperand(weight)], inPlace),
);
for (const name of ["addcmul", "addcdiv"]) {
  define(name, "tensor1, tensor2, value?", (inPlace, input, first, second, value) => {
    if (unwrap(value) && !unwrap(first)) [value, first, second] = [first, second, value];
    return pointwise(name, [asTensor(input), asTensor(first), asTensor(second), asScalar(value ?? 1)], inPlace);
  });
}
define("masked_fill", "mask, value", (inPlace, input, mask, value) =>
  maskedFill(asTensor(input), asTensor(mask), asOperand(value), inPlace),
);
define("bernoulli|poisson", "p?", (inPlace, input) =>
  inPlace ? fill(asTensor(input)) : emptyLike(asTensor(input), undefined, "contiguous"),
);

export const pointwiseOperators = torchOperators({
  ...table,
  "fill_(input, value)": (input, value) => {
    if (asTensor(input).numel > 1) checkFits(asOperand(value), asTensor(input).dtype);
    return fill(asTensor(input), asOperand(value));
  },
  "zero_(input)": (input) => fill(asTensor(input), 0),
  "uniform_(input, from|a?, to|b?)": (input, low, high) => {
    const x = asTensor(input);
    // A single draw usually picks from a list, whose last entry is then the guess.
    const top = x.numel === 1 ? scalarValue(asScalar(high ?? 1)) : undefined;
    if (top === 1 && scalarValue(asScalar(low ?? 0)) === 0) return asUniformDraw(fill(x));
    return top === undefined || top <= 0 ? fill(x) : asSample(fill(x, top * JUST_BELOW_ONE));
  },
  "normal_|random_|exponential_|geometric_|cauchy_|log_normal_(input, *range, **options)": (input) =>
    fill(asTensor(input)),
  "isclose(input, other, rtol?, atol?, equal_nan?)": (input, other, relative, absolute) =>
    pointwise("isclose", [...pair(input, other), optionalOperand(relative) ?? 1e-5, optionalOperand(absolute) ?? 1e-8]),
  "complex(real, imag)": (real, imaginary) => pointwise("complex", pair(real, imaginary)),
  "polar(abs, angle)": (length, angle) => pointwise("polar", pair(length, angle)),
  // The function takes the order first, and the method takes it last.
  "polygamma(n, input)": (first, second) => pointwise("polygamma", [unwrap(first) ?? asTensor(second)]),
  "_is_pointwise(name)": (name) => pointwiseTable().has(asString(name)),
  "_pointwise(name, *operands)": (name, operands) => pointwise(asString(name), toArray(operands).map(asOperand)),
  // A number is divided by a tensor in two steps, and the backward pass saves the reciprocal.
  "__rtruediv__|__rdiv__(input, other)": (input, other) =>
    mul(pointwise("reciprocal", [asTensor(input)]), asOperand(other)),
});

/** `torch._foreach_add` from `torch.add`: list arguments are walked together, and others are repeated. */
export function foreach(operator: Native): Native {
  return new Native(`_foreach_${operator.name}`, (args, kwargs) => {
    const lists = args.map((argument, index) =>
      index === 0 || argument instanceof PySequence ? toArray(argument) : undefined,
    );
    const row = (index: number): Value[] => args.map((argument, at) => lists[at]?.[index] ?? argument);
    return new PyList((lists[0] ?? []).map((_, index) => operator.invoke(row(index), kwargs)));
  });
}
