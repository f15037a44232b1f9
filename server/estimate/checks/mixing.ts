// The operators that can let one row of the batch bear on another without any change of shape to show it.
import { unwrap } from "../../bindings/bridge";
import { ELLIPSIS, numberOf, PyRange, PySequence, PySlice, PyTuple, type Value } from "../../python";
import { bool } from "../../tensor";
import { valuesOf } from "../../tensor/values";
import { oneOf } from "./calls";
import type { Step } from "./trace";

/** Those that work along a dimension: the position from which it is the next number, and its default. */
const ALONG: Record<string, [position: number, usual: number] | undefined> = {
  softmax: [1, -1],
  log_softmax: [1, -1],
  cumsum: [1, 0],
  cumprod: [1, 0],
  logcumsumexp: [1, 0],
  _scan: [2, 0],
  take_along_dim: [2, 0],
  scatter: [1, 0],
  _fft: [2, 0],
  sort: [1, -1],
  argsort: [1, -1],
  topk: [2, -1],
  flip: [1, 0],
  roll: [2, 0],
  gather: [1, 0],
  index_select: [1, 0],
};
/** They treat only their first dimension as separate samples. */
const BATCH_FIRST = /^conv|pool|attention$|^(group_norm|instance_norm|resample|grid_sample)$/;
/** They work across their last dimensions: this many, or as many as their second argument lists. */
const TRAILING: [names: RegExp, count?: number][] = [
  [/^(layer|rms)_norm$/],
  [oneOf("tri[lu] inv(erse)? pinv(erse)? qr svd cholesky matrix_exp"), 2],
];
/** With any other operator, a dimension that is named by keyword is one that it works along. */
const ONLY_ARRANGES = oneOf(`cat concat stack (un)?squeeze chunk split unbind narrow flatten unflatten repeat_interleave
  sum mean max min amax amin argmax argmin any all std var norm logsumexp prod`);
const RECURRENT = /^(lstm|gru|rnn(_tanh|_relu)?)$/;

function dimsOf({ name, call: { args, kwargs } }: Step, [position, usual]: [number, number]): number[] {
  const named = kwargs?.get("dim") ?? kwargs?.get("dims") ?? kwargs?.get("axis");
  const numbers = (value: Value): number[] =>
    (value instanceof PySequence ? value.items : [value]).flatMap((item) =>
      typeof item === "boolean" ? [] : (numberOf(item) ?? []),
    );
  // A transform's lengths follow its dimensions.
  const given = args.slice(position, name === "_fft" ? position + 1 : undefined);
  const dims = (named === undefined ? given : [named]).flatMap(numbers);
  return dims.length > 0 ? dims : [usual];
}

/** The part of a subscript that applies to a dimension. */
function indexAt(key: Value, rank: number, axis: number): Value {
  const items = key instanceof PyTuple ? key.items : [key];
  const widthOf = (item: Value): number => {
    const tensor = unwrap(item);
    return item === null || item === ELLIPSIS ? 0 : tensor?.dtype === bool ? tensor.rank : 1;
  };
  const spare = items.reduce((left: number, item) => left - widthOf(item), rank);
  let end = 0;
  return items.find((item) => (end += item === ELLIPSIS ? spare : widthOf(item)) > axis) ?? ELLIPSIS;
}

/** `range(n)` or `arange(n)`, which leave each row in its place. */
function isCounting(index: Value): boolean {
  if (index instanceof PyRange) return index.start === 0 && index.step === 1;
  const tensor = unwrap(index);
  const values = tensor && valuesOf(tensor);
  return !!values && Array.from(values).every((value, position) => value === position);
}

/** Bounds that follow the batch size, as in `both[:n]`, cut a micro-batch as they cut the batch. Constant ones do not. */
function hasConstantBound(first: PySlice, second: PySlice): boolean {
  return (["start", "stop"] as const).some(
    (end) => !!numberOf(first[end]) && numberOf(first[end]) === numberOf(second[end]),
  );
}

/** "masks" when it keeps the rows that the data selects. `source` is its first operand; `isRagged` tells such a selection. */
export function rowsMixedBy(
  steps: [Step, Step],
  { axis }: { axis?: number },
  isRagged: (index: Value) => boolean,
): "mixes" | "masks" | undefined {
  const [{ name, operands, results, call }, other] = steps;
  if (name === "nonzero" || (name === "where" && call.args.length === 1)) return "masks";
  const rank = operands[0].shape?.length;
  if (axis === undefined || rank === undefined) return undefined;
  if (name === "__getitem__" || name === "__setitem__") {
    const [index, otherIndex] = steps.map((step) => indexAt(step.call.args[1], rank, axis));
    if (unwrap(index)?.dtype === bool || isRagged(index)) return "masks";
    if (index instanceof PySlice && otherIndex instanceof PySlice)
      return hasConstantBound(index, otherIndex) ? "mixes" : undefined;
    return index === ELLIPSIS || isCounting(index) ? undefined : "mixes";
  }
  const trailing = TRAILING.find(([names]) => names.test(name));
  const [, listed] = call.args;
  if (trailing)
    return axis >= rank - (trailing[1] ?? (listed instanceof PySequence ? listed.items.length : 1))
      ? "mixes"
      : undefined;
  const namesDim = ["dim", "dims", "axis"].some((key) => call.kwargs?.has(key)) && !ONLY_ARRANGES.test(name);
  const along = ALONG[name.replace(/_$/, "")] ?? (namesDim ? [Infinity, NaN] : undefined);
  if (along && call.args.slice(1).some(isRagged)) return "masks";
  if (along) return dimsOf(steps[0], along).some((dim) => (dim + rank) % rank === axis) ? "mixes" : undefined;
  // A recurrent layer's final state has the batch's dimension, and not that of time.
  const losesRows = results.some(({ shape }, at) => String(shape) === String(other.results[at].shape));
  return (BATCH_FIRST.test(name) && axis !== 0) || (RECURRENT.test(name) && losesRows) ? "mixes" : undefined;
}
