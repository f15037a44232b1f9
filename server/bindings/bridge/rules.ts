// Puts a framework's operators under its rulebook, so that their failed checks count as the script's errors.
import { type ExceptionName, Native, PySequence, run, Unknown, type Value } from "../../python";
import { type ErrorKind, follow, type Rulebook } from "../../tensor/rulebook";

export const EXCEPTIONS: Record<ErrorKind, ExceptionName> = {
  runtime: "RuntimeError",
  index: "IndexError",
  value: "ValueError",
  type: "TypeError",
};

/** Whether the running operator was called by real code: at once, or through shipped modules that mirror the real ones. */
export function isCalledThrough(mirrors?: RegExp): boolean {
  let { frame } = run;
  while (frame?.module.origin === "model" && mirrors?.test(frame.module.name)) frame = frame.caller;
  return frame?.module.origin !== "model";
}

/** Operators take it for a scalar or a position and say nothing, though it may have a shape and a type of its own. */
function isShapeless(value: Value): boolean {
  if (typeof value !== "object") return false;
  if (value instanceof Unknown) return value.guess === undefined;
  return value instanceof PySequence && value.items.some(isShapeless);
}

export function ruled({ name, invoke }: Native, rules: Rulebook): Native {
  return new Native(name, (args, kwargs) => {
    if (!run.hasGap && args.some(isShapeless)) run.hasGap = true;
    const outer = follow(rules);
    try {
      return invoke(args, kwargs);
    } finally {
      follow(outer);
    }
  });
}

export function allRuled(table: Record<string, Native>, rules: Rulebook): Record<string, Native> {
  return Object.fromEntries(Object.entries(table).map(([name, operator]) => [name, ruled(operator, rules)]));
}
