// The special methods that every array type has: arithmetic, comparison, subscripts, iteration and conversion.
import {
  asIndex,
  asString,
  assume,
  ELLIPSIS,
  format,
  IndexedIterator,
  iterateItems,
  Native,
  NOT_IMPLEMENTED,
  numberOf,
  opaqueFrom,
  peek,
  type PyClass,
  PyFloat,
  PyList,
  PyRange,
  PySequence,
  PySlice,
  PyTuple,
  raise,
  Unknown,
  type Value,
  Varying,
} from "../../python";
import { bool, HOST, int64, session, showShape, type Tensor } from "../../tensor";
import type { Operand } from "../../tensor/operand";
import { zeros } from "../../tensor/ops/creation";
import { getItem, setItem, type Slice, type Subscript } from "../../tensor/ops/indexing";
import { matmul } from "../../tensor/ops/matmul";
import { abs, eq, neg, pointwise } from "../../tensor/ops/pointwise";
import { any } from "../../tensor/ops/reduce";
import { select, unbind } from "../../tensor/ops/views";
import { asSample, fillValues } from "../../tensor/values";
import { asOperand, asTensor, operandOf } from "./arguments";
import { compareDraw, itemOf, tensorFromData } from "./data";
import { asCutMatrix, asPositions } from "./unread-operands";
import { addMethods, guarded, operators } from "./operators";
import { guessOpenEnds, noteShift, windowLength } from "./windows";
import { TensorValue, unwrap, wrap } from "./value";
import { pickedBy, withPlainSlices } from "./varying-subscripts";

/** A bound's number, or the number that it could be. */
function sampleBound(bound: Value): number | undefined {
  const value = bound instanceof TensorValue ? itemOf(bound.tensor) : bound;
  return numberOf(value instanceof Unknown ? value.guess : value);
}

function isUnsure(bound: Value): boolean {
  return (bound instanceof TensorValue ? itemOf(bound.tensor) : bound) instanceof Unknown;
}

function sliceOf(slice: PySlice): Slice {
  const { start, stop, step } = slice;
  // A window is taken from the start, where it is sure to fit, and there is no guess to list.
  const isWindow = isUnsure(start) && isUnsure(stop);
  const length = isWindow && step === null ? windowLength(slice) : undefined;
  if (length !== undefined) return { start: 0, end: length, step: undefined };
  const bound = (value: Value): number | undefined => {
    if (value === null) return undefined;
    const sample = sampleBound(value);
    if (sample !== undefined) return isWindow ? sample : asIndex(value);
    assume("A slice's bound depends on the data, so it is taken to reach the end.");
    return undefined;
  };
  return { start: bound(start), end: bound(stop), step: bound(step) };
}

function subscriptOf(item: Value): Subscript {
  if (item === null || typeof item === "number") return item;
  if (item instanceof PySlice) return sliceOf(item);
  if (item instanceof Varying) return asIndex(item.plain);
  const array = unwrap(item);
  if (array) return array;
  if (item === ELLIPSIS) return "...";
  if (typeof item === "boolean") return zeros([], bool, HOST);
  // Whichever position it is, the result has the same shape.
  if (item instanceof Unknown) return 0;
  if (!(item instanceof PySequence || item instanceof PyRange)) return asIndex(item);
  const isMask = item instanceof PySequence && typeof item.items[0] === "boolean";
  return tensorFromData(item, isMask ? bool : int64, HOST);
}

export function subscriptsOf(key: Value): Subscript[] {
  const isSpread =
    key instanceof PyTuple || (key instanceof PyList && key.items.some((item) => item instanceof PySlice));
  return isSpread ? (key as PySequence).items.map(subscriptOf) : [subscriptOf(key)];
}

/** `x[key]`, by a framework's own `read`. */
export function readAt(x: Tensor, given: Value, read = getItem): Tensor {
  const key = asPositions(x, given);
  guessOpenEnds(x, key);
  return pickedBy(key, x, read(x, subscriptsOf(withPlainSlices(x, key))));
}

const ARITHMETIC = {
  add: "add",
  sub: "sub",
  mul: "mul",
  truediv: "div",
  floordiv: "floor_divide",
  mod: "remainder",
  pow: "pow",
  and: "bitwise_and",
  or: "bitwise_or",
  xor: "bitwise_xor",
  lshift: "bitwise_left_shift",
  rshift: "bitwise_right_shift",
};

const COMPARISONS = { eq: "==", ne: "!=", lt: "<", le: "<=", gt: ">", ge: ">=" } as const;

export function invert(x: Tensor, inPlace = false): Tensor {
  return pointwise(x.dtype === bool ? "logical_not" : "bitwise_not", [x], inPlace);
}

function convertItem(self: Value, convert: (value: number) => Value): Value {
  const item = itemOf(asTensor(self));
  if (item instanceof Varying) return opaqueFrom(convert(numberOf(item.plain) ?? 0), [item]);
  if (!(item instanceof Unknown)) return convert(numberOf(item) ?? 0);
  const converted = item.throughRising((number) => convert(numberOf(number) ?? 0));
  converted.likely = item.likely;
  return converted;
}

const MAX_SENT_SIZES = 8;

/** Up to here a loop gets every row from one `unbind`, whose backward is one tensor. Longer ones are lazy. */
const MAX_UNBOUND_ROWS = 1024;

/** `resultClass` is that of new arrays, if not the framework's tensor class. */
export function defineArrayProtocols(cls: PyClass, resultClass?: PyClass): void {
  const binary = (name: string, apply: (self: Tensor, other: Operand) => Tensor): Native =>
    guarded(name, ([self, other]) => {
      const operand = asCutMatrix(other, unwrap(self)) ?? operandOf(other);
      return operand === undefined ? NOT_IMPLEMENTED : wrap(apply(asTensor(self), operand), resultClass);
    });
  for (const [stem, name] of Object.entries(ARITHMETIC)) {
    cls.define(
      `__${stem}__`,
      binary(name, (self, other) => {
        const result = pointwise(name, [self, other]);
        if (typeof other === "number" && (name === "add" || name === "sub"))
          noteShift(result, self, name === "add" ? other : -other);
        return result;
      }),
    );
    cls.define(
      `__r${stem}__`,
      binary(name, (self, other) => pointwise(name, [other, self])),
    );
    cls.define(
      `__i${stem}__`,
      binary(name, (self, other) => pointwise(name, [self, other], true)),
    );
  }
  for (const [name, op] of Object.entries(COMPARISONS)) {
    const { invoke } = binary(name, (self, other) => pointwise(name, [self, other]));
    const compare = (args: Value[]): Value => {
      const outcome = invoke(args);
      if (outcome instanceof TensorValue) compareDraw(op, asTensor(args[0]), args[1], outcome.tensor);
      return outcome;
    };
    cls.define(`__${name}__`, new Native(name, compare));
  }
  const length = (self: Value): number => asTensor(self).shape[0] ?? raise("TypeError", "a 0-d tensor has no length");
  const describe = (self: Value): string => `tensor(shape=${showShape(asTensor(self).shape)})`;
  const table = operators(
    {
      "__matmul__(self, other)": (self, other) => matmul(asTensor(self), asTensor(other)),
      "__rmatmul__(self, other)": (self, other) => matmul(asTensor(other), asTensor(self)),
      "__neg__(self)": (self) => neg(asTensor(self)),
      "__pos__(self)": (self) => self,
      "__abs__(self)": (self) => abs(asTensor(self)),
      "__invert__(self)": (self) => invert(asTensor(self)),
      "__getitem__(self, key)": (self, key) => readAt(asTensor(self), key),
      "__setitem__(self, key, value)": (self, key, value) => {
        const target = asTensor(self);
        // A guess is stored as a sample, so that a size which is sent to other ranks in a tensor survives.
        const isData = value instanceof PySequence || (value instanceof Unknown && typeof value.guess === "number");
        if (isData && value instanceof Unknown && !target.storage.content && target.numel <= MAX_SENT_SIZES)
          asSample(fillValues(target, 0));
        const source = isData ? tensorFromData(value, target.dtype, HOST) : asOperand(value);
        setItem(target, subscriptsOf(withPlainSlices(target, key)), source);
      },
      "__len__(self)": length,
      "__iter__(self)": (self) => {
        const x = asTensor(self);
        if (length(self) > MAX_UNBOUND_ROWS || !(x.requiresGrad && session.gradEnabled)) {
          return new IndexedIterator(
            (index) => wrap(pickedBy(index, x, select(x, 0, asIndex(peek(index)))), resultClass),
            length(self),
            self,
          );
        }
        return iterateItems(unbind(x).map((row) => wrap(row, resultClass)));
      },
      "__contains__(self, item)": (self, item) => itemOf(any(eq(asTensor(self), asOperand(item)))),
      "__bool__(self)": (self) => convertItem(self, (value) => value !== 0),
      "__int__|__index__(self)": (self) => convertItem(self, Math.trunc),
      "__float__(self)": (self) => convertItem(self, (value) => new PyFloat(value)),
      "__repr__|__str__(self)": describe,
      "__format__(self, spec)": (self, spec) =>
        asTensor(self).rank === 0 ? format(itemOf(asTensor(self)), asString(spec)) : describe(self),
    },
    { cls: resultClass },
  );
  addMethods(cls, table);
}
