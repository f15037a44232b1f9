// Tells loops over a dataset, whose length has no bound, from loops over a few scales, crops or decoding steps.
import type { Call, Expression, Node } from "../syntax/ast";
import { modelCalledBy } from "./models";
import type { Project } from "./project";
import { primarySourcesOf, sliceOf } from "./slice";
import { outputOf } from "./tensors";
import { activityOf, isBatchLoop, isOptimizerStep, iteratesLoader } from "./training";
import { calledName, callsIn, encloses, iterableOf, type Loop, loopsOf, scopeOf } from "./tree";

const isFedBy = (project: Project, value: Expression, loop: Node): boolean =>
  primarySourcesOf(project, value).some((source) => "site" in source && source.site === loop);

/** It goes over pieces of one batch or of one output, which add up to no more than that. */
function splitsOneBatch(project: Project, loop: Loop, iterable: Expression): boolean {
  if (outputOf(project, iterable.kind === "Call" ? (iterable.args[0]?.value ?? iterable) : iterable)) return true;
  const isChunked = primarySourcesOf(project, iterable).some(
    (source) => source.kind === "Call" && /^(chunk|split|unbind)$/.test(calledName(source) ?? ""),
  );
  return loopsOf(loop).some((outer) => {
    const isSibling = (call: Call) =>
      !encloses(loop, call) && loopsOf(call)[0] === outer && modelCalledBy(project, call);
    if (isChunked) return [...sliceOf(project, [iterable], true).definitions].some(({ site }) => site === outer);
    return isFedBy(project, iterable, outer) && (isBatchLoop(project, outer) || callsIn(outer).some(isSibling));
  });
}

/** It may be a list that is written out. A `zip` is as short as its shortest part. */
function isShort(project: Project, iterable: Expression): boolean {
  if (iterable.kind === "Call" && project.isCallTo(iterable, /^builtins\.(zip|enumerate)$/))
    return iterable.args.some(({ value, name }) => name === undefined && isShort(project, value));
  const isWrittenOut = (node: Expression) => node.kind === "Tuple" || (node.kind === "List" && node.items.length > 0);
  return project.originsOf(iterable).some((it) => it.kind === "expression" && isWrittenOut(it.node));
}

/** `forwards` are the forward passes in question, which must be fed by the loop unless it is over a data loader. */
export function walksDataset(project: Project, loop: Loop, forwards: readonly Call[]): boolean {
  if (iteratesLoader(project, loop)) return true;
  const iterable = iterableOf(loop);
  if (!iterable || isShort(project, iterable)) return false;
  // A loop that runs backward and leaves the update to the code after it walks micro-batches.
  const { once } = activityOf(project, loop);
  const isUpdatedAfter = scopeOf(loop).calls.some((call) => call.start > loop.end && isOptimizerStep(project, call));
  if (once.has("backward") && !once.has("step") && isUpdatedAfter) return false;
  // A forward pass in a helper is fed through the call of that helper.
  const leadsToOne = (call: Call) =>
    forwards.includes(call) ||
    project.calleesOf(call).some(({ scope }) => forwards.some((it) => scopeOf(it) === scope));
  const isFed = callsIn(loop).some(
    (call) => leadsToOne(call) && call.args.some((it) => isFedBy(project, it.value, loop)),
  );
  return isFed && !splitsOneBatch(project, loop, iterable);
}
