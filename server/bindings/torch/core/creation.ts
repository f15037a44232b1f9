// torch's factory functions, and the Tensor methods that make a tensor like their own.
import {
  asIndex,
  asNumber,
  classOf,
  isTruthy,
  PyFloat,
  PyRange,
  PySequence,
  type PyTuple,
  run,
  unbox,
  Unknown,
  type Value,
} from "../../../python";
import {
  alias,
  type Device,
  type DType,
  empty,
  HOST,
  int64,
  preservedStrides,
  session,
  type Shape,
  Storage,
  stridesFor,
  Tensor,
} from "../../../tensor";
import { inBatchesOf } from "../../../tensor/batching";
import { checkFits } from "../../../tensor/checks";
import { type Scalar, scalarType, scalarValue } from "../../../tensor/operand";
import { detach, to } from "../../../tensor/ops/copy";
import { arange, eye, linspace, randint, randperm, triangleIndices } from "../../../tensor/ops/creation";
import { asSample, asUniformDraw, fillValues } from "../../../tensor/values";
import {
  asScalar,
  asShape,
  asTensor,
  type Operator,
  optionalIndex,
  optionalNumber,
  optionalShape,
  tensorFromData,
  unwrap,
} from "../../bridge";
import { isArray } from "../../numpy/arrays";
import { torchOperators } from "./dialect";
import { deviceOf, dtypeOf, formatOf, sizeClass, tensorBase } from "./types";

const OPTIONS = "dtype?, device?, requires_grad?, memory_format?";

/** Calls `make` with the chosen type and device, and applies `requires_grad`. */
function create(
  [dtype, device, requiresGrad]: Value[],
  usualType: DType,
  make: (dtype: DType, device: Device) => Tensor,
  usualDevice = session.defaultDevice,
): Tensor {
  const out = make(dtypeOf(dtype) ?? usualType, deviceOf(device) ?? usualDevice);
  if (requiresGrad) out.requiresGrad = isTruthy(requiresGrad);
  return out;
}

function filled(
  shape: Shape,
  value: Scalar | undefined,
  options: Value[],
  usualType: DType,
  usualDevice?: Device,
): Tensor {
  const format = formatOf(options[3]);
  const make = (dtype: DType, device: Device): Tensor =>
    empty(shape, dtype, device, format && stridesFor(shape, format));
  const out = create(options, usualType, make, usualDevice);
  if (out.numel > 1) checkFits(value, out.dtype);
  return value === undefined ? out : fillValues(out, scalarValue(value));
}

function filledAs(like: Tensor, shape: Shape, value: Scalar | undefined, options: Value[]): Tensor {
  return inBatchesOf(like, filled(shape, value, options, like.dtype, like.device));
}

function filledLike(input: Value, value: Scalar | undefined, options: Value[]): Tensor {
  const like = asTensor(input);
  const format = formatOf(options[3]) ?? "preserve";
  const strides = format === "preserve" ? preservedStrides(like) : stridesFor(like.shape, format);
  const out = create(options, like.dtype, (dtype, device) => empty(like.shape, dtype, device, strides), like.device);
  inBatchesOf(like, out);
  if (out.numel > 1) checkFits(value, out.dtype);
  return value === undefined ? out : fillValues(out, scalarValue(value));
}

/** A default device applies to data from the host too. */
function placeOfCopy(source: Tensor): Device {
  return source.device === HOST ? session.defaultDevice : source.device;
}

const isNumber = (item: Value): boolean => unwrap(item)?.numel === 1 && !isArray(item);

function copyOf(data: Value, options: Value[], like?: Tensor): Tensor {
  const source = unwrap(data);
  const dtype = dtypeOf(options[0]) ?? like?.dtype;
  const make = (_: DType, device: Device): Tensor =>
    source ? to(detach(source), { dtype, device, copy: true }) : tensorFromData(data, dtype, device, { isNumber });
  return create([null, options[1], options[2]], int64, make, like?.device ?? (source && placeOfCopy(source)));
}

/** The old constructors, such as `torch.FloatTensor`, which take either sizes or data. */
export function legacyTensor(args: Value, size: Value | undefined, dtype: DType, device: Device): Tensor {
  const [first] = (args as PyTuple).items;
  if (first === undefined) return empty(optionalShape(size) ?? [0], dtype, device);
  const source = unwrap(first);
  if (source && source.rank > 0) return to(alias(source), { dtype, device });
  // In a sample it is a list of tokens as often as an array, and a length is guessed for it.
  const isUnread =
    first instanceof Unknown &&
    first.guess === undefined &&
    !first.isCount &&
    !first.isNumber &&
    (args as PyTuple).items.length === 1 &&
    !run.isLoadingData;
  const isData = isUnread || first instanceof PyRange || (first instanceof PySequence && first.cls !== sizeClass);
  return isData ? tensorFromData(first, dtype, device, { isNumber }) : empty(asShape(args), dtype, device);
}

const functions: Record<string, Operator> = {
  [`tensor|scalar_tensor(data, ${OPTIONS})`]: (data, ...options) => copyOf(data, options),
  "as_tensor|asarray(data|obj, dtype?, device?)": (data, dtype, device) => {
    const source = unwrap(data);
    if (!source) return copyOf(data, [dtype, device]);
    const own = classOf(data).inherits(tensorBase) ? source : alias(source);
    return to(own, { dtype: dtypeOf(dtype), device: deviceOf(device) ?? placeOfCopy(source) });
  },
  "from_numpy(array)": (array) => alias(asTensor(array)),
  [`full(size, fill_value, ${OPTIONS})`]: (size, value, ...options) =>
    filled(asShape(size), asScalar(value), options, scalarType(asScalar(value))),
  [`full_like(input, fill_value, ${OPTIONS})`]: (input, value, ...options) =>
    filledLike(input, asScalar(value), options),
  [`empty_strided(size, stride, ${OPTIONS})`]: (size, stride, ...options) =>
    create(options, session.defaultDtype, (dtype, device) => {
      const [shape, strides] = [asShape(size), asShape(stride)];
      const extent = shape.reduce((last, length, dim) => last + (length - 1) * strides[dim], 1);
      return new Tensor(new Storage(Math.max(extent, 0) * dtype.bytes, device), dtype, shape, strides);
    }),
  [`arange(*bounds, start?, end?, step?, ${OPTIONS})`]: (bounds, start, end, step, ...options) => {
    const given = (bounds as PyTuple).items;
    const [first, last] = end !== undefined || given.length > 1 ? [given[0] ?? start, given[1] ?? end] : [0, given[0]];
    const points = [first ?? 0, last, given[2] ?? step ?? 1];
    const isFloat = points.some((point) => unbox(point) instanceof PyFloat || unwrap(point)?.dtype.kind === "float");
    const [from, until, by] = points.map(asNumber);
    return create(options, isFloat ? session.defaultDtype : int64, (dtype, device) =>
      arange(from, until, by, dtype, device),
    );
  },
  [`linspace(start, end, steps, ${OPTIONS})`]: (start, end, steps, ...options) =>
    create(options, session.defaultDtype, (dtype, device) => spaced(start, end, steps, dtype, device)),
  [`logspace(start, end, steps, base?, ${OPTIONS})`]: (start, end, steps, base, ...options) =>
    create(options, session.defaultDtype, (dtype, device) =>
      spaced(start, end, steps, dtype, device, optionalNumber(base) ?? 10),
    ),
  [`eye(n, m?, ${OPTIONS})`]: (rows, columns, ...options) =>
    create(options, session.defaultDtype, (dtype, device) =>
      eye(asIndex(rows), asIndex(columns ?? rows), dtype, device),
    ),
  // The order of data of unknown length is itself unknown, and matters only if it reaches the GPU.
  [`randperm(n, ${OPTIONS})`]: (count, ...options) =>
    create(options, int64, (dtype, device) => randperm(asShape(count)[0], dtype, device)),
  [`randint(*bounds, low?, high?, size?, ${OPTIONS})`]: (bounds, low, high, size, ...options) => {
    const given = [low, ...(bounds as PyTuple).items, high, size].filter((value) => value !== undefined);
    const [from, until] = (given.length > 2 ? given.slice(0, 2) : [0, given[0]]).map(knownNumber);
    const shape = asShape(given[given.length - 1]);
    return create(options, int64, (dtype, device) =>
      randint(from ?? 0, until ?? (from ?? 0) + 1, shape, dtype, device),
    );
  },
  [`randint_like(input, *bounds, low?, high?, ${OPTIONS})`]: (input, _bounds, _low, _high, ...options) =>
    asSample(filledLike(input, 0, options)),
};

/** For numbers that decide no size, so that an unknown one is not listed. */
function knownNumber(value: Value): number | undefined {
  return scalarValue(asScalar(value));
}

function spaced(start: Value, end: Value, steps: Value, dtype: DType, device: Device, base?: number): Tensor {
  const [from, until] = [start, end].map(knownNumber);
  const count = asIndex(steps);
  if (from === undefined || until === undefined) return empty([count], dtype, device);
  return linspace(from, until, count, dtype, device, base);
}

const methods: Record<string, Operator> = {
  [`new_tensor(self, data, ${OPTIONS})`]: (self, data, ...options) => copyOf(data, options, asTensor(self)),
  [`new_full(self, size, fill_value, ${OPTIONS})`]: (self, size, value, ...options) =>
    filledAs(asTensor(self), asShape(size), asScalar(value), options),
  "new(self, *args, size?, device?)": (self, args, size, device) =>
    legacyTensor(args, size, asTensor(self).dtype, deviceOf(device) ?? asTensor(self).device),
};

for (const [name, value] of Object.entries({
  empty: undefined,
  rand: undefined,
  randn: undefined,
  zeros: 0,
  ones: 1,
})) {
  functions[`${name}(*sizes, size?, ${OPTIONS})`] = (sizes, size, ...options) => {
    const out = filled(asShape(size ?? sizes), value, options, session.defaultDtype);
    return name === "rand" ? asUniformDraw(out) : out;
  };
  functions[`${name}_like(input, ${OPTIONS})`] = (input, ...options) => filledLike(input, value, options);
  if (name.startsWith("rand")) continue;
  methods[`new_${name}(self, *sizes, size?, ${OPTIONS})`] = (self, sizes, size, ...options) =>
    filledAs(asTensor(self), asShape(size ?? sizes), value, options);
}

for (const [name, side] of [
  ["tril_indices", "lower"],
  ["triu_indices", "upper"],
] as const) {
  functions[`${name}(row, col, offset?, ${OPTIONS})`] = (rows, columns, offset, ...options) =>
    create(options, int64, (dtype, device) =>
      triangleIndices(asIndex(rows), asIndex(columns), optionalIndex(offset) ?? 0, side, dtype, device),
    );
}

export const factoryFunctions = torchOperators(functions);
export const factoryMethods = torchOperators(methods);
