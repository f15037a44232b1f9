// TOML text as Python values.
import { parse, TomlError } from "smol-toml";
import { PyDict } from "../runtime/dicts";
import { raise } from "../runtime/errors";
import { asString, natives, strictNative } from "../runtime/natives";
import { intFrom } from "../runtime/numbers";
import { PyFloat, PyList, type Value } from "../runtime/objects";
import { inert } from "../runtime/run";

function convert(data: unknown): Value {
  if (typeof data === "bigint") return intFrom(data);
  if (typeof data === "number") return new PyFloat(data);
  if (typeof data === "string" || typeof data === "boolean") return data;
  if (data instanceof Date) return inert("datetime");
  if (Array.isArray(data)) return new PyList(data.map(convert));
  return PyDict.of(Object.entries(data as object).map(([key, value]) => [key, convert(value)]));
}

function parseToml(text: Value): Value {
  try {
    return convert(parse(asString(text), { integersAsBigInt: true }));
  } catch (error) {
    if (error instanceof TomlError) raise("ValueError", `invalid TOML on line ${error.line}`);
    throw error;
  }
}

export function tomlNatives(): Record<string, Value> {
  return natives({ "parse_toml(text)": parseToml }, strictNative);
}
