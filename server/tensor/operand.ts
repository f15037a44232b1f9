// Operands of elementwise operators: their common type, shape and device.
import { touch } from "../memory/lifetimes";
import { HOST } from "./device";
import { bool, int64, KIND_RANK, promoteTypes, toComplex, type DType, type DTypeKind } from "./dtype";
import { session } from "./session";
import { broadcastShapes, broadcastStrides, iterationOrder, stridesInOrder, TensorError } from "./shape";
import { channelsLastStrides, sameShape, type Shape } from "./shape";
import { empty, Tensor } from "./tensor";

/** A scalar that a plain number cannot express: a whole float such as 2.0, a complex one, or one of unknown value. */
export class Literal {
  constructor(
    readonly kind: DTypeKind,
    readonly value: number | undefined,
  ) {}
}

export type Scalar = number | boolean | Literal;
export type Operand = Tensor | Scalar;

export function scalarValue(scalar: Scalar): number | undefined {
  return scalar instanceof Literal ? scalar.value : Number(scalar);
}

export function scalarType(scalar: Scalar): DType {
  if (typeof scalar === "boolean") return bool;
  if (typeof scalar === "number") return Number.isInteger(scalar) ? int64 : session.defaultDtype;
  if (scalar.kind === "complex") return toComplex(session.defaultDtype);
  return scalar.kind === "float" ? session.defaultDtype : scalar.kind === "int" ? int64 : bool;
}

/** A weaker operand changes the type only if it is of a higher kind. */
function outrank(strong: DType | undefined, weak: DType | undefined): DType | undefined {
  if (!strong || !weak) return strong ?? weak;
  if (KIND_RANK[weak.kind] <= KIND_RANK[strong.kind]) return strong;
  return weak.kind === "complex" && strong.kind === "float" ? toComplex(strong) : weak;
}

/** Tensors with dimensions outrank 0-d tensors, which outrank scalars. */
export function resultType(operands: readonly Operand[]): DType {
  let sized: DType | undefined;
  let zeroDim: DType | undefined;
  let scalar: DType | undefined;
  for (const operand of operands) {
    if (!(operand instanceof Tensor)) scalar = promoteTypes(scalar ?? bool, scalarType(operand));
    else if (operand.rank > 0) sized = promoteTypes(sized ?? operand.dtype, operand.dtype);
    else zeroDim = promoteTypes(zeroDim ?? operand.dtype, operand.dtype);
  }
  return outrank(sized, outrank(zeroDim, scalar)) ?? session.defaultDtype;
}

export function isTensor(operand: unknown): operand is Tensor {
  return operand instanceof Tensor;
}

/** Allocates an elementwise kernel's output, laid out as its operands are, and keeps them alive until then. */
export function elementwise(operands: readonly Operand[], dtype = resultType(operands)): Tensor {
  let shape: Shape | undefined;
  let device = HOST;
  let rowMajor = true;
  for (const operand of operands) {
    if (!(operand instanceof Tensor)) continue;
    shape = shape ? broadcastShapes(shape, operand.shape) : operand.shape;
    if (device === HOST) device = operand.device;
    rowMajor &&= operand.isContiguous();
  }
  if (!shape) throw new TensorError("At least one operand must be a tensor", "type");
  const out = empty(shape, dtype, device, rowMajor ? undefined : followStrides(shape, operands));
  for (const operand of operands) touch(operand);
  return out;
}

function followStrides(shape: Shape, operands: readonly Operand[]): Shape {
  const tensors = operands.filter(isTensor);
  if (tensors.every((tensor) => sameShape(tensor.shape, shape))) {
    if (tensors.every((tensor) => tensor.isContiguous("channelsLast"))) return channelsLastStrides(shape);
    const { strides } = tensors[0];
    if (tensors[0].isDense() && tensors.every((tensor) => sameShape(tensor.strides, strides))) return strides;
  }
  const read = tensors.map((tensor) => broadcastStrides(tensor.shape, tensor.strides, shape));
  return stridesInOrder(shape, iterationOrder(shape, read));
}

/** Runs a formula as one C++ expression: every temporary lives until its end. */
export function expression<Result>(formula: () => Result): Result {
  const events = session.log.events;
  const start = events.length;
  const result = formula();
  for (let index = start; index < events.length; index++) touch(events[index]);
  return result;
}
