// `repr` and `str`.
import { callSpecial } from "./calls";
import { DictView, identityOf, PyDict, PySet } from "./dicts";
import { PyFunction } from "./frames";
import {
  Boxed,
  ELLIPSIS,
  Native,
  NOT_IMPLEMENTED,
  PyBytes,
  PyClass,
  PyFloat,
  PyList,
  PyModule,
  PyObject,
  PyRange,
  PySlice,
  PyTuple,
  types,
  unbox,
  Unknown,
  type Value,
} from "./objects";
import { checkSize } from "./sequences";

const UNKNOWN_TEXT = "<unknown>";

/** Python's `str`, which is unknown for an unknown value. */
export function strOrUnknown(value: Value): string | Unknown {
  return typeof value === "string" ? value : textFrom(value, "__str__");
}

export function str(value: Value): string {
  const text = strOrUnknown(value);
  return typeof text === "string" ? text : UNKNOWN_TEXT;
}

export function repr(value: Value): string {
  const text = textFrom(value, "__repr__");
  return typeof text === "string" ? text : UNKNOWN_TEXT;
}

function textFrom(value: Value, method: string): string | Unknown {
  if (value instanceof Unknown) return value.derive();
  if (!(value instanceof PyObject)) return builtinRepr(value);
  const text = unbox(callSpecial(value, method) ?? null);
  return typeof text === "string" || text instanceof Unknown ? text : builtinRepr(value);
}

export function floatRepr(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  if (Math.abs(value) >= 1e16 || Math.abs(value) < 1e-4) return padExponent(value.toExponential());
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

export function padExponent(text: string): string {
  return text.replace(/e([+-])(\d)$/, "e$10$2");
}

const ESCAPED = new Map(Object.entries({ "\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\" }));

function quote(text: string, highestPlain: number): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/[^ -&(-[\]-~]/g, (character) => {
    const code = character.charCodeAt(0);
    if (character === "'") return mark === "'" ? "\\'" : character;
    const isPlain = code > 0xa0 && code <= highestPlain;
    return ESCAPED.get(character) ?? (isPlain ? character : `\\x${code.toString(16).padStart(2, "0")}`);
  });
  return mark + escaped + mark;
}

export function qualifiedClassName(cls: PyClass): string {
  const [module, name] = [cls.attrs.get("__module__"), cls.attrs.get("__qualname__")];
  return `${typeof module === "string" && module !== "builtins" ? `${module}.` : ""}${typeof name === "string" ? name : cls.name}`;
}

const beingShown = new Set<PyObject>();

/** The repr of a value's built-in content, whatever a subclass overrides. */
export function builtinRepr(value: Value): string {
  if (typeof value === "string") return quote(value, Infinity);
  if (typeof value === "boolean") return value ? "True" : "False";
  if (!(value instanceof PyObject)) return value === null ? "None" : String(value);
  if (value instanceof PyFloat) return floatRepr(value.value);
  if (value instanceof Boxed) return builtinRepr(value.value);
  if (value instanceof PyBytes) return `b${quote(value.text, 0)}`;
  if (beingShown.has(value)) return value instanceof PyDict ? "{...}" : "[...]";
  beingShown.add(value);
  try {
    const text = containerRepr(value) ?? objectRepr(value);
    checkSize(text.length);
    return text;
  } finally {
    beingShown.delete(value);
  }
}

function containerRepr(value: PyObject): string | undefined {
  const join = (items: Value[]): string => items.map(repr).join(", ");
  if (value instanceof PyList) return `[${join(value.items)}]`;
  if (value instanceof PyTuple) return `(${join(value.items)}${value.items.length === 1 ? "," : ""})`;
  if (value instanceof PyDict)
    return `{${value
      .entries()
      .map(([k, v]) => `${repr(k)}: ${repr(v)}`)
      .join(", ")}}`;
  if (value instanceof DictView) return `dict_${value.part}([${join(value.snapshot())}])`;
  if (value instanceof PySlice) return `slice(${join([value.start, value.stop, value.step])})`;
  if (value instanceof PyRange)
    return `range(${join([value.start, value.stop, ...(value.step === 1 ? [] : [value.step])])})`;
  if (!(value instanceof PySet)) return undefined;
  const members = value.members.size > 0 ? `{${join(value.members.keys())}}` : "";
  return value.cls === types.set && members ? members : `${value.cls.name}(${members})`;
}

function objectRepr(value: PyObject): string {
  if (value === ELLIPSIS) return "Ellipsis";
  if (value === NOT_IMPLEMENTED) return "NotImplemented";
  if (value instanceof PyClass) return `<class '${qualifiedClassName(value)}'>`;
  if (value instanceof PyModule) return `<module '${value.name}'>`;
  if (value instanceof Native) return `<built-in function ${value.name}>`;
  const label =
    value instanceof PyFunction ? `function ${value.code.qualifiedName}` : `${qualifiedClassName(value.cls)} object`;
  return `<${label} at 0x${identityOf(value).toString(16)}>`;
}
