// Python values as arrays and back, and NumPy's rules for the type of a result.
import {
  asString,
  Boxed,
  call,
  callSpecial,
  expect,
  getAttr,
  importModule,
  PyClass,
  PyRange,
  PySequence,
  raise,
  run,
  unknown,
  Unknown,
  type Value,
} from "../../python";
import { alias, type DType, DTYPES, float64, HOST, promoteTypes, session, type Shape, Tensor } from "../../tensor";
import type { Operand } from "../../tensor/operand";
import { cast, detach, to } from "../../tensor/ops/copy";
import { asShape, guessedLength, itemOf, scalarOf, tensorFromData, TensorValue, UnknownTensor, wrap } from "../bridge";

const findArrayClass = (): PyClass => expect(getAttr(importModule("numpy._array"), "ndarray"), PyClass);
const findScalarMaker = (): Value => getAttr(importModule("numpy._dtypes"), "scalar");

export function isArray(value: Value): boolean {
  return value instanceof TensorValue && value.cls.inherits(run.state(findArrayClass));
}

export function wrapArray(tensor: Tensor): Value {
  return wrap(tensor.wrapper ? alias(tensor) : tensor, run.state(findArrayClass));
}

/** A result with no dimensions becomes a scalar. */
export function wrapResult(tensor: Tensor): Value {
  return tensor.rank > 0 ? wrapArray(tensor) : call(run.state(findScalarMaker), [tensor.dtype.name, itemOf(tensor)]);
}

function notNumbers(): never {
  throw new UnknownTensor(unknown("it is an array of something other than numbers"));
}

export function dtypeNamed(name: Value | undefined): DType | undefined {
  if (name === undefined || name === null || name instanceof Unknown) return undefined;
  return DTYPES.get(asString(name)) ?? notNumbers();
}

/** Most arrays never reach the device, so one of unknown extent is simply unknown and lowers no status. */
function requireKnownExtent(data: Value, isElement = false): void {
  if (data instanceof Unknown && data.guess === undefined && !(isElement && data.isNumber))
    throw new UnknownTensor(data);
  if (data instanceof PySequence) {
    if (data.unknownSize?.guess !== undefined) throw new UnknownTensor(data.unknownSize);
    if (data.unknownSize) guessedLength(data, data.unknownSize);
    run.spend(data.items.length);
    for (const item of data.items) requireKnownExtent(item, isElement);
  } else if (!(data instanceof TensorValue || data instanceof PyRange) && scalarOf(data) === undefined) notNumbers();
}

export function shapeFrom(value: Value): Shape {
  requireKnownExtent(value);
  return asShape(value);
}

function scalarDtype(value: Value): DType | undefined {
  return value instanceof Boxed ? DTYPES.get(value.cls.name) : undefined;
}

export function arrayOf(value: Value): Tensor {
  if (value instanceof TensorValue) {
    return isArray(value) ? value.tensor : to(detach(value.tensor), { device: HOST });
  }
  const converted = value instanceof Unknown ? undefined : callSpecial(value, "__array__");
  if (converted !== undefined) return arrayOf(converted);
  requireKnownExtent(value, value instanceof PySequence);
  const isUniform =
    value instanceof PySequence &&
    value.items.every((item) => item instanceof Boxed && item.cls === (value.items[0] as Boxed).cls);
  return tensorFromData(value, scalarDtype(isUniform ? (value.items[0] ?? null) : value), HOST, { floatType: float64 });
}

/** Unlike PyTorch, NumPy widens a float until it can hold the integer. */
function promote(a: DType, b: DType): DType {
  const [float, int] = a.kind === "float" ? [a, b] : [b, a];
  if (float.kind !== "float" || int.kind !== "int") return promoteTypes(a, b);
  return DTYPES.get(`float${8 * Math.max(float.bytes, 2 * int.bytes)}`) ?? float64;
}

export function inCommonType(tensors: Tensor[]): Tensor[] {
  if (tensors.length === 0) raise("ValueError", "need at least one array");
  const common = tensors.map((tensor) => tensor.dtype).reduce(promote);
  return tensors.map((tensor) => cast(tensor, common));
}

/** Python's own numbers stay scalars, which adapt to the type of the arrays. */
export function operandsOf(values: Value[]): Operand[] {
  const scalars = values.map((value) => (scalarDtype(value) ? undefined : scalarOf(value)));
  if (!scalars.includes(undefined)) scalars[0] = undefined;
  const arrays = inCommonType(values.filter((_, index) => scalars[index] === undefined).map(arrayOf));
  let next = 0;
  return scalars.map((scalar) => scalar ?? arrays[next++]);
}

export function inDoublePrecision<Result>(compute: () => Result): Result {
  const before = session.defaultDtype;
  session.defaultDtype = float64;
  try {
    return compute();
  } finally {
    session.defaultDtype = before;
  }
}
