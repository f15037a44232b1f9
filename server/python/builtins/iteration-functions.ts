// Built-in functions over iterables.
import { storedAt } from "../loops/lookups";
import { Varying } from "../loops/varying";
import { call, callSpecial } from "../runtime/calls";
import { compare, equals, isTruthy, truthOf } from "../runtime/comparison";
import { PyDict } from "../runtime/dicts";
import { attempt, exceptions, isCaughtByName, raise } from "../runtime/errors";
import { PyGenerator } from "../runtime/generators";
import { sourcesOf } from "../runtime/guesses";
import { ANY_NUMBER } from "../runtime/intervals";
import { getItem, lengthOf, varyingSize } from "../runtime/items";
import {
  IndexedIterator,
  iterate,
  iterateItems,
  LockstepIterator,
  SequenceIterator,
  nth,
  toArray,
  toList,
} from "../runtime/iteration";
import { markPure, natives } from "../runtime/natives";
import { boundsOf, numberOf } from "../runtime/numbers";
import { classOf, PyIterator, PyList, PyTuple, Unknown, type Value } from "../runtime/objects";
import { binaryOp } from "../runtime/operators";
import { run } from "../runtime/run";
import { orStop } from "./function-model";
import { sortItems } from "./sequence-methods";

function extreme(op: "<" | ">", args: Value, key: Value, fallback: Value | undefined): Value {
  const given = toArray(args);
  const { items, unknownSize } = given.length === 1 ? toList(given[0]) : new PyList(given);
  const cause = items.find((item) => item instanceof Unknown) ?? unknownSize;
  if (cause) return Object.assign(unknownSize ? cause.derive() : unknownExtreme(op, items, cause), { isCount: true });
  if (items.length === 0) return fallback === undefined ? raise("ValueError", "the iterable is empty") : fallback;
  const keys = key === null ? items : items.map((item) => call(key, [item]));
  return items[
    keys.reduce((best: number, candidate, index) => (isTruthy(compare(op, candidate, keys[best])) ? index : best), 0)
  ];
}

function unknownExtreme(op: "<" | ">", items: Value[], cause: Unknown): Unknown {
  // `min(n, 512)` is at most 512, and sizes take their upper bound.
  const guesses = items.map((item) => (item instanceof Unknown ? item.guess : item)).filter((it) => it !== undefined);
  const isBounded = guesses.length > 0 && (op === "<" || guesses.length === items.length);
  const hasGuess = isBounded && guesses.every((guess) => numberOf(guess) !== undefined);
  const result = cause.derive(hasGuess ? extreme(op, new PyTuple([new PyList(guesses)]), null, undefined) : undefined);
  const bounds = items.map((item) => boundsOf(item) ?? ANY_NUMBER);
  const pick = op === "<" ? Math.min : Math.max;
  result.bounds = bounds.reduce((best, [low, high]) => [pick(best[0], low), pick(best[1], high)]);
  result.sources = sourcesOf(items.filter((item) => item instanceof Unknown));
  return result;
}

/** `any` with `wanted` true, `all` with it false. */
function findTruth(iterable: Value, wanted: boolean): Value {
  const iterator = iterate(iterable);
  let outcome: Value = !wanted;
  for (let item = iterator.next(); item !== undefined; item = iterator.next()) {
    run.spend();
    const truth = truthOf(item);
    if (truth === wanted) return wanted;
    if (truth instanceof Unknown) outcome = truth.derive();
    const rest = iterator.remaining();
    if (rest instanceof Unknown) return rest.derive();
  }
  return outcome;
}

function sum(iterable: Value, start: Value = 0): Value {
  const total = addUp(iterable, start);
  const size = iterable instanceof PyList ? varyingSize(iterable) : undefined;
  return size instanceof Varying ? storedAt(size, total) : total;
}

function addUp(iterable: Value, start: Value): Value {
  const iterator = iterate(iterable);
  let total = start;
  for (let item = iterator.next(); item !== undefined; item = iterator.next()) {
    run.spend();
    total = binaryOp("+", total, item);
    const rest = iterator.remaining();
    if (rest instanceof Unknown) return numberOf(total) === undefined ? total : rest.derive();
  }
  return total;
}

function reversed(iterable: Value): Value {
  const custom = callSpecial(iterable, "__reversed__");
  if (custom !== undefined) return custom;
  const cls = classOf(iterable);
  const length = cls.definition && !(iterable instanceof PyDict) ? lengthOf(iterable) : undefined;
  if (typeof length === "number")
    return new IndexedIterator((index) => getItem(iterable, nth(length - 1, -1, index)), length, iterable);
  const { items, unknownSize } = toList(iterable);
  return iterateItems(items.reverse(), unknownSize);
}

function filter(predicate: Value, iterable: Value): Value {
  const source = iterate(iterable);
  const count = source.remaining();
  if (count instanceof Unknown) return source;
  const advance = (): Value | undefined => {
    for (let item = source.next(); item !== undefined; item = source.next()) {
      run.spend();
      if (truthOf(predicate === null ? item : call(predicate, [item])) !== false) return item;
    }
    return undefined;
  };
  return new IndexedIterator(advance, undefined, new PyTuple([source, predicate]));
}

export const ITERATION_FUNCTIONS = natives({
  "len(object)": lengthOf,
  "iter(object, sentinel?)": (object, sentinel) => {
    if (sentinel === undefined)
      return (classOf(object).definition && callSpecial(object, "__iter__")) ?? iterate(object);
    const advance = (): Value | undefined => [call(object, [])].find((item) => !equals(item, sentinel));
    return new IndexedIterator(advance, undefined, object);
  },
  "next(iterator, default?)": (iterator, fallback) => {
    const mayBeSample = iterator instanceof PyIterator && !(iterator instanceof SequenceIterator);
    const rest = mayBeSample ? iterator.remaining() : iterator;
    if (rest instanceof Unknown) run.sampled = { cause: rest };
    if (iterator instanceof Unknown) return iterator.derive();
    if (iterator instanceof PyIterator) {
      const isCountedOn = fallback === undefined && !isCaughtByName(exceptions.StopIteration);
      const item = isCountedOn && iterator instanceof PyGenerator ? iterator.demand() : iterator.next();
      return item === undefined && fallback !== undefined ? fallback : orStop(item, iterator);
    }
    const advance = (): Value => callSpecial(iterator, "__next__") ?? null;
    const item = fallback === undefined ? advance() : attempt("StopIteration", advance);
    return item === undefined ? fallback : item;
  },
  "enumerate(iterable, start?)": (iterable, start = 0) => {
    const counter = new IndexedIterator((index) => binaryOp("+", start, index), Infinity);
    return new LockstepIterator([iterate(iterable), counter], ([item, index]) => new PyTuple([index, item]));
  },
  "zip(*iterables, strict?)": (iterables) =>
    new LockstepIterator(toArray(iterables).map(iterate), (items) => new PyTuple(items)),
  "map(function, *iterables)": (fn, iterables) =>
    new LockstepIterator(toArray(iterables).map(iterate), (items) => call(fn, items), fn),
  "filter(function, iterable)": filter,
  "reversed(sequence)": reversed,
  "sorted(iterable, key?, reverse?)": (iterable, key, reverse) => {
    if (iterable instanceof Unknown) return iterable.derive();
    const list = toList(iterable);
    list.items = sortItems(list.items, key, reverse);
    return list;
  },
  "min(*args, key?, default?)": (args, key = null, fallback) => extreme("<", args, key, fallback),
  "max(*args, key?, default?)": (args, key = null, fallback) => extreme(">", args, key, fallback),
  "any(iterable)": (iterable) => findTruth(iterable, true),
  "all(iterable)": (iterable) => findTruth(iterable, false),
  "sum(iterable, start?)": sum,
});

markPure(ITERATION_FUNCTIONS, ["min", "max"]);
