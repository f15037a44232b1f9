// Element types and the rules that combine them.

export type DTypeKind = "bool" | "int" | "float" | "complex";

export interface DType {
  readonly name: string;
  readonly bytes: number;
  readonly kind: DTypeKind;
  readonly signed: boolean;
}

export const DTYPES = new Map<string, DType>();

function define(name: string, bytes: number, kind: DTypeKind, signed = true): DType {
  const dtype = { name, bytes, kind, signed };
  DTYPES.set(name, dtype);
  return dtype;
}

export const bool = define("bool", 1, "bool", false);
export const uint8 = define("uint8", 1, "int", false);
export const uint16 = define("uint16", 2, "int", false);
export const uint32 = define("uint32", 4, "int", false);
export const uint64 = define("uint64", 8, "int", false);
export const int8 = define("int8", 1, "int");
export const int16 = define("int16", 2, "int");
export const int32 = define("int32", 4, "int");
export const int64 = define("int64", 8, "int");
export const float16 = define("float16", 2, "float");
export const bfloat16 = define("bfloat16", 2, "float");
export const float32 = define("float32", 4, "float");
export const float64 = define("float64", 8, "float");
export const complex32 = define("complex32", 4, "complex");
export const complex64 = define("complex64", 8, "complex");
export const complex128 = define("complex128", 16, "complex");
for (const format of ["e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu"]) define(`float8_${format}`, 1, "float");

export const KIND_RANK: Record<DTypeKind, number> = { bool: 0, int: 1, float: 2, complex: 3 };

/** Whether tensors of this type can carry gradients. */
export function isInexact(dtype: DType): boolean {
  return dtype.kind === "float" || dtype.kind === "complex";
}

export function toComplex(dtype: DType): DType {
  if (dtype.kind === "complex") return dtype;
  return dtype === float64 ? complex128 : dtype === float16 ? complex32 : complex64;
}

export function toReal(dtype: DType): DType {
  if (dtype.kind !== "complex") return dtype;
  return dtype === complex128 ? float64 : dtype === complex32 ? float16 : float32;
}

/** The type in which GPU kernels accumulate sums and keep statistics. */
export function accumulatorType(dtype: DType): DType {
  if (dtype.kind === "float") return dtype === float64 ? float64 : float32;
  if (dtype.kind === "complex") return dtype === complex32 ? complex64 : dtype;
  return int64;
}

export function promoteTypes(a: DType, b: DType): DType {
  if (a === b) return a;
  if (a.kind === "complex" || b.kind === "complex") return toComplex(promoteTypes(toReal(a), toReal(b)));
  if (a.kind !== b.kind) return KIND_RANK[a.kind] > KIND_RANK[b.kind] ? a : b;
  if (a.kind === "float" && a.bytes === b.bytes) return float32;
  if (a.signed === b.signed) return a.bytes > b.bytes ? a : b;
  const [signed, unsigned] = a.signed ? [a, b] : [b, a];
  if (signed.bytes > unsigned.bytes) return signed;
  return unsigned.bytes === 1 ? int16 : unsigned.bytes === 2 ? int32 : int64;
}
