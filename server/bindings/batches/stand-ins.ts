// Makes up the input of a layer that is given an unread batch, from what the source says of it and what the layer needs.
import {
  asIndex,
  assume,
  isAboutData,
  Unknown,
  callMethod,
  importModule,
  str,
  type Kwargs,
  PySequence,
  type PyObject,
  run,
  sizesAsStated,
  toArray,
  type Value,
} from "../../python";
import { session } from "../../tensor";
import { asRows, learnShape, TensorValue, UnreadArray } from "../bridge";
import type { Axis } from "../bridge/outline";
import { batches } from "./fields";
import { forwardPasses } from "./lost-loss";
import { dataSize, namedBatchSize, namesSeriesOnly } from "./sizes";

/** In what a layer needs: any number of axes. */
const ANY_AXES = "...";
const IMAGE_CHANNELS: Axis["size"][] = [1, 3];

/** `needed` holds sizes, roles, and None for the batch. */
function sizesFor(array: UnreadArray, needed: Axis["size"][]): Axis["size"][] {
  const known = array.outline?.axes.map(({ size }) => size) ?? [array.batchSize];
  if (needed[0] !== ANY_AXES) {
    const fits = known.length === needed.length || (known.length < needed.length && !array.outline?.isClosed);
    // Images of a known size that a volume's layer takes are the frames of a clip.
    const isClip = fits && needed[2] === "depth" && known[2] === undefined && known[3] !== undefined;
    const isSeries = needed[2] === "side" && !IMAGE_CHANNELS.includes(needed[1]) && namesSeriesOnly();
    const roles = isClip ? needed.with(2, "frames") : isSeries ? needed.toSpliced(2, 2, "nodes", "tokens") : needed;
    return roles.map((size, axis) => (fits && array.outline ? known[axis] : undefined) ?? size ?? array.batchSize);
  }
  const features = needed.at(1);
  const last = known.at(-1);
  const hasLast =
    array.outline?.isClosed || (known.length > 1 && (last === undefined || last === features || !features));
  const sizes = hasLast ? known.with(-1, last ?? features) : [...known, features];
  // Where the source has stated the length of a window, the axis that is left holds its columns.
  const role = known.slice(1).some((size) => size !== undefined) ? "features" : "tokens";
  return sizes.map((size, axis) => size ?? (axis === 0 ? array.batchSize : role));
}

function inputFor(layer: PyObject, array: UnreadArray, hasMoreInputs: boolean): Value {
  if (array.standIn) return array.standIn;
  const needs = callMethod(importModule("_stand_ins"), "needs_of", [layer, hasMoreInputs]);
  if (!(needs instanceof PySequence)) return array;
  const [axes, dtype] = needs.items;
  const needed = toArray(axes).map((size) => (typeof size === "number" || typeof size === "string" ? size : undefined));
  const sizes = sizesFor(array, needed);
  const isRankGuessed = needed[0] === ANY_AXES && (array.outline?.axes.length ?? 1) === 1 && !array.outline?.isClosed;
  learnShape(array, sizes, str(dtype));
  const shape = sizes.map((size) => (typeof size === "string" ? dataSize(size, array.reason, false) : (size ?? 1)));
  if (isRankGuessed) run.doubts.open("both");
  const { namedAt } = array;
  const askedAt = array.field ? undefined : namedAt;
  const stated = askedAt && sizesAsStated(askedAt, shape);
  assume(
    `The input is taken to be (${shape.join(", ")}), from the source and the first layer that takes it: ${array.reason}.`,
    stated && { kind: "comment", text: `# vramlens: shape=(${stated.join(", ")}) dtype=${str(dtype)} device=gpu` },
    askedAt,
  );
  batches().firstStandIn ??= { ...(namedAt ?? run.place), size: shape[0] };
  const made = run.host.declareTensor({ shape, dtype: str(dtype), isOnDevice: true });
  return made instanceof TensorValue ? (array.standIn = made) : array;
}

/** Data that a whole model is given is a batch, however it got there. With no batch size, it is all the rows at once. */
function asUnreadBatch(value: Value): Value {
  if (!(value instanceof Unknown) || value.isInert || value.isCount || value.isNumber) return value;
  if ((value instanceof UnreadArray && value.batchSize !== undefined) || !isAboutData(value.reason)) return value;
  // What is left of a pass that was not followed is no input.
  if (forwardPasses().lostOutputs.has(value.reason)) return value;
  const allRows = (): number => asIndex(Object.assign(value.derive(), { isCount: true }));
  return asRows(value, () => namedBatchSize() ?? allRows()) ?? value;
}

/** `args` are those of a layer's call, the layer first. */
export function settleInput(layer: PyObject, args: Value[], kwargs: Kwargs | undefined): void {
  if (session.log.scope === undefined && !run.isLoadingData)
    for (let at = 1; at < args.length; at++) args[at] = asUnreadBatch(args[at]);
  const [name, input] = args.length > 1 ? [undefined, args[1]] : (kwargs?.entries().next().value ?? []);
  if (!(input instanceof UnreadArray) || input.batchSize === undefined) return;
  const standIn = inputFor(layer, input, args.length + (kwargs?.size ?? 0) > 2);
  if (name === undefined) args[1] = standIn;
  else kwargs?.set(name, standIn);
}
