// What subscripts, arithmetic and common functions do to the outline of an array that could not be read. After any
// other operation, only its batch is remembered.
import {
  asIndex,
  defineMethods,
  ELLIPSIS,
  type Kwargs,
  NOT_IMPLEMENTED,
  numberOf,
  peek,
  PySequence,
  PySlice,
  PyTuple,
  str,
  types,
  Unknown,
  type Value,
} from "../../python";
import { asWidth } from "../../python/runtime/counts";
import { DTYPES } from "../../tensor";
import { UnreadArray, unreadClass, UnreadShape } from "./batches";
import { type Axis, Outline } from "./outline";
import { unwrap } from "./value";
import { windowLength } from "./windows";

const KEEPING_SHAPE = new Set(
  `__new__ _legacy_tensor abs as_tensor asarray astype cast clamp clamp_ clip clone contiguous convert copy cpu cuda detach div div_ exp flip
  from_numpy log mul mul_ numpy pin_memory requires_grad_ round sub sub_ tensor to to_numpy to_tensor
  tolist type type_as`.split(/\s+/),
);
const CASTS: Record<string, string | undefined> = {
  float: "float32",
  double: "float64",
  half: "float16",
  long: "int64",
  int: "int32",
  bool: "bool",
};

/** Of a batch whose outline is lost, nothing more can be learnt. Any other array starts afresh. */
function outlineOf(value: Value): Outline | undefined {
  if (!(value instanceof UnreadArray)) return new Outline();
  return value.outline ?? (value.batchSize === undefined ? new Outline() : undefined);
}

function sliced(axis: Axis, slice: PySlice): Axis {
  const isWhole = slice.start === null && slice.stop === null && slice.step === null;
  return isWhole ? axis : { size: windowLength(slice, typeof axis.size === "number" ? axis.size : undefined) };
}

function subscripted(outline: Outline, parts: Value[]): Outline | undefined {
  const count = parts.filter((part) => part !== null && part !== ELLIPSIS).length;
  if (parts.includes(ELLIPSIS)) {
    if (!outline.isClosed) return undefined;
    const all = Array.from({ length: Math.max(0, outline.axes.length - count) }, () => new PySlice(null, null, null));
    return subscripted(
      outline,
      parts.flatMap((part) => (part === ELLIPSIS ? all : [part])),
    );
  }
  return outline.changing(count, (axes) => {
    let next = 0;
    return parts.flatMap((part): Axis[] => {
      if (part === null) return [{ size: 1 }];
      const axis = axes[next++];
      if (part instanceof PySlice) return [sliced(axis, part)];
      if (part instanceof PySequence) return [{ size: part.unknownSize ? undefined : part.items.length }];
      const index = unwrap(part);
      if (index?.dtype.kind === "bool") return [{}];
      return index?.shape.map((size) => ({ size })) ?? [];
    });
  });
}

function itemOfUnknown(self: Value, boxed: Value): Value {
  if (!(self instanceof Unknown)) return NOT_IMPLEMENTED;
  const key = peek(boxed);
  if (self instanceof UnreadShape) {
    if (typeof key === "number") return self.array.sizeOf(key);
    const stop = key instanceof PySlice && !key.start && key.step === null ? key.stop : null;
    return typeof stop === "number" && stop > 0 ? self.leading(stop) : self.derive();
  }
  if (self.path?.endsWith(".shape") && typeof key === "number" && key !== 0) return asWidth(self.derive());
  const member = self instanceof UnreadArray ? self.fieldMember : undefined;
  if (member && (typeof key === "string" || typeof key === "number")) return member(key);
  const parts = key instanceof PyTuple ? key.items : [key];
  // A number or a name may as well pick from a list or a dict.
  const picksRows = parts.some((part) => part === null || part instanceof PySlice || unwrap(part)?.rank);
  const isArray = self instanceof UnreadArray ? typeof key !== "string" : picksRows && !self.isInert && !self.isCount;
  const outline = isArray ? outlineOf(self) : undefined;
  return outline ? UnreadArray.like(self, subscripted(outline, parts)) : self.derive();
}

defineMethods(types.unknown, { "__getitem__(self, key)": itemOfUnknown });

/** With a tensor that has the batch in it, the tensor's shape is the better guide. With means and scales it is not. */
function elementwise(self: Value, other: Value): Value {
  if (!(self instanceof UnreadArray)) return NOT_IMPLEMENTED;
  const tensor = unwrap(other);
  const isLed = tensor && (self.batchSize === undefined || tensor.gradFn || tensor.shape[0] === self.batchSize);
  return isLed ? NOT_IMPLEMENTED : UnreadArray.like(self, self.outline);
}

for (const stem of ["add", "sub", "mul", "truediv", "radd", "rsub", "rmul"]) {
  defineMethods(unreadClass, { [`__${stem}__(self, other)`]: elementwise });
}

function permuted(outline: Outline, order: number[]): Outline | undefined {
  if (!outline.close(order.length)) return undefined;
  return outline.changing(order.length, (axes) => order.map((axis) => axes.at(axis) ?? {}));
}

/** Replaces the axes up to the last of `positions`. */
function changingAt(
  outline: Outline,
  given: number[],
  change: (axes: Axis[], at: number[]) => Axis[],
): Outline | undefined {
  const at = given.map((axis) => outline.positionOf(axis) ?? -1);
  return at.every((axis) => axis >= 0) ? outline.changing(Math.max(...at) + 1, (axes) => change(axes, at)) : undefined;
}

function reshaped(name: string, outline: Outline, numbers: (number | undefined)[]): Outline | undefined {
  if (name === "view" || name === "reshape") {
    return Outline.of(numbers.map((size) => (size === undefined || size < 0 ? undefined : size)));
  }
  const given = numbers.filter((number) => number !== undefined);
  if (given.length < numbers.length || given.length === 0) return undefined;
  if (name === "permute" || (name === "transpose" && given.length > 2)) return permuted(outline, given);
  if (name === "transpose" || name === "swapaxes") {
    return changingAt(outline, given, (axes, [a, b]) => axes.with(a, axes[b]).with(b, axes[a]));
  }
  if (name === "squeeze") {
    return changingAt(outline, given, (axes, [at]) => ((axes[at].size ??= 1) === 1 ? axes.slice(0, -1) : axes));
  }
  if (name !== "unsqueeze") return undefined;
  const at = given[0] >= 0 ? given[0] : (outline.positionOf(given[0]) ?? -2) + 1;
  return at >= 0 ? outline.changing(at, (axes) => [...axes, { size: 1 }]) : undefined;
}

function joined(name: string, list: PySequence, axis: number): Outline | undefined {
  const [first = null] = list.items;
  const shape = unwrap(first)?.shape ?? (numberOf(first) === undefined ? undefined : []);
  const outline = list.items.find((item) => item instanceof UnreadArray)?.outline ?? (shape && Outline.of([...shape]));
  if (!outline) return undefined;
  if (/^(cat|concat|concatenate)$/.test(name)) return changingAt(outline, [axis], (axes) => [...axes.slice(0, -1), {}]);
  const size = list.unknownSize ? undefined : list.items.length;
  const isStacked = axis >= 0 && (name === "stack" || KEEPING_SHAPE.has(name));
  return isStacked ? outline.changing(axis, (axes) => [...axes, { size }]) : undefined;
}

function dtypeAmong(values: Value[]): string | undefined {
  const names = values.filter((value) => value !== null && !(value instanceof Unknown) && !unwrap(value));
  return names.map((value) => /\w+(?=\W*$)/.exec(str(value))?.[0] ?? "").find((name) => DTYPES.has(name));
}

/** An array that is made with one unknown size still has its others. */
function filled(cause: Unknown, shape: Value, options: Value[]): Unknown {
  const isListed = shape instanceof PySequence && !shape.unknownSize;
  const sizes = isListed
    ? shape.items
    : shape === cause && cause.isCount && !cause.path?.endsWith("shape") && !(cause instanceof UnreadShape)
      ? [cause]
      : undefined;
  const known = (size: Value): number | undefined =>
    size instanceof Unknown && size.guess === undefined ? undefined : asIndex(size);
  const outline = sizes ? Outline.of(sizes.map(known)) : shape instanceof UnreadShape ? shape.array.outline : undefined;
  return UnreadArray.like(cause, outline, dtypeAmong(options));
}

/** The array first. */
function operandsOf(name: string, args: Value[]): Value[] {
  if (name === "_legacy_tensor" && args[0] instanceof PyTuple) return [...args[0].items, ...args.slice(1)];
  return name === "pointwise" || name === "__new__" ? args.slice(1) : args;
}

/** The result of the function or method `name`, of which `cause` kept the real one from being worked out. */
export function afterOperation(name: string, cause: Unknown, args: Value[], kwargs?: Kwargs): Unknown {
  const [first, ...rest] = operandsOf(name, args);
  const others = [...rest, ...(kwargs?.values() ?? [])];
  if (name === "full" && !cause.isInert) return filled(cause, first, others);
  if (cause.isInert || cause.isCount) return cause.derive();
  if (first instanceof PySequence) {
    const outline = joined(name, first, KEEPING_SHAPE.has(name) ? 0 : (numberOf(others[0]) ?? 0));
    const item = first.items.find((each) => each instanceof UnreadArray) ?? cause;
    const fields = first.items.flatMap((each) => (each instanceof UnreadArray && each.field) || []);
    for (const field of fields) if (field !== fields[0]) field.twin ??= fields[0];
    return outline ? UnreadArray.like(item, outline, dtypeAmong(others)) : cause.derive();
  }
  if (first !== cause && name !== "pointwise") return cause.derive();
  if (KEEPING_SHAPE.has(name) || name === "pointwise" || Object.hasOwn(CASTS, name)) {
    return cause instanceof UnreadArray
      ? UnreadArray.like(cause, cause.outline, CASTS[name] ?? dtypeAmong(others))
      : cause.derive();
  }
  const numbers = others.flatMap((value) => (value instanceof PySequence ? value.items : [value])).map(numberOf);
  const before = outlineOf(cause);
  const outline = before && numbers.length > 0 ? reshaped(name, before, numbers) : undefined;
  return outline ? UnreadArray.like(cause, outline) : cause.derive();
}
