// Learns what a run's guesses are worth by running it again with other values. That decides which guessed conditions
// matter, takes the arm of each that needs more memory, and gives the range of the peak.
import { createScriptModule, runScript } from "../python/interpreter";
import type { Branch } from "../python/runtime/guesses";
import type { Estimate, Overrides, SizeGuess } from "../shared/estimate";
import { breakEvenOf } from "./break-even";
import { REFUSES_ALLOCATIONS } from "./out-of-memory";
import { withRange } from "./range";
import { recalled } from "./recall";
import { withTriedRemedies } from "./remedies";
import { dropIrrelevantSizes, solveShapes } from "./solve";
import { type Program, runTrial, type Trial, troubleIn } from "./trial";
import type { Job } from "./with-run";

/** Work for all the reruns of one estimate. With more, ranges of large projects close, and their estimates take longer. */
const RERUN_WORK = 2_000_000;
const MAX_RERUNS = 10;

export class Exploration {
  /** The run that the estimate reports. */
  chosen: Trial;
  /** Runs with other values that the guesses allow. */
  readonly alternatives: Trial[] = [];
  /** A guess that matters could not be tried. */
  hasUntried = false;
  /** Those of the chosen run. */
  overrides: Overrides;
  private workLeft = RERUN_WORK;
  private rerunsLeft = MAX_RERUNS;

  constructor(
    private readonly job: Job,
    private readonly program: Program,
  ) {
    this.overrides = job.request.overrides ?? {};
    this.chosen = runTrial(job, program);
  }

  /** The chosen run with these values changed, if the budget allows it. */
  tryWith(changes: Overrides): Trial | undefined {
    return this.rerunsLeft > 0 && this.chosen.work <= this.workLeft ? this.rerun(changes) : undefined;
  }

  /** The same, whatever it costs. */
  rerun(changes: Overrides): Trial {
    const trial = this.probe(changes);
    this.rerunsLeft--;
    this.workLeft -= trial.work;
    return trial;
  }

  /** The same, for a search that has a budget of its own. */
  probe(changes: Overrides): Trial {
    const request = { ...this.job.request, overrides: { ...this.overrides, ...changes } };
    return runTrial({ ...this.job, request, output: undefined, onFirstStep: undefined }, this.program);
  }

  /** `trial` is the run with `changes`. */
  choose(trial: Trial, changes: Overrides): void {
    this.chosen = trial;
    this.overrides = { ...this.overrides, ...changes };
  }

  /** What was asked for is no guess to explore. */
  isGiven({ id }: { id: string }): boolean {
    return this.job.request.overrides?.[id] !== undefined;
  }
}

/** Lets `program` drive the interpreter, as often as its guesses ask for, and sizes what happened. */
export function interpret(job: Job, program: Program): Estimate {
  const exploration = new Exploration(job, program);
  solveShapes(exploration);
  showUnsurvivedOutOfMemory(exploration);
  dropIrrelevantSizes(exploration);
  const matters = weighBranches(exploration);
  tryBounds(exploration);
  const estimate = { ...withRange(exploration, matters), settled: Object.entries(exploration.overrides) };
  if (!job.request.advises) return estimate;
  const assumptions = withTriedRemedies(job, program, exploration, estimate);
  return { ...estimate, assumptions, breakEven: breakEvenOf(exploration) };
}

/** The same for the request's script, run as `python` would run it. */
export function interpretScript(job: Job): Estimate {
  return recalled("estimate", job.request, job.files, (files) =>
    interpret({ ...job, files }, () => runScript(createScriptModule())),
  );
}

/** A script that skips every batch for lack of memory does not fit in any useful sense. */
function showUnsurvivedOutOfMemory(exploration: Exploration): void {
  const { catchesOutOfMemory, estimate } = exploration.chosen;
  if (!catchesOutOfMemory || estimate.trainingLoops.length > 0 || estimate.beforeBackwardBytes > 0) return;
  const changes = { [REFUSES_ALLOCATIONS]: false };
  exploration.choose(exploration.rerun(changes), changes);
}

const peakOf = ({ estimate }: Trial): number => estimate.peakAllocatedBytes;
const flipped = (branches: Branch[]): Overrides => Object.fromEntries(branches.map(({ id, value }) => [id, !value]));

/** Returns the ids of the guessed conditions that are not shown to leave the peak as it is. */
function weighBranches(exploration: Exploration): Set<string> {
  const open = [...exploration.chosen.doubts.branches.values()].filter((branch) => !exploration.isGiven(branch));
  const matters = new Set<string>();
  const weigh = (branches: Branch[]): void => {
    const { chosen } = exploration;
    const trial = exploration.tryWith(flipped(branches));
    if (trial && peakOf(trial) === peakOf(chosen) && troubleIn(trial) <= troubleIn(chosen)) return;
    if (trial && branches.length > 1) return halves(branches).forEach(weigh);
    // An arm that fails at once, such as one that needs a checkpoint, is not how the script is run.
    if (trial && peakOf(trial) <= peakOf(chosen) && troubleIn(trial) > troubleIn(chosen)) return;
    for (const { id } of branches) matters.add(id);
    if (!trial) exploration.hasUntried = true;
    else if (peakOf(trial) > peakOf(chosen) && troubleIn(trial) <= troubleIn(chosen)) {
      exploration.alternatives.push(chosen);
      exploration.choose(trial, flipped(branches));
    } else exploration.alternatives.push(trial);
  };
  // Most of the quiet ones do not matter, and one run clears them all.
  const [listed, quiet] = [true, false].map((isListed) => open.filter((branch) => branch.isListed === isListed));
  if (quiet.length > 0) weigh(quiet);
  for (const branch of listed) weigh([branch]);
  // The arm that was chosen may have led to conditions of its own.
  const later = [...exploration.chosen.doubts.branches.values()].filter(
    (branch) => !exploration.isGiven(branch) && !open.some(({ id }) => id === branch.id),
  );
  if (later.length > 0) weigh(later);
  return matters;
}

function halves<Item>(items: Item[]): Item[][] {
  return [items.slice(0, items.length >> 1), items.slice(items.length >> 1)];
}

/** The least that a size can be. */
const SMALLEST_SIZE = 1;

function tryBounds(exploration: Exploration): void {
  const { doubts } = exploration.chosen;
  const sizes = [...doubts.sizes.values()];
  const tryAt = (side: "above" | "below", boundOf: (size: SizeGuess) => number): void => {
    const moved = sizes.filter((size) => boundOf(size) !== size.value);
    if (moved.length === 0) return;
    const trial = exploration.tryWith(Object.fromEntries(moved.map((size) => [size.id, boundOf(size)])));
    if (trial) exploration.alternatives.push(trial);
    if (side === "below") doubts.isOpenBelow ||= !trial;
    else doubts.isOpenAbove ||= !trial || troubleIn(trial) > troubleIn(exploration.chosen);
  };
  doubts.isOpenAbove ||= sizes.some(({ high }) => high === null);
  if (!doubts.isOpenAbove) tryAt("above", ({ high, value }) => high ?? value);
  // Without a stated bound, the weights alone are nearly as good a low end as a run would give.
  const isWorthARun = sizes.every(({ low }) => low !== null) || exploration.chosen.estimate.fits === false;
  doubts.isOpenBelow ||= !isWorthARun;
  if (!doubts.isOpenBelow) tryAt("below", ({ low, value }) => low ?? Math.min(value, SMALLEST_SIZE));
}
