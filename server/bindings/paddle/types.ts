// paddle.dtype, places by name, and the keywords that every operator accepts.
import {
  assume,
  builtinClass,
  defineMethods,
  defineProperty,
  expect,
  findAttr,
  type Kwargs,
  type Native,
  PyObject,
  raise,
  Unknown,
  type Value,
} from "../../python";
import { type Device, type DType, DTYPES, gpu, session } from "../../tensor";
import { isMissing, type Operator, operators } from "../bridge";
import { CPU_PLACE, PINNED_PLACE } from "./policy";

export const tensorBase = builtinClass("TensorBase");
const dtypeClass = builtinClass("dtype");

class DTypeValue extends PyObject {
  constructor(readonly dtype: DType) {
    super(dtypeClass);
  }
}

const DTYPE_VALUES = new Map([...DTYPES.values()].map((dtype) => [dtype, new DTypeValue(dtype)]));
/** Paddle spells bfloat16 as uint16 where NumPy has to understand it. */
const OTHER_NAMES: Record<string, string> = {
  float: "float64",
  double: "float64",
  half: "float16",
  int: "int64",
  long: "int64",
  bool_: "bool",
  uint16: "bfloat16",
};

export function dtypeNamed(name: string): DType | undefined {
  return DTYPES.get(Object.hasOwn(OTHER_NAMES, name) ? OTHER_NAMES[name] : name);
}

export function dtypeValue(dtype: DType): Value {
  return DTYPE_VALUES.get(dtype) ?? null;
}

/** A dtype may be given as itself, by name, or as a Python or NumPy type. */
export function dtypeOf(value: Value | undefined): DType | undefined {
  if (value instanceof DTypeValue) return value.dtype;
  if (value instanceof Unknown) assume(`A dtype is unknown, so the usual one is kept: ${value.reason}.`, value.remedy);
  if (isMissing(value) || value instanceof Unknown) return undefined;
  const name = typeof value === "string" ? value : (findAttr(value, "name") ?? findAttr(value, "__name__"));
  return (typeof name === "string" ? dtypeNamed(name) : undefined) ?? raise("TypeError", "this is not a Paddle dtype");
}

defineProperty(dtypeClass, "name", (self) => expect(self, DTypeValue).dtype.name.toUpperCase());
defineMethods(dtypeClass, {
  "__repr__(self)": (self) => `paddle.${expect(self, DTypeValue).dtype.name}`,
  "__deepcopy__(self, memo)": (self) => self,
});

export const typeNames: Record<string, Value> = { dtype: dtypeClass, TensorBase: tensorBase };
for (const [dtype, value] of DTYPE_VALUES) typeNames[dtype.name] = value;

export function placeName(device: Device): string {
  return device.kind === "gpu" ? `gpu:${device.index}` : device === PINNED_PLACE ? "gpu_pinned" : "cpu";
}

/** From a name or a Place. Accelerators of other makers count as the host, and so does a GPU under `--device cpu`. */
export function placeOf(value: Value | undefined): Device | undefined {
  if (isMissing(value) || value instanceof Unknown) return undefined;
  const name = typeof value === "string" ? value : findAttr(value, "_name");
  if (typeof name !== "string") return undefined;
  const [kind, index] = name.toLowerCase().split(":");
  if (session.measured === "host") return CPU_PLACE;
  return kind === "gpu" || kind === "cuda" ? gpu(Number(index) || 0) : kind === "gpu_pinned" ? PINNED_PLACE : CPU_PLACE;
}

/** Since 3.2, Paddle also takes PyTorch's names for arguments. */
const SYNONYMS = new Map(Object.entries({ input: "x", other: "y", dim: "axis", dims: "axis", tensors: "x" }));
const WITHOUT_EFFECT = new Set(["name", "blocking", "non_blocking", "pin_memory", "alpha", "output_size"]);
/** Wrappers hand these on, as None. */
const UNSET = new Set(["out", "device", "rounding_mode"]);

function keywords(args: Value[], kwargs: Kwargs, invoke: Native["invoke"]): Value {
  const kept = [...kwargs].filter(([name, value]) => !WITHOUT_EFFECT.has(name) && !(value === null && UNSET.has(name)));
  return invoke(args, new Map(kept.map(([name, value]) => [SYNONYMS.get(name) ?? name, value])));
}

/** Nearly every function ends in `name`, which wrappers pass by position too. */
const withName = (signature: string): string =>
  /\*|\(\)|[( ]name\b/.test(signature) ? signature : signature.replace(/\)$/, ", name?)");

export function paddleOperators(table: Record<string, Operator>): Record<string, Native> {
  const named = Object.entries(table).map(([signature, implementation]) => [withName(signature), implementation]);
  return operators(Object.fromEntries(named), { keywords });
}
