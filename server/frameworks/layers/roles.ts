import type { Role } from "../../memory/log";
import { PyDict, PySequence, type Value } from "../../python";
import { setRole } from "../../tensor";
import { unwrap } from "../bridge";

/** Deep enough for an optimizer's lists inside its dict of dicts, and an end to cycles. */
const MAX_DEPTH = 4;

/** Gives a role to a tensor or to those in a container. What shares a parameter's memory stays a parameter. */
export function assignRole(value: Value, role: Role, depth = 0): void {
  const tensor = unwrap(value);
  if (tensor) {
    if (tensor.storage.allocation?.role !== "parameter") setRole(tensor, role);
  } else if (depth < MAX_DEPTH) {
    const items = value instanceof PyDict ? value.map.values() : value instanceof PySequence ? value.items : [];
    for (const item of items) assignRole(item, role, depth + 1);
  }
}
