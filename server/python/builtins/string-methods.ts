// str and bytes.
import { isTruthy } from "../runtime/comparison";
import { PyDict } from "../runtime/dicts";
import { raise } from "../runtime/errors";
import { formatPercent, formatTemplate } from "../runtime/formatting";
import { iterateItems, toArray, toList } from "../runtime/iteration";
import {
  asIndex,
  asString,
  defineMethods,
  expect,
  type Implementation,
  markPure,
  native,
  strictNative,
} from "../runtime/natives";
import { numberOf } from "../runtime/numbers";
import {
  MethodWrapper,
  NOT_IMPLEMENTED,
  PyBytes,
  PyList,
  PySlice,
  PyTuple,
  types,
  unbox,
  Unknown,
  type Value,
} from "../runtime/objects";
import { checkSize, positionIn, sliceBounds, sliceOf, unknownIn } from "../runtime/sequences";
import { strOrUnknown } from "../runtime/text";
import { defineConversion } from "./number-methods";
import { defineComparisons } from "./shared-methods";

type StringMethod = (self: string, ...args: Value[]) => Value;

function defineStringMethods(table: Record<string, StringMethod>): void {
  const entries = Object.entries(table).map(([signature, method]): [string, Implementation] => [
    signature,
    (self, ...args) => method(asString(self), ...args),
  ]);
  defineMethods(types.str, Object.fromEntries(entries), strictNative);
}

function bounded(text: string): string {
  checkSize(text.length);
  return text;
}

function repeat(self: string, times: Value): Value {
  if (numberOf(times) === undefined) return NOT_IMPLEMENTED;
  checkSize(self.length * asIndex(times));
  return self.repeat(Math.max(0, asIndex(times)));
}

function strip(self: string, characters: Value, left: boolean, right: boolean): string {
  const strips = (character: string): boolean =>
    characters === null ? /\s/.test(character) : asString(characters).includes(character);
  let [start, end] = [0, self.length];
  while (left && start < end && strips(self[start])) start++;
  while (right && end > start && strips(self[end - 1])) end--;
  return self.slice(start, end);
}

function split(self: string, separator: Value, limit: Value): string[] {
  if (separator === "") raise("ValueError", "empty separator");
  const parts = separator === null ? self.split(/\s+/).filter(Boolean) : self.split(asString(separator));
  const count = asIndex(limit);
  if (count < 0 || parts.length <= count) return parts;
  if (separator !== null) return [...parts.slice(0, count), parts.slice(count).join(asString(separator))];
  return [
    ...parts.slice(0, count),
    parts.slice(0, count).reduce((rest, part) => rest.slice(part.length).trimStart(), self.trimStart()),
  ];
}

const reverse = (text: string): string => Array.from(text).reverse().join("");

function find(self: string, part: Value, from: Value, to: Value, isLast: boolean): number {
  const { start, stop } = sliceBounds(new PySlice(from, to, null), self.length);
  const window = self.slice(start, stop);
  const index = isLast ? window.lastIndexOf(asString(part)) : window.indexOf(asString(part));
  return index < 0 ? -1 : index + start;
}

function partition(self: string, separator: Value, index: number, missing: string[]): Value {
  const mark = asString(separator);
  return new PyTuple(index < 0 ? missing : [self.slice(0, index), mark, self.slice(index + mark.length)]);
}

function padding(self: string, width: Value, fill: Value): string {
  checkSize(asIndex(width));
  return asString(fill).repeat(Math.max(0, asIndex(width) - self.length));
}

const found = (index: number): number => (index < 0 ? raise("ValueError", "substring not found") : index);
const options = (value: Value): string[] => (value instanceof PyTuple ? value.items : [value]).map(asString);
const title = (text: string): string =>
  text.replace(/\p{L}+/gu, (word) => word[0].toUpperCase() + word.slice(1).toLowerCase());

defineStringMethods({
  "__len__(self)": (self) => self.length,
  "__str__(self)": (self) => self,
  "__iter__(self)": (self) => iterateItems(Array.from(self)),
  "__contains__(self, part)": (self, part) => self.includes(asString(part)),
  "__getitem__(self, key)": (self, key) =>
    key instanceof PySlice
      ? (unknownIn(key)?.derive() ?? sliceOf(self, key).join(""))
      : self[positionIn(self.length, key, "string")],
  "__add__(self, other)": (self, other) =>
    typeof unbox(other) === "string" ? bounded(self + asString(other)) : NOT_IMPLEMENTED,
  "__mul__(self, times)": repeat,
  "__rmul__(self, times)": repeat,
  "__mod__(self, values)": formatPercent,
  "format(self, *args, **kwargs)": formatTemplate,
  "format_map(self, mapping)": (self, mapping) => formatTemplate(self, new PyTuple([]), mapping),
  "join(self, iterable)": (self, iterable) => {
    const { items, unknownSize } = toList(iterable);
    return (
      (unknownSize ?? items.find((item) => item instanceof Unknown))?.derive() ??
      bounded(items.map(asString).join(self))
    );
  },
  "split(self, sep?, maxsplit?)": (self, separator = null, limit = -1) => new PyList(split(self, separator, limit)),
  "rsplit(self, sep?, maxsplit?)": (self, separator = null, limit = -1) =>
    new PyList(
      split(reverse(self), separator && reverse(asString(separator)), limit)
        .map(reverse)
        .reverse(),
    ),
  "splitlines(self, keepends?)": (self, keepEnds) =>
    new PyList(
      (self.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? []).map((line) =>
        isTruthy(keepEnds) ? line : line.replace(/[\r\n]+$/, ""),
      ),
    ),
  "partition(self, sep)": (self, mark) => partition(self, mark, self.indexOf(asString(mark)), [self, "", ""]),
  "rpartition(self, sep)": (self, mark) => partition(self, mark, self.lastIndexOf(asString(mark)), ["", "", self]),
  "strip(self, chars?)": (self, characters = null) => strip(self, characters, true, true),
  "lstrip(self, chars?)": (self, characters = null) => strip(self, characters, true, false),
  "rstrip(self, chars?)": (self, characters = null) => strip(self, characters, false, true),
  "removeprefix(self, prefix)": (self, prefix) =>
    self.startsWith(asString(prefix)) ? self.slice(asString(prefix).length) : self,
  "removesuffix(self, suffix)": (self, suffix) =>
    self.endsWith(asString(suffix)) ? self.slice(0, self.length - asString(suffix).length) : self,
  "startswith(self, prefix, start?)": (self, prefix, start = 0) =>
    options(prefix).some((option) => self.startsWith(option, asIndex(start))),
  "endswith(self, suffix)": (self, suffix) => options(suffix).some((option) => self.endsWith(option)),
  "find(self, sub, start?, end?)": (self, part, start = null, end = null) => find(self, part, start, end, false),
  "rfind(self, sub, start?, end?)": (self, part, start = null, end = null) => find(self, part, start, end, true),
  "index(self, sub, start?, end?)": (self, part, start = null, end = null) =>
    found(find(self, part, start, end, false)),
  "rindex(self, sub, start?, end?)": (self, part, start = null, end = null) =>
    found(find(self, part, start, end, true)),
  "count(self, sub)": (self, part) => (part === "" ? self.length + 1 : self.split(asString(part)).length - 1),
  "replace(self, old, new, count?)": (self, old, replacement, limit = -1) => {
    const parts = old === "" ? ["", ...Array.from(self), ""] : split(self, old, limit);
    checkSize(parts.length * asString(replacement).length);
    return parts.join(asString(replacement));
  },
  "lower(self)": (self) => self.toLowerCase(),
  "casefold(self)": (self) => self.toLowerCase(),
  "upper(self)": (self) => self.toUpperCase(),
  "title(self)": title,
  "capitalize(self)": (self) => self.slice(0, 1).toUpperCase() + self.slice(1).toLowerCase(),
  "swapcase(self)": (self) =>
    self.replace(/\p{L}/gu, (c) => (c === c.toLowerCase() ? c.toUpperCase() : c.toLowerCase())),
  "expandtabs(self, tabsize?)": (self, size = 8) => self.replaceAll("\t", padding("", size, " ")),
  "ljust(self, width, fillchar?)": (self, width, fill = " ") => self + padding(self, width, fill),
  "rjust(self, width, fillchar?)": (self, width, fill = " ") => padding(self, width, fill) + self,
  "center(self, width, fillchar?)": (self, width, fill = " ") => {
    const margin = padding(self, width, fill);
    const left = (margin.length >> 1) + (margin.length & asIndex(width) & 1);
    return margin.slice(0, left) + self + margin.slice(left);
  },
  "zfill(self, width)": (self, width) => self.replace(/^[-+]?/, (sign) => sign + padding(self, width, "0")),
  "islower(self)": (self) => self === self.toLowerCase() && self !== self.toUpperCase(),
  "isupper(self)": (self) => self === self.toUpperCase() && self !== self.toLowerCase(),
  "istitle(self)": (self) => self === title(self) && self !== self.toLowerCase(),
  "encode(self, encoding?, errors?)": (self) => new PyBytes(Buffer.from(self).toString("latin1")),
  "translate(self, table)": (self, table) =>
    Array.from(self, (character) => {
      const mapped = expect(table, PyDict).get(character.codePointAt(0) ?? 0);
      return mapped === undefined
        ? character
        : typeof mapped === "number"
          ? String.fromCodePoint(mapped)
          : asString(mapped ?? "");
    }).join(""),
});

const CHARACTER_TESTS = {
  isdigit: /^\p{Nd}+$/u,
  isdecimal: /^\p{Nd}+$/u,
  isnumeric: /^\p{N}+$/u,
  isalpha: /^\p{L}+$/u,
  isalnum: /^[\p{L}\p{N}]+$/u,
  isspace: /^\s+$/,
  isascii: /^\p{ASCII}*$/u,
  isprintable: /^\P{C}*$/u,
  isidentifier: /^[\p{XID_Start}_]\p{XID_Continue}*$/u,
};
for (const [name, pattern] of Object.entries(CHARACTER_TESTS)) {
  defineStringMethods({ [`${name}(self)`]: (self) => pattern.test(self) });
}

const makeTranslation = native("maketrans(source, target?, dropped?)", (source, target = "", dropped = "") => {
  const pairs: [Value, Value][] =
    source instanceof PyDict
      ? source.entries()
      : Array.from(asString(source), (character, index) => [character, asString(target)[index]]);
  const all = [...pairs, ...Array.from(asString(dropped), (character): [Value, Value] => [character, null])];
  return PyDict.of(all.map(([key, value]) => [typeof key === "string" ? (key.codePointAt(0) ?? 0) : key, value]));
});
types.str.define("maketrans", new MethodWrapper(types.staticmethod, makeTranslation, false));

const decode = (bytes: PyBytes): string => Buffer.from(bytes.text, "latin1").toString();
const byteValues = (bytes: Value): number[] => [...Buffer.from(expect(bytes, PyBytes).text, "latin1")];

defineConversion(types.str, "object?, encoding?, errors?", (value = "", encoding) =>
  value instanceof PyBytes && encoding !== undefined ? decode(value) : strOrUnknown(value),
);
defineComparisons(types.str, true);

function repeatBytes(self: Value, times: Value): Value {
  const text = repeat(expect(self, PyBytes).text, times);
  return typeof text === "string" ? new PyBytes(text) : text;
}

types.bytes.construct = ([source = 0]) => {
  if (source instanceof Unknown) return source.derive();
  if (typeof source === "number") return new PyBytes(padding("", source, "\0"));
  return new PyBytes(
    (typeof source === "string" ? Buffer.from(source) : Buffer.from(toArray(source).map(asIndex))).toString("latin1"),
  );
};
defineComparisons(types.bytes, true);
defineMethods(
  types.bytes,
  {
    "__len__(self)": (self) => expect(self, PyBytes).text.length,
    "__iter__(self)": (self) => iterateItems(byteValues(self)),
    "__add__(self, other)": (self, other) =>
      new PyBytes(bounded(expect(self, PyBytes).text + expect(other, PyBytes).text)),
    "__mul__(self, times)": repeatBytes,
    "__rmul__(self, times)": repeatBytes,
    "__getitem__(self, key)": (self, key) => {
      const { text } = expect(self, PyBytes);
      return key instanceof PySlice
        ? new PyBytes(sliceOf(text, key).join(""))
        : text.charCodeAt(positionIn(text.length, key, "bytes"));
    },
    "__mod__(self, values)": (self, values) => {
      const text = formatPercent(expect(self, PyBytes).text, values);
      return typeof text === "string" ? new PyBytes(text) : text;
    },
    "decode(self, encoding?, errors?)": (self) => decode(expect(self, PyBytes)),
  },
  strictNative,
);

markPure(Object.fromEntries(types.str.attrs));
