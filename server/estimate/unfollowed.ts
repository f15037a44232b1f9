// What a call into code that is not followed means for the figures. Most, such as logging, mean nothing.
import { backwardWithoutLoss, movesToDevice } from "../bindings/batches";
import { tensorsIn, TensorValue, UnreadArray } from "../bindings/bridge";
import { forEachReachable } from "../memory/lifetimes";
import {
  assume,
  BoundMethod,
  PyDict,
  PyFunction,
  PyIterator,
  PyObject,
  run,
  SHAPE_COMMENT,
  skipped,
  Unknown,
  type Value,
} from "../python";
import type { Tensor } from "../tensor";

const TRAINING_CALLS = [".backward", ".zero_grad", ".fit", ".generate", ".cuda"];
const CHANGES_WEIGHTS = /\.(requires_grad_|(named_)?parameters|half|bfloat16)$/;

/** The messages about work that was left out whole, and so has made no other size wrong. */
export const asides = (): Set<string> => new Set();

const skipAside: typeof skipped = (message, ...rest) => {
  run.state(asides).add(message);
  skipped(message, ...rest);
};

export function listUnfollowedCall(callee: Unknown, args: Value[], result: Unknown | undefined): void {
  const { owner = null, path = "", reason, remedy } = callee;
  const handed = args.map(userFunctionIn).find((fn) => fn && mayUseDevice(fn, !callee.isInert, new Set()));
  if (handed)
    skipped(`${handed.code.name}() is given to code that is not followed, so it is not counted: ${reason}.`, remedy);
  if (callee.isInert) return;
  if (path.endsWith(".backward")) {
    skipped(`The loss is unknown, so the backward pass starts from what the layers had made: ${reason}.`, remedy);
    backwardWithoutLoss();
  } else if (result instanceof UnreadArray && result.batchSize !== undefined) {
    const isAskedAbout = result.field !== undefined;
    if (movesToDevice(path, args) && !isAskedAbout)
      assume(`This batch is sized by the first layer that takes it: ${reason}.`);
  } else if (owner instanceof Unknown && movesToDevice(path, args)) {
    const advice = owner.remedy ?? { kind: "comment" as const, text: SHAPE_COMMENT };
    skipAside(`Something of unknown size goes to the GPU: ${owner.reason}.`, advice, owner.namedAt);
  } else if (changesPartOfLayer(callee) || [owner, ...args].some(bearsOnDevice)) {
    // It may quantise, freeze or shard what it is given.
    const takesLayer = changesPartOfLayer(callee) || [owner, ...args].some(isLayer);
    if (takesLayer) run.doubts.distrustModel();
    (takesLayer ? skipped : skipAside)(`${path.replace(/^\./, "") || "This call"} is not followed: ${reason}.`, remedy);
  }
}

function userFunctionIn(value: Value): PyFunction | undefined {
  const partial = value instanceof PyObject && value.cls.name === "partial" ? value.attrs?.get("func") : undefined;
  const fn = value instanceof BoundMethod ? value.func : (partial ?? value);
  return fn instanceof PyFunction && fn.module.origin === "user" ? fn : undefined;
}

/** Judged from the names in it and in the functions that it names. A logger's callback counts only if it trains. */
function mayUseDevice(fn: PyFunction, countsModels: boolean, seen: Set<PyFunction>): boolean {
  if (seen.has(fn)) return false;
  seen.add(fn);
  const names = fn.code.names();
  if (TRAINING_CALLS.some((name) => names.has(name))) return true;
  const named = [...names].map((name) => fn.module.attrs.get(name));
  return [...named, ...fn.closure.map(({ value }) => value)].some((value = null) => {
    const inner = userFunctionIn(value);
    return inner ? mayUseDevice(inner, countsModels, seen) : countsModels && isLayer(value);
  });
}

function isLayer(value: Value): boolean {
  return value instanceof PyObject && value.attrs?.get("_parameters") instanceof PyDict;
}

/** As in `model.text_model.encoder.requires_grad_(False)`, where the installed release has no such part. */
function changesPartOfLayer(callee: Unknown): boolean {
  let whole: Value = callee;
  while (whole instanceof Unknown) whole = whole.owner ?? null;
  return CHANGES_WEIGHTS.test(callee.path ?? "") && isLayer(whole);
}

/** Whether an unknown function could allocate device memory with this: a device tensor, a parameter or a layer. */
function bearsOnDevice(value: Value): boolean {
  // A single number with no graph is a metric on its way to a log.
  const matters = ({ storage, parameterId, numel, requiresGrad }: Tensor): boolean =>
    parameterId !== 0 || (storage.allocation !== undefined && (numel > 1 || requiresGrad));
  if (isLayer(value)) return true;
  if (!(value instanceof PyIterator)) return tensorsIn(value).some(matters);
  let found = false;
  forEachReachable([value], (object) => (found ||= object instanceof TensorValue && matters(object.tensor)));
  return found;
}
