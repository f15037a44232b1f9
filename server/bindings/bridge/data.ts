// Moving elements between Python's numbers and lists, and tensors.
import {
  asIndex,
  assume,
  capturingPins,
  compare,
  numberOf,
  opaqueFrom,
  type Ordering,
  PyFloat,
  PyList,
  PyRange,
  PySequence,
  raise,
  run,
  toArray,
  unknown,
  Unknown,
  type Value,
} from "../../python";
import {
  bool,
  type Device,
  type DType,
  empty,
  int64,
  numelOf,
  promoteTypes,
  range,
  session,
  showShape,
  type Tensor,
} from "../../tensor";
import { type Scalar, scalarType, scalarValue } from "../../tensor/operand";
import { arange, fromValues } from "../../tensor/ops/creation";
import { asSample, fillValues, sampleOf, type Values, valuesOf } from "../../tensor/values";
import { dataSize } from "../batches/sizes";
import { scalarOf, UnknownTensor } from "./arguments";
import { UnreadArray } from "./batches";
import { TensorValue, unwrap } from "./value";

const BELOW_ONE = 1 - Number.EPSILON / 2;

/** In one sample, a list of rows is the objects in an image. Any other length is left for a slice or a layer to tell. */
export function guessedLength({ items: [first] }: PySequence, cause: Unknown): number {
  if (cause.guess !== undefined) return asIndex(cause.derive(cause.guess));
  const holdsRows = first instanceof PySequence || unwrap(first)?.rank === 1;
  if (!run.isMakingBatch || !holdsRows) throw new UnknownTensor(cause);
  return dataSize("objects", cause.reason);
}

function shapeOfData(data: Value, isNumber?: (item: Value) => boolean): number[] {
  const array = unwrap(data);
  if (array) return [...array.shape];
  if (data instanceof PyRange) return [data.length];
  if (!(data instanceof PySequence)) return [];
  const [first] = data.items;
  if (first instanceof UnreadArray) throw new UnknownTensor(first);
  const length = data.unknownSize ? guessedLength(data, data.unknownSize) : data.items.length;
  return [length, ...(first === undefined || isNumber?.(first) ? [] : shapeOfData(first, isNumber))];
}

/** That of a matrix cut from unread data, as by `poses[i, :3, :4]`. In a sample, channels may yet follow. */
export function statedShapeOf({ outline, batchSize, reason }: UnreadArray): number[] | undefined {
  const sizes = outline?.axes.map(({ size }) => size) ?? [];
  const shape = sizes.filter((size) => typeof size === "number");
  if (run.isLoadingData || batchSize !== undefined || shape.length < Math.max(2, sizes.length)) return undefined;
  if (!outline?.isClosed) assume(`This array is taken to be ${showShape(shape)}, as it was cut: ${reason}.`);
  return shape;
}

interface Reading {
  /** For Python's floats. */
  floatType?: DType;
  /** Whether a tensor in a list adds no axes. */
  isNumber?: (item: Value) => boolean;
}

/** A new tensor from a number, or from nested sequences of numbers and tensors. */
export function tensorFromData(
  data: Value,
  dtype: DType | undefined,
  device: Device,
  { floatType, isNumber }: Reading = {},
): Tensor {
  const stated = data instanceof UnreadArray && statedShapeOf(data);
  if (stated) return empty(stated, dtype ?? floatType ?? session.defaultDtype, device);
  if (data instanceof Unknown && data.guess === undefined) throw new UnknownTensor(data);
  if (data instanceof PyRange) return arange(data.start, data.stop, data.step, dtype ?? int64, device);
  const shape = shapeOfData(data, isNumber);
  const values: number[] = [];
  let inferred: DType | undefined;
  let isSample = false;
  const collect = (item: Value): void => {
    run.spend();
    if (item instanceof PySequence || item instanceof PyRange) return toArray(item).forEach(collect);
    const array = unwrap(item);
    if (array) {
      inferred = promoteTypes(inferred ?? bool, array.dtype);
      isSample ||= array.storage.content?.isSample === true;
      for (const value of Array.from(sampleOf(array) ?? [])) values.push(value);
    } else if (item instanceof Unknown) {
      isSample = true;
      if (item.guess !== undefined) collect(item.guess);
    } else {
      const scalar = scalarOf(item) ?? raise("TypeError", "A tensor can only be made of numbers");
      const type = scalarType(scalar);
      inferred = promoteTypes(inferred ?? bool, type.kind === "float" ? (floatType ?? type) : type);
      values.push(scalarValue(scalar) ?? NaN);
    }
  };
  collect(data);
  const known = values.length === numelOf(shape) ? values : undefined;
  const out = fromValues(shape, known, dtype ?? inferred ?? floatType ?? session.defaultDtype, device);
  return isSample ? asSample(out) : out;
}

function pythonNumber(value: number, dtype: DType): Value {
  return dtype.kind === "bool" ? value !== 0 : dtype.kind === "int" ? value : new PyFloat(value);
}

function elementReader(tensor: Tensor): (index: number) => Value {
  const [exact, influences] = capturingPins(() => valuesOf(tensor));
  if (tensor.onGpu || !exact) session.log.settle();
  const sample: Values | undefined = exact ?? sampleOf(tensor);
  return (index) => {
    const value = sample && pythonNumber(sample[index], tensor.dtype);
    if (!exact || value === undefined) return unknownElement(tensor, value);
    return influences.length > 0 ? opaqueFrom(value, influences) : value;
  };
}

function unknownElement({ storage }: Tensor, sample: Value | undefined): Unknown {
  const { drawnAt, version, likely } = storage;
  if (drawnAt === version) return unknown("a random number", new PyFloat(BELOW_ONE), { low: 0, high: BELOW_ONE });
  if (likely !== undefined) return Object.assign(unknown("a random number"), { likely });
  return Object.assign(unknown("it is read from a tensor's data", sample), { isData: true });
}

/** Gives `outcome`, a comparison of one random draw with a number, what the draw's bounds say of it. */
export function compareDraw(op: Ordering, draw: Tensor, limit: Value, outcome: Tensor): void {
  if (draw.numel !== 1 || draw.storage.drawnAt !== draw.storage.version || numberOf(limit) === undefined) return;
  const truth = compare(op, itemOf(draw), limit);
  if (truth instanceof Unknown) outcome.storage.likely = truth.likely;
  else fillValues(outcome, Number(truth));
}

/** The only element, as a Python number or an unknown. */
export function itemOf(tensor: Tensor): Value {
  if (tensor.numel !== 1) raise("RuntimeError", `A tensor with ${tensor.numel} elements is not a single value`);
  return elementReader(tensor)(0);
}

/** A number, or the value of a tensor with one element. */
export function asScalar(value: Value): Scalar {
  const scalar = scalarOf(value instanceof TensorValue ? itemOf(value.tensor) : value);
  return scalar ?? raise("TypeError", "expected a number");
}

/** Longer lists are only sampled, with their length as a guess. */
const MAX_LISTED = 1 << 16;
/** Of more elements than this with no values, one unknown stands for all. */
const MAX_DISTINCT_UNKNOWNS = 1024;
const SHARED_ITEMS_PER_STEP = 32;

export function toNestedList(tensor: Tensor): Value {
  const read = elementReader(tensor);
  const isSampled = tensor.numel > MAX_LISTED;
  const shared = tensor.numel > MAX_DISTINCT_UNKNOWNS && !isSampled && !sampleOf(tensor) ? read(0) : undefined;
  if (shared !== undefined) run.spend(Math.floor(tensor.numel / SHARED_ITEMS_PER_STEP));
  let next = 0;
  const build = (dim: number): Value => {
    if (shared === undefined) run.spend();
    if (dim === tensor.rank) return shared ?? read(next++);
    const list = new PyList(range(isSampled ? 1 : tensor.shape[dim]).map(() => build(dim + 1)));
    if (isSampled)
      list.unknownSize = unknown("it is the length of a large tensor", tensor.shape[dim], {
        low: tensor.shape[dim],
        high: tensor.shape[dim],
      });
    return list;
  };
  return build(0);
}
