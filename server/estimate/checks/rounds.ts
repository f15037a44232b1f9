// What the rounds of a probe, each a step on a slice of the batch, say about running that step in micro-batches.
import { tensorsIn } from "../../bindings/bridge";
import { Unknown, type Value } from "../../python";
import type { BatchDependence, Remark, ResultLeaf, Tree } from "../../shared/checks";
import type { Place } from "../../shared/place";
import { bool, Tensor } from "../../tensor";
import { addRemark, remarkAt } from "./calls";
import { type Dependence, Dependences, SEES_MICRO_BATCH } from "./dependence";
import { Execution, type Write } from "./state";
import { hashText, operandsOf } from "./trace";
import { mapTree, treeOf } from "./trees";

export class Round extends Execution {
  loss: Tensor | undefined = undefined;
  results: Tree<Value>[] = [];
  hasFailed = false;

  constructor(
    readonly count: number,
    readonly isWhole: boolean,
  ) {
    super();
  }

  /** The same for rounds that ran the same operators. */
  get path(): number {
    return hashText(`${!!this.loss} ${this.steps.map(({ name }) => name).join()}`);
  }

  /** The line that made it, if this round did. */
  originOf(tensor: Tensor | undefined): Place | undefined {
    return this.steps.find(({ results }) => tensor && results.some(({ identity }) => identity === tensor))?.call.place;
  }

  end(results: readonly Value[]): void {
    this.results = results.map((value) => treeOf(value));
    this.close();
  }
}

/** `opening` and `first` are of one size, so whatever the second of them changes is not due to its size. */
type Rounds = Record<"opening" | "first" | "second" | "single", Round>;

interface Fault {
  /** That of the step, if none is given. */
  place?: Place;
  predicate: string;
}

const faultOf = (remark: Remark): Fault => ({ place: remark, predicate: remark.predicate });

/** A tensor of losses is summed by the backward pass. */
function weightingOf({ kind, power }: Dependence): "sum" | "mean" | undefined {
  const total = power + Number(kind === "rows");
  return total === 1 ? "sum" : total === 0 ? "mean" : undefined;
}

function resultOf(dependences: Dependences, value: Value, twin: Value | undefined): ResultLeaf & { changes: Remark[] } {
  const [[first], [second]] = [operandsOf(value), operandsOf(twin ?? null)];
  if (value === twin && !(value instanceof Unknown)) return { joinedBy: "any one", changes: [] };
  const isUntraced = value instanceof Unknown && !dependences.madeBy(value);
  if (!first || !second || isUntraced) return { joinedBy: "nothing", changes: [] };
  const dependence = dependences.of(first, second);
  const { kind, power, axis, isInOrder, fault } = dependence;
  const changes = [...dependence.changes];
  const isTensor = first.identity instanceof Tensor;
  if (kind === "fixed" && power === 0) return { joinedBy: "any one", changes };
  if (!fault && axis !== undefined && isInOrder && power === 0) return { joinedBy: "rows", axis, changes };
  const isFlag = first.identity instanceof Tensor && first.identity.dtype === bool;
  const joinedBy = fault || kind === "rows" || isFlag ? undefined : weightingOf(dependence);
  return joinedBy ? { joinedBy, isTensor, changes } : { joinedBy: "nothing", changes };
}

function judgeWrites(
  writes: Write[],
  { first }: Rounds,
  dependences: Dependences,
  facts: BatchDependence,
): Fault | undefined {
  const counter = writes.find(({ replacement }) => !replacement);
  if (counter)
    return { place: counter, predicate: `changes ${counter.name ?? "a container"}, and would for every micro-batch` };
  const rejoined = new Set<Value>();
  for (const result of first.results) mapTree(result, (value) => rejoined.add(value));
  for (const write of writes) {
    const held = write.replacement && !rejoined.has(write.replacement) ? tensorsIn(write.replacement) : [];
    if (held.some((tensor) => (dependences.madeBy(tensor)?.kind ?? "fixed") !== "fixed"))
      addRemark(
        facts.changes,
        remarkAt(write, `sets ${write.name ?? "an item"}, which now holds the last micro-batch's`),
      );
  }
  return undefined;
}

/** As `squeeze()` does, which then broadcasts or fails to join. */
function dropsDimension(single: Round, first: Round): boolean {
  const ranksOf = ({ steps }: Round): string => steps.map(({ results }) => results[0].shape?.length).join();
  return ranksOf(single) !== ranksOf(first);
}

const outlineOf = (results: BatchDependence["results"]): string =>
  JSON.stringify(results, (key, value: unknown) => (key === "changes" ? undefined : value));

/** Adds to `facts`, which earlier paths through the same step may have filled. */
export function verdictOn(rounds: Rounds, hasIgnoredLabels: boolean, facts: BatchDependence): Fault | undefined {
  const { opening, first, second, single } = rounds;
  const dependences = new Dependences([first.count, second.count], hasIgnoredLabels);
  const unmatched = dependences.follow(first.steps, second.steps);
  if (unmatched) return { place: unmatched.call.place, predicate: "does other work for another number of samples" };
  const stateFault = judgeWrites(first.writesAfter(opening), rounds, dependences, facts);
  if (stateFault) return stateFault;
  for (const { call } of first.overwritesAfter(opening))
    addRemark(facts.changes, remarkAt(call.place, "updates a tensor in place, now once for every micro-batch"));

  const results = first.results.map((tree, at) =>
    mapTree(tree, (value, twin) => resultOf(dependences, value, twin), second.results[at]),
  );
  if (facts.results.length === 0) facts.results = results;
  if (outlineOf(facts.results) !== outlineOf(results))
    return { predicate: "gives results of another kind in later steps" };

  const loss = first.loss && dependences.madeBy(first.loss);
  if (loss?.fault) return faultOf(loss.fault);
  if (loss) {
    const weighting = loss.kind === "fixed" ? undefined : weightingOf(loss);
    if (!weighting || weighting !== (facts.loss ??= weighting))
      return { predicate: "leads to a loss that is neither a sum nor a mean over the batch" };
    for (const change of loss.changes) addRemark(facts.changes, change);
  }
  facts.needsPairs ||=
    single.hasFailed ||
    dropsDimension(single, first) ||
    facts.changes.some(({ predicate }) => predicate.endsWith(SEES_MICRO_BATCH));
  return undefined;
}
