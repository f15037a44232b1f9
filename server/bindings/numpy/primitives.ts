// The array operations that py/numpy is written in.
import {
  asIndex,
  asNumber,
  asString,
  isAboutMissingFile,
  isTruthy,
  PyList,
  PySequence,
  PyTuple,
  toArray,
  unknown,
  Unknown,
  type Value,
} from "../../python";
import { bool, empty, float64, HOST, int64, isInexact, type Shape, Tensor, uint8 } from "../../tensor";
import { cast, clone } from "../../tensor/ops/copy";
import { arange, full } from "../../tensor/ops/creation";
import { einsum } from "../../tensor/ops/einsum";
import { getItem, setItem, type Subscript } from "../../tensor/ops/indexing";
import { cat, flip, repeat, repeatInterleave, roll } from "../../tensor/ops/join";
import { matmul } from "../../tensor/ops/matmul";
import { pointwise, where } from "../../tensor/ops/pointwise";
import * as reductions from "../../tensor/ops/reduce";
import { nonzero, unique } from "../../tensor/ops/selection";
import { sort } from "../../tensor/ops/sort";
import { expand, movedim, permute, reshape, tensorSplit, viewAsType } from "../../tensor/ops/views";
import { valuesOf } from "../../tensor/values";
import {
  asScalar,
  type Operator,
  operators,
  optionalShape,
  scalarOf,
  subscriptsOf,
  TensorValue,
  toNestedList,
  UnknownTensor,
  UnreadArray,
} from "../bridge";
import {
  arrayOf,
  dtypeNamed,
  inCommonType,
  inDoublePrecision,
  isArray,
  operandsOf,
  shapeFrom,
  wrapArray,
  wrapResult,
} from "./arrays";

type Reduction = (x: Tensor, axes: Shape | undefined, keep: boolean) => Tensor;

const REDUCTIONS: Record<string, Reduction> = {
  sum: reductions.sum,
  prod: reductions.prod,
  mean: (x, axes, keep) => reductions.mean(isInexact(x.dtype) ? x : cast(x, float64), axes, keep),
  max: reductions.amax,
  min: reductions.amin,
  any: reductions.any,
  all: reductions.all,
  argmax: (x, axes, keep) => reductions.argExtreme("max", x, axes?.[0], keep),
  argmin: (x, axes, keep) => reductions.argExtreme("min", x, axes?.[0], keep),
};

function arraysOf(values: Value): Tensor[] {
  if (values instanceof PySequence && values.unknownSize) throw new UnknownTensor(values.unknownSize);
  return inCommonType(toArray(values).map(arrayOf));
}

/** For operations whose result's size depends on the values. */
function withValues(value: Value): Tensor {
  const x = arrayOf(value);
  if (!valuesOf(x)) throw new UnknownTensor(unknown("it depends on an array's data"));
  return x;
}

/** No more elements than means and scales have. */
const FEW_ELEMENTS = 4;

/** An unknown is usually a scalar, but not what is sliced like an array, or is data that is scaled by channel. */
function requireNoUnreadArray(values: Value[]): void {
  const isScaled = values.some((value) => value instanceof TensorValue && value.tensor.numel <= FEW_ELEMENTS);
  for (const value of values) {
    if (!(value instanceof Unknown) || value.isNumber || value.guess !== undefined) continue;
    if (value instanceof UnreadArray || (isScaled && isAboutMissingFile(value.reason))) throw new UnknownTensor(value);
  }
}

function elementwise(name: string, values: Value[]): Tensor {
  requireNoUnreadArray(values);
  return inDoublePrecision(() => {
    if (name === "where") {
      const [a, b] = operandsOf(values.slice(1));
      return where(cast(arrayOf(values[0]), bool), a, b);
    }
    const operands = operandsOf(values);
    const isLogical = name === "bitwise_not" && operands[0] instanceof Tensor && operands[0].dtype === bool;
    return pointwise(isLogical ? "logical_not" : name, operands);
  });
}

/** Bytes are positions here, as when an image is put through a table. To PyTorch they are a mask. */
const indicesOf = (key: Value): Subscript[] =>
  subscriptsOf(key).map((part) => (part instanceof Tensor && part.dtype === uint8 ? cast(part, int64) : part));

function assign(array: Value, key: Value, value: Value): void {
  const target = arrayOf(array);
  if (value instanceof Unknown) target.storage.content = undefined;
  else setItem(target, indicesOf(key), scalarOf(value) ?? arrayOf(value));
}

const TABLE: Record<string, Operator> = {
  "is_tensor(value)": (value) => value instanceof TensorValue && !isArray(value),
  "asarray(value)": (value) => (isArray(value) ? value : wrapArray(arrayOf(value))),
  "convert(value, dtype)": (value, dtype) => {
    const x = arrayOf(value);
    return wrapArray(clone(cast(x, dtypeNamed(dtype) ?? x.dtype)));
  },
  "view_as(a, dtype)": (a, dtype) => wrapArray(viewAsType(arrayOf(a), dtypeNamed(dtype) ?? float64)),
  "shape(a)": (a) => new PyTuple([...arrayOf(a).shape]),
  "type_name(a)": (a) => arrayOf(a).dtype.name,
  "to_list(a)": (a) => toNestedList(arrayOf(a)),
  "full(shape, value, dtype)": (shape, value, dtype) => {
    const [sizes, type] = [shapeFrom(shape), dtypeNamed(dtype) ?? float64];
    return wrapArray(value === null ? empty(sizes, type, HOST) : full(sizes, asScalar(value), type, HOST));
  },
  "arange(start, stop, step, dtype)": (start, stop, step, dtype) =>
    wrapArray(arange(asNumber(start), asNumber(stop), asNumber(step), dtypeNamed(dtype) ?? float64, HOST)),
  "get_item(a, key)": (a, key) => wrapResult(getItem(arrayOf(a), indicesOf(key))),
  "set_item(a, key, value)": assign,
  "pointwise(name, *operands)": (name, operands) => wrapResult(elementwise(asString(name), toArray(operands))),
  "reduce(name, a, axis, keepdims)": (name, a, axis, keep) =>
    wrapResult(REDUCTIONS[asString(name)](arrayOf(a), optionalShape(axis), isTruthy(keep))),
  "scan(name, a, axis)": (name, a, axis) =>
    wrapArray(reductions.scan(name === "cumsum" ? name : "cumprod", arrayOf(a), asIndex(axis))),
  "sort(a, axis)": (a, axis) => sort(arrayOf(a), asIndex(axis)).map(wrapArray),
  "nonzero(a)": (a) => wrapArray(nonzero(withValues(a))),
  "unique(a)": (a) => unique(withValues(a), undefined, false).map(wrapArray),
  "matmul(a, b)": (a, b) => {
    const [left, right] = inCommonType([arrayOf(a), arrayOf(b)]);
    return wrapResult(matmul(left, right));
  },
  "einsum(equation, operands)": (equation, operands) => wrapResult(einsum(asString(equation), arraysOf(operands))),
  "reshape(a, shape)": (a, shape) => wrapArray(reshape(arrayOf(a), shapeFrom(shape))),
  "permute(a, axes)": (a, axes) => wrapArray(permute(arrayOf(a), shapeFrom(axes))),
  "movedim(a, source, destination)": (a, from, to) => wrapArray(movedim(arrayOf(a), shapeFrom(from), shapeFrom(to))),
  "expand(a, shape)": (a, shape) => wrapArray(expand(arrayOf(a), shapeFrom(shape))),
  "concatenate(arrays, axis)": (arrays, axis) => wrapArray(cat(arraysOf(arrays), asIndex(axis))),
  "split(a, cuts, axis)": (a, cuts, axis) => {
    const parts = tensorSplit(
      arrayOf(a),
      scalarOf(cuts) === undefined ? shapeFrom(cuts) : shapeFrom(cuts)[0],
      asIndex(axis),
    );
    return new PyList(parts.map(wrapArray));
  },
  "tile(A, reps)": (a, counts) => {
    const [x, given] = [arrayOf(a), shapeFrom(counts)];
    return wrapArray(repeat(x, [...x.shape.slice(given.length).map(() => 1), ...given]));
  },
  "repeat(a, repeats, axis)": (a, repeats, axis) => {
    const counts = scalarOf(repeats) === undefined ? withValues(repeats) : shapeFrom(repeats)[0];
    return wrapArray(repeatInterleave(arrayOf(a), counts, asIndex(axis)));
  },
  "flip(a, axes)": (a, axes) => wrapArray(flip(arrayOf(a), shapeFrom(axes))),
  "roll(a, shift, axis)": (a, shift, axis) => wrapArray(roll(arrayOf(a), shapeFrom(shift), shapeFrom(axis))),
};

export function arrayPrimitives(): Record<string, Value> {
  return operators(TABLE);
}
