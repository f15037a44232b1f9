// Format specifications, `str.format` and the `%` operator.
import { getAttr } from "./attributes";
import { callSpecial } from "./calls";
import { raise } from "./errors";
import { getItem } from "./items";
import { asIndex, asString } from "./natives";
import { intFrom, numberOf, roundHalfEven } from "./numbers";
import { PyFloat, PyObject, PyTuple, unbox, Unknown, type Value } from "./objects";
import { checkSize } from "./sequences";
import { floatRepr, padExponent, repr, str, strOrUnknown } from "./text";

type Text = string | Unknown;

const SPECIFICATION = /^(?:(.)?([<>^=]))?([-+ ])?(#)?(0)?(\d+)?([,_])?(?:\.(\d+))?([a-zA-Z%])?$/su;
const RADIXES = new Map(Object.entries({ d: 10, n: 10, x: 16, X: 16, o: 8, b: 2 }));

/** Python's `format`, after an optional `!r`-style conversion. */
export function format(value: Value, specification: string, conversion?: string): Text {
  if (value instanceof Unknown) return value.derive();
  if (conversion) return formatBuiltin(conversion === "s" ? str(value) : repr(value), specification);
  if (!(value instanceof PyObject) || !value.cls.definition) return formatBuiltin(value, specification);
  const text = callSpecial(value, "__format__", [specification]) ?? null;
  return text instanceof Unknown ? text : asString(text);
}

/** `object.__format__`. A number's specification on an object, such as a tensor, formats it as a number. */
export function formatBuiltin(value: Value, specification: string): Text {
  if (specification === "") return strOrUnknown(value);
  const parts = SPECIFICATION.exec(specification) ?? raise("ValueError", `Invalid format specifier '${specification}'`);
  const [, fill, align, sign, alternate, zero, width, grouping, digits, type = ""] = parts as (string | undefined)[];
  const precision = digits === undefined ? undefined : Math.min(Number(digits), 100);
  const plain = value instanceof PyObject && type && type !== "s" ? numberFrom(value) : unbox(value);
  if (plain instanceof Unknown) return plain.derive();
  const number = numberOf(plain);
  const padding = { fill: fill ?? (zero ? "0" : " "), width: Number(width ?? 0) };
  if (number === undefined) return pad("", str(plain).slice(0, precision), align ?? "<", padding);
  const radix = plain instanceof PyFloat ? undefined : RADIXES.get(type || "d");
  const magnitude = typeof plain === "bigint" ? (plain < 0n ? -plain : plain) : Math.abs(number);
  let body = radix ? magnitude.toString(radix) : formatFloat(Math.abs(number), type.toLowerCase(), precision);
  if (grouping) body = body.replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, grouping));
  if (type !== type.toLowerCase()) body = body.toUpperCase();
  const signText = number < 0 || Object.is(number, -0) ? "-" : sign === "-" ? "" : (sign ?? "");
  const prefix = signText + (alternate && radix && radix !== 10 ? `0${type}` : "");
  return pad(prefix, body, align ?? (zero ? "=" : ">"), padding);
}

function numberFrom(value: PyObject): Value {
  return numberOf(value) === undefined ? (callSpecial(value, "__float__") ?? value) : unbox(value);
}

function pad(prefix: string, body: string, align: string, { fill, width }: { fill: string; width: number }): string {
  checkSize(width);
  const missing = Math.max(0, width - prefix.length - body.length);
  if (align === "=") return prefix + fill.repeat(missing) + body;
  const before = align === ">" ? missing : align === "^" ? missing >> 1 : 0;
  return fill.repeat(before) + prefix + body + fill.repeat(missing - before);
}

/** `toFixed` rounds exact ties away from zero, and Python rounds them to even. */
export function toFixed(value: number, digits: number): string {
  const isTie = Number.isInteger(value * 2 ** (digits + 1)) && Math.abs((value * 10 ** digits) % 1) === 0.5;
  return (isTie ? roundHalfEven(value * 10 ** digits) / 10 ** digits : value).toFixed(digits);
}

function formatFloat(value: number, type: string, precision: number | undefined): string {
  if (!Number.isFinite(value) || (type === "" && precision === undefined)) return floatRepr(value);
  const digits = precision ?? 6;
  if (type === "f") return toFixed(value, digits);
  if (type === "%") return `${toFixed(value * 100, digits)}%`;
  if (type === "e") return padExponent(value.toExponential(digits));
  const significant = Math.max(1, digits);
  const scientific = value.toExponential(significant - 1);
  const exponent = Number(scientific.split("e")[1]);
  const isFixed = exponent >= -4 && exponent < significant;
  const text = isFixed ? toFixed(value, Math.min(100, significant - 1 - exponent)) : padExponent(scientific);
  const trimmed = text.replace(/(\.\d*?)0*(?=e|$)/, "$1").replace(/\.(?=e|$)/, "");
  return type === "" && isFixed && !trimmed.includes(".") ? `${trimmed}.0` : trimmed;
}

/** Like `String.replace`, but the result is unknown if any replacement is. */
function substitute(template: string, pattern: RegExp, replace: (groups: (string | undefined)[]) => Text): Text {
  let missing: Unknown | undefined;
  const text = template.replace(pattern, (...groups: string[]) => {
    const replacement = replace(groups);
    if (typeof replacement === "string") return replacement;
    missing = replacement;
    return "";
  });
  checkSize(text.length);
  return missing ?? text;
}

const FIELD = /\{\{|\}\}|\{([^{}!:]*)(?:!(\w))?(?::((?:[^{}]|\{[^{}]*\})*))?\}/g;

/** `str.format`. */
export function formatTemplate(template: string, args: Value, named: Value): Text {
  let nextIndex = 0;
  const expand = (text: string): Text =>
    substitute(text, FIELD, ([whole = "", field, conversion, specification = ""]) => {
      if (field === undefined) return whole[0];
      const head = /^[^.[]*/.exec(field)?.[0] ?? "";
      let value = /^\d*$/.test(head) ? getItem(args, head === "" ? nextIndex++ : Number(head)) : getItem(named, head);
      for (const [, attribute, key] of field.matchAll(/\.([^.[]+)|\[([^\]]*)\]/g)) {
        value = attribute ? getAttr(value, attribute) : getItem(value, /^\d+$/.test(key) ? Number(key) : key);
      }
      const expanded = expand(specification);
      return typeof expanded === "string" ? format(value, expanded, conversion) : expanded;
    });
  return expand(template);
}

const CONVERSION = /%(?:\(([^)]*)\))?([-+ #0]*)(\d+|\*)?(?:\.(\d+|\*))?l?([a-zA-Z%])/g;

/** `template % values`. */
export function formatPercent(template: string, values: Value): Text {
  if (values instanceof Unknown) return values.derive();
  const queue = values instanceof PyTuple ? [...values.items] : [values];
  const take = (): Value =>
    queue.length > 0 ? (queue.shift() ?? null) : raise("TypeError", "not enough arguments for format string");
  const size = (text: string | undefined): string => (text === "*" ? String(asIndex(take())) : (text ?? ""));
  return substitute(template, CONVERSION, ([, key, flags = "", width, precision, type = ""]) => {
    if (type === "%") return "%";
    const sizes = size(width) + (precision ? `.${size(precision)}` : "");
    const given = key === undefined ? take() : getItem(values, key);
    const align = flags.includes("-") ? "<" : "";
    if ("sra".includes(type)) return format(given, sizes && (align || ">") + sizes, type);
    if (type === "c") return typeof given === "number" ? String.fromCodePoint(given) : str(given);
    const value = given instanceof PyObject ? numberFrom(given) : given;
    const style = align + ["+", " ", "#", "0"].filter((flag) => flags.includes(flag)).join("");
    if (!"diu".includes(type)) return format(value, style + sizes + type);
    return format(value instanceof PyFloat ? intFrom(Math.trunc(value.value)) : value, `${style}${sizes}d`);
  });
}
