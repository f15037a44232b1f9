// A parameter made from data that cannot be read has no size, unless it takes the place of one that has.
import { assume, call, run, skipped, type Unknown, type Value, withdrawSkipped } from "../../python";
import type { Place } from "../../shared/place";
import { unwrap } from "../bridge";

const newUnsized = () => new Map<Value, { cause: Unknown; place: Place; makeLike: Value }>();

/** `makeLike` makes the parameter from a tensor of the right shape. */
export function unsizedParameter(cause: Unknown, makeLike: Value): Unknown {
  const parameter = cause.derive();
  run.state(newUnsized).set(parameter, { cause, place: run.place, makeLike });
  skipped(`A parameter of unknown size is left out: ${cause.reason}`);
  return parameter;
}

/** What a layer gets when `value` is assigned over its member `replaced`. */
export function inPlaceOf(replaced: Value | undefined, value: Value): Value {
  const unsized = run.state(newUnsized);
  const made = unsized.get(value);
  if (!made || replaced === undefined || !unwrap(replaced)) return value;
  unsized.delete(value);
  const { file, line } = made.place;
  const isLast = [...unsized.values()].every(({ place }) => place.file !== file || place.line !== line);
  if (isLast) withdrawSkipped(made.place);
  assume(
    `These weights are taken to be as large as those that they replace: ${made.cause.reason}.`,
    undefined,
    made.place,
  );
  return call(made.makeLike, [replaced]);
}
