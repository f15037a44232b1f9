// The run's side of the two probes with which the `accumulate` fix studies a training step. See `PROBE`.
import { tensorsIn, unwrap } from "../../bindings/bridge";
import { Native, numberOf, PyIterator, PySlice, run, StopRun, type Value } from "../../python";
import type { Branch } from "../../python/runtime/guesses";
import { type BatchDependence, PROBE, type StepInputs } from "../../shared/checks";
import type { Place } from "../../shared/place";
import { Tensor } from "../../tensor";
import type { Inspector } from "../trial";
import {
  addRemark,
  clearsGradients,
  drawsOutsideFramework,
  failureCount,
  isNative,
  remarkAt,
  watchCalls,
} from "./calls";
import { DRAWS_RANDOM } from "./dependence";
import { watchGradientFlow } from "./gradient-flow";
import { ignoresLabels } from "./losses";
import { Round, verdictOn } from "./rounds";
import { watchState } from "./state";
import { Fingerprints, type Step, Tracer } from "./trace";
import { mapTree, treeOf } from "./trees";

function defineBuiltin(name: string, invoke: (args: Value[]) => Value | void): void {
  run.builtins.set(name, new Native(name, (args) => invoke(args) ?? null));
}

/**
 * It holds between runs, since a source counts by its shape and by how often it had been written when the step first read
 * it. `firstSteps` are those of that first execution.
 */
function fingerprintOf(loss: Tensor | undefined, steps: readonly Step[], firstSteps = steps): number | undefined {
  const reads = firstSteps.flatMap(({ operands }) => operands).reverse();
  const versions = new Map(reads.map((operand) => [operand.storage, operand.version]));
  const fingerprints = new Fingerprints(
    (operand) => `${operand.shape?.join()} ${versions.get(operand.storage) ?? operand.version}`,
  );
  for (const step of steps) if (step.operands.some(({ shape }) => shape)) fingerprints.add(step);
  return loss && (fingerprints.of(loss) ?? 0);
}

export const inspectStepInputs: Inspector<StepInputs | undefined> = () => {
  const tracer = new Tracer();
  let facts: StepInputs | undefined;
  let given: Value[] = [];
  defineBuiltin(PROBE.inputs, (args) => {
    const describe = (value: Value) =>
      mapTree(treeOf(value), (leaf) => ({
        shape: unwrap(leaf)?.shape,
        number: numberOf(leaf),
        hasHistory: !!unwrap(leaf)?.gradFn,
      }));
    if (facts?.lossFingerprint === undefined) {
      facts = {
        variables: args.map((value) => ({ value: describe(value), isOptional: false })),
        lossFingerprint: undefined,
      };
      [given, tracer.steps] = [[...args], []];
      return;
    }
    for (const [at, value] of args.entries())
      if (given[at] === null) facts.variables[at] = { value: describe(value), isOptional: true };
    throw new StopRun("The step has been seen twice.");
  });
  watchCalls((call, proceed) => {
    if (!facts || !tracer.steps || !isNative(call, "_backward")) return proceed();
    facts.lossFingerprint = fingerprintOf(tensorsIn(call.args[0])[0], tracer.steps);
    tracer.steps = undefined;
    if (given.includes(null)) return proceed();
    throw new StopRun("The step has been seen.");
  });
  return () => facts;
};

/** The id of a library's branch ends with its reason. Those only pick the faster of two ways to one result. */
const isOwnTestOfData = ({ id, reason }: Branch): boolean => reason.includes("tensor's data") && !id.endsWith(reason);

class Slices extends PyIterator {
  constructor(private readonly counts: Iterator<number>) {
    super();
  }

  override get isJumpable(): boolean {
    return false;
  }

  next(): Value | undefined {
    const count = this.counts.next();
    return count.done ? undefined : new PySlice(0, count.value, null);
  }
}

/**
 * Each time the script comes to the step, it runs on a small slice. If that takes a new path through the code, it also
 * runs on others for comparison. Those rounds skip the backward pass; a last one on the whole batch lets the script go on.
 */
export const inspectBatchDependence: Inspector<BatchDependence> = (host) => {
  const facts: BatchDependence = { results: [], changes: [], needsPairs: false };
  const tracer = new Tracer();
  const pathsSeen = new Set<number>();
  let round: Round | undefined;
  let running: Round | undefined;
  let hasIgnoredLabels = false;

  function stop(place: Place, predicate: string, isError: boolean): never {
    facts.fault = { ...remarkAt(place, predicate), isError };
    throw new StopRun("The step cannot run on slices.");
  }

  function* play(count: number, kind: "slice" | "single" | "whole"): Generator<number, Round> {
    const [played, failures] = [(round = new Round(count, kind === "whole")), failureCount()];
    yield count;
    played.hasFailed = failureCount() > failures;
    const error = played.hasFailed && kind === "slice" && [...run.errors, ...run.possibleErrors.values()].at(-1);
    if (error) stop(error, `would raise ${error.message}`, true);
    return played;
  }

  function* countsFor(size: number, place: Place): Generator<number> {
    const [small, large] = size > 2 ? [2, 3] : [1, 2];
    const opening = size > 1 ? yield* play(small, "slice") : undefined;
    if (opening && !pathsSeen.has(opening.path)) {
      const [first, second] = [yield* play(small, "slice"), yield* play(large, "slice")];
      pathsSeen.add(opening.path).add(first.path);
      const fault = verdictOn({ opening, first, second, single: yield* play(1, "single") }, hasIgnoredLabels, facts);
      if (fault) stop(fault.place ?? place, fault.predicate, false);
    }
    const whole = yield* play(size, "whole");
    facts.lossFingerprint ??= fingerprintOf(whole.loss, whole.steps, opening?.steps);
  }

  defineBuiltin(PROBE.rounds, ([size]) => new Slices(countsFor(numberOf(size) ?? 0, run.place)));
  defineBuiltin(PROBE.begin, () => {
    running = round;
    run.doubts.branches.clear();
    tracer.steps = round?.steps;
  });
  defineBuiltin(PROBE.end, (results) => {
    [running, tracer.steps] = [undefined, undefined];
    round?.end(results);
    for (const branch of run.doubts.branches.values())
      if (isOwnTestOfData(branch))
        addRemark(facts.changes, remarkAt(branch, "decides by a value of the batch, now for each micro-batch"));
  });
  watchState(host, () => (running?.isWhole ? undefined : running));
  watchGradientFlow(
    () => !!running,
    () => stop(run.place, "works on gradients during the backward pass, and would see only a micro-batch's", false),
  );
  watchCalls((call, proceed) => {
    const { name, args, place } = call;
    hasIgnoredLabels ||= ignoresLabels(call);
    if (running && clearsGradients(call)) stop(place, "clears the gradients, and would for every micro-batch", false);
    if (running && drawsOutsideFramework(call)) addRemark(facts.changes, remarkAt(place, DRAWS_RANDOM));
    const origin = !running && /^(retain_grads?|register_hook)$/.test(name) && round?.originOf(unwrap(args[0]));
    if (origin) stop(origin, "makes a result whose gradient is wanted for the whole batch", false);
    if (!running || !isNative(call, "_backward")) return proceed();
    running.loss = tensorsIn(call.args[0])[0];
    tracer.steps = undefined;
    return running.isWhole ? proceed() : null;
  });
  return () => facts;
};
