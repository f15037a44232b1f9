// dict, its views, set and frozenset.
import { mappingEntries } from "../compile/expressions";
import { findAttr } from "../runtime/attributes";
import { call } from "../runtime/calls";
import { compareBuiltin, isTruthy } from "../runtime/comparison";
import { DictView, PyDict, PySet } from "../runtime/dicts";
import { raise } from "../runtime/errors";
import { unknown } from "../runtime/guesses";
import { arrayContains, dictContains, dictItem, setItem, varyingSize } from "../runtime/items";
import { iterateItems, toArray, toList, unknownLengthOf } from "../runtime/iteration";
import { defineClassMethod, defineMethods, expect, native } from "../runtime/natives";
import { NOT_IMPLEMENTED, PyClass, PyTuple, types, Unknown, type Value } from "../runtime/objects";
import { defineComparisons } from "./shared-methods";

const dict = (value: Value): PyDict => expect(value, PyDict);
const sizeOf = (self: PyDict): Value =>
  self.unknownSize?.derive(self.unknownSize.guess) ?? varyingSize(self) ?? self.fullSize;

/** More unknown keys than this are no sample: a loop has stored one for each line of a file. */
const MAX_SAMPLED_KEYS = 1000;

function boundedSizeOf(self: PyDict): Value {
  const { unknownSize: cause, fullSize } = self;
  const isBounded = cause && cause.guess === undefined && fullSize > MAX_SAMPLED_KEYS;
  return isBounded ? unknown(cause.reason, fullSize, { high: fullSize }) : sizeOf(self);
}

function update(self: Value, source?: Value, keywords?: Value): PyDict {
  const target = dict(self);
  if (source instanceof PyDict || (source !== undefined && findAttr(source, "keys") !== undefined)) {
    for (const entry of mappingEntries(source)) target.set(...entry);
    target.unknownSize ??= unknownLengthOf(source);
  } else if (source !== undefined) {
    const { items, unknownSize } = toList(source);
    for (const [key, value = key] of items.map(toArray)) target.set(key, value);
    target.unknownSize ??= unknownSize;
  }
  return keywords === undefined ? target : update(target, keywords);
}

/** What a missing key gives: `fallback`, unless the dict or the key is partly unknown. */
function missing(self: PyDict, key: Value, fallback: Value | undefined): Value {
  if (key instanceof Unknown && self.size > 0) return key.derive();
  if (fallback !== undefined) return fallback;
  return self.unknownSize?.derive() ?? raise("KeyError", key);
}

function orElse(value: Value | undefined, fallback: () => Value): Value {
  return value === undefined ? fallback() : value;
}

types.dict.allocate = (cls) => new PyDict(new Map(), cls);
types.dict.construct = ([source], kwargs) =>
  source instanceof Unknown ? source.derive() : update(new PyDict(), source, kwargs && new PyDict(kwargs));
defineComparisons(types.dict, false);
defineMethods(types.dict, {
  "__init__(__self, __source?, **kwargs)": (self, source, keywords) => void update(self, source, keywords),
  "update(__self, __source?, **kwargs)": (self, source, keywords) => void update(self, source, keywords),
  "__len__(self)": (self) => boundedSizeOf(dict(self)),
  "__iter__(self)": (self) => iterateItems(dict(self).keys(), dict(self).unknownSize),
  "__contains__(self, key)": (self, key) => dictContains(dict(self), key),
  "__getitem__(self, key)": (self, key) => dictItem(dict(self), key),
  "__setitem__(self, key, value)": (self, key, value) => dict(self).set(key, value),
  "__delitem__(self, key)": (self, key) =>
    void orElse(dict(self).delete(key), () => missing(dict(self), key, undefined)),
  "__or__(self, other)": (self, other) =>
    other instanceof PyDict ? update(update(new PyDict(), self), other) : NOT_IMPLEMENTED,
  "__ior__(self, other)": (self, other) => update(self, other),
  "get(self, key, default?)": (self, key, fallback = null) =>
    orElse(dict(self).get(key), () => missing(dict(self), key, fallback)),
  "pop(self, key, default?)": (self, key, fallback) =>
    orElse(dict(self).delete(key), () => missing(dict(self), key, fallback)),
  "setdefault(self, key, default?)": (self, key, fallback = null) => {
    if (!dict(self).has(key)) dict(self).set(key, fallback);
    return dict(self).get(key);
  },
  "popitem(self)": (self) => {
    const entry = dict(self).entries().pop() ?? raise("KeyError", "popitem(): dictionary is empty");
    dict(self).delete(entry[0]);
    return new PyTuple(entry);
  },
  "keys(self)": (self) => new DictView(dict(self), "keys"),
  "values(self)": (self) => new DictView(dict(self), "values"),
  "items(self)": (self) => new DictView(dict(self), "items"),
  "copy(self)": (self) => update(new PyDict(), self),
  "clear(self)": (self) => dict(self).clear(),
});
defineClassMethod(
  types.dict,
  native("fromkeys(cls, iterable, value?)", (cls, keys, value = null) => {
    const result = call(cls, []);
    for (const key of toArray(keys)) setItem(result, key, value);
    return result;
  }),
);

const view = (value: Value): DictView => expect(value, DictView);

defineComparisons(types.dictView, false);
defineMethods(types.dictView, {
  "__len__(self)": (self) => sizeOf(view(self).dict),
  "__iter__(self)": (self) => iterateItems(view(self).snapshot(), view(self).dict.unknownSize),
  "__contains__(self, item)": (self, item) =>
    view(self).part === "keys" ? dictContains(view(self).dict, item) : arrayContains(view(self).snapshot(), item),
});

const members = (value: Value): PyDict => expect(value, PySet).members;

function makeSet(cls: Value, iterable?: Value): PySet {
  const { items, unknownSize } = toList(iterable ?? new PyTuple([]));
  const set = new PySet(items, expect(cls, PyClass));
  // Duplicates fall away, so a guess at the number of items says little.
  set.members.unknownSize ??= unknownSize?.derive();
  return set;
}

type Combine = (left: Value[], right: PyDict) => Value[];

const SET_OPERATIONS: [method: string, operator: string, combine: Combine][] = [
  ["union", "or", (left, right) => [...left, ...right.keys()]],
  ["intersection", "and", (left, right) => left.filter((item) => right.has(item))],
  ["difference", "sub", (left, right) => left.filter((item) => !right.has(item))],
  [
    "symmetric_difference",
    "xor",
    (left, right) => {
      const own = new PySet(left).members;
      return [...left.filter((item) => !right.has(item)), ...right.keys().filter((item) => !own.has(item))];
    },
  ],
];

for (const [method, operator, combine] of SET_OPERATIONS) {
  const apply = (self: Value, others: Value[]): PySet => {
    const sets = [self, ...others].map((operand) => makeSet(types.set, operand).members);
    const isFrozen = self instanceof PySet && self.cls.inherits(types.frozenset);
    const result = new PySet(sets.slice(1).reduce(combine, sets[0].keys()), isFrozen ? types.frozenset : types.set);
    result.members.unknownSize ??= sets.find((set) => set.unknownSize)?.unknownSize;
    return result;
  };
  const applyInPlace = (self: Value, others: Value[]): Value => {
    // A set that grows a little at a time must not be copied each time.
    const grows = method === "union";
    const result = apply(grows ? new PySet([]) : self, others).members;
    if (!grows) members(self).clear();
    update(members(self), result);
    return self;
  };
  for (const cls of [types.set, types.frozenset, types.dictView]) {
    defineMethods(cls, {
      [`${method}(self, *others)`]: (self, others) => apply(self, toArray(others)),
      [`__${operator}__(self, other)`]: (self, other) => apply(self, [other]),
      [`__r${operator}__(self, other)`]: (self, other) => apply(other, [self]),
    });
  }
  defineMethods(types.set, {
    [`${method === "union" ? "" : `${method}_`}update(self, *others)`]: (self, others) =>
      void applyInPlace(self, toArray(others)),
    [`__i${operator}__(self, other)`]: (self, other) => applyInPlace(self, [other]),
  });
}

for (const cls of [types.set, types.frozenset]) {
  cls.allocate = (subclass) => new PySet([], subclass);
  cls.construct = ([iterable]) => makeSet(cls, iterable);
  defineComparisons(cls, cls === types.frozenset);
  defineMethods(cls, {
    "__len__(self)": (self) => sizeOf(members(self)),
    "__iter__(self)": (self) => iterateItems(inHashOrder(members(self).keys()), members(self).unknownSize),
    "__contains__(self, item)": (self, item) => dictContains(members(self), item),
    "issubset(self, other)": (self, other) => isTruthy(compareBuiltin("<=", self, makeSet(cls, other))),
    "issuperset(self, other)": (self, other) => isTruthy(compareBuiltin(">=", self, makeSet(cls, other))),
    "isdisjoint(self, other)": (self, other) => !toArray(other).some((item) => members(self).has(item)),
    "copy(self)": (self) => makeSet(cls, self),
  });
}

/** CPython keeps small ints in ascending order, and people rely on it. */
function inHashOrder(items: Value[]): Value[] {
  return items.every((item) => typeof item === "number") ? items.sort((a, b) => a - b) : items;
}

defineMethods(types.frozenset, { "__new__(cls, iterable?)": makeSet });
defineMethods(types.set, {
  "__init__(self, iterable?)": (self, iterable) => void update(members(self), makeSet(types.set, iterable).members),
  "add(self, item)": (self, item) => members(self).set(item, true),
  "discard(self, item)": (self, item) => void members(self).delete(item),
  "remove(self, item)": (self, item) => {
    if (members(self).delete(item) === undefined) missing(members(self), item, undefined);
  },
  "clear(self)": (self) => members(self).clear(),
  "pop(self)": (self) => {
    const [first] = members(self).size > 0 ? members(self).keys() : raise("KeyError", "pop from an empty set");
    members(self).delete(first);
    return first;
  },
});
