// Searches combinations of levers, least intrusive first, for those that make a run fit.
import type { Draft } from "../fixes/draft";
import { lowersPeak, type Outcome } from "../fixes/proposal";
import type { Estimate } from "../shared/estimate";
import type { Phase } from "../shared/report";
import { stopIfCancelled } from "../shared/watchdog";
import { fitsComfortably, fitsWithHeadroom } from "./largest-batch";
import type { Lever } from "./lever";
import { LEVERS } from "./levers";
import { microBatches } from "./micro-batches";

const MAX_COMBINATIONS = 3;
const PHASES: Phase[] = ["forward", "backward", "optimizer"];
/** The allocator's cached blocks can make a phase fail that needs less than the whole budget. */
const NEAR_LIMIT = 0.8;

const COSTLY_LEVERS = LEVERS.filter(({ intrusiveness }) => intrusiveness > 0);

type Verdict = (estimate: Estimate | undefined) => boolean;

interface Goal {
  name: string;
  isMet: (estimate: Estimate) => boolean;
}

export interface Applied {
  name: string;
  cost: string | undefined;
  outcomes: Outcome[];
}

export interface Combination {
  draft: Draft;
  applied: Applied[];
}

/** Undefined when the lever does not apply, or its effect cannot be estimated. */
function extend({ draft, applied }: Combination, lever: Lever, isEnough?: Goal["isMet"]): Combination | undefined {
  stopIfCancelled();
  const outcomes = lever.pull(draft, isEnough);
  const edited = outcomes.at(-1)?.draft;
  if (!edited?.estimateComparableTo(draft)) return undefined;
  return { draft: edited, applied: [...applied, { name: lever.name, cost: lever.cost, outcomes }] };
}

/** The script with the free levers pulled, where they lower the peak. */
export function withoutWaste(draft: Draft): Combination {
  return LEVERS.filter(({ intrusiveness }) => intrusiveness === 0).reduce<Combination>(
    (combination, lever) => {
      const next = extend(combination, lever);
      return next && lowersPeak({ before: combination.draft.estimate, after: next.draft.estimate })
        ? next
        : combination;
    },
    { draft, applied: [] },
  );
}

/** Whether it lowers a phase that is too large. If not, no combination needs it there, which spares all that would. */
function relieves({ estimate: before }: Draft, { estimate: after }: Draft): boolean {
  if (!before || !after) return false;
  const isLowered = (phase: Phase): boolean =>
    before.phasePeakBytes[phase] > before.budgetBytes * NEAR_LIMIT &&
    after.phasePeakBytes[phase] < before.phasePeakBytes[phase];
  return PHASES.some(isLowered) || fitsWithHeadroom(after) || lowersPeak({ before, after });
}

/** What `relieves` can tell with no trial. A lever that moves no tensor at all is for the allocator to judge. */
function mayRelieve({ estimate }: Draft, { keeps = {} }: Lever): boolean {
  const open = PHASES.filter((phase) => keeps[phase] !== 1);
  const isLarge = (phase: Phase): boolean =>
    !!estimate && estimate.phasePeakBytes[phase] > estimate.budgetBytes * NEAR_LIMIT;
  return open.length === 0 || open.length === PHASES.length || open.some(isLarge);
}

/** Whether the levers could make it fit, were each to do its utmost. */
function mayFit({ phasePeakBytes, peak, budgetBytes }: Estimate, levers: readonly Lever[]): boolean {
  const leastOf = (phase: Phase): number =>
    levers.reduce((bytes, { keeps }) => bytes * (keeps?.[phase] ?? 0), phasePeakBytes[phase]);
  return PHASES.every((phase) => leastOf(phase) - (peak?.breakdown.scratch ?? 0) <= budgetBytes);
}

function subsetsOf<Item>(items: readonly Item[]): Item[][] {
  return items.reduce<Item[][]>((subsets, item) => [...subsets, ...subsets.map((subset) => [...subset, item])], [[]]);
}

const weightOf = (levers: readonly Lever[]): number => levers.reduce((sum, lever) => sum + lever.intrusiveness, 0);

export class CombinationSearch {
  private readonly built = new Map<string, Combination | undefined>();

  /** With `mustShrinkState`, only combinations that can make the weights, gradients or optimizer state smaller are tried. */
  constructor(
    private readonly base: Combination,
    private readonly mustShrinkState = false,
  ) {}

  /** No result holds another, so each has only fixes that it needs. A tight fit counts only when there is no other. */
  *fitting(): Generator<Combination, boolean> {
    return (yield* this.passing(fitsComfortably)) || (yield* this.passing(fitsWithHeadroom));
  }

  /** Returns whether there was any. */
  private *passing(fits: Verdict): Generator<Combination, boolean> {
    const candidates = subsetsOf(COSTLY_LEVERS)
      .filter((levers) => !this.mustShrinkState || levers.some(({ shrinksState }) => shrinksState))
      .sort((a, b) => weightOf(a) - weightOf(b) || a.length - b.length);
    const found: Lever[][] = [];
    for (const levers of candidates) {
      if (found.length >= MAX_COMBINATIONS) break;
      if (found.some((earlier) => earlier.every((lever) => levers.includes(lever)))) continue;
      const combination = this.build(this.base, levers, fits);
      if (!combination || combination.applied.length === 0 || !fits(combination.draft.estimate)) continue;
      found.push(levers);
      yield combination;
    }
    return found.length > 0;
  }

  /** Every lever that helps, short of micro-batches. */
  leanest(): Combination {
    return COSTLY_LEVERS.filter((lever) => lever !== microBatches).reduce(
      (combination, lever) => this.relieved(combination, lever) ?? combination,
      this.base,
    );
  }

  private build(from: Combination, levers: readonly Lever[], fits: Verdict): Combination | undefined {
    const [lever, ...later] = levers;
    const { estimate } = from.draft;
    if (!lever) return from;
    if (!estimate || !mayFit(estimate, levers)) return undefined;
    // An edit is worth its checks only if it fits, or leaves the later levers a chance.
    if (later.length === 0) return this.relieved(from, lever, { name: fits.name, isMet: fits });
    const chance = { name: later.map(({ name }) => name).join(), isMet: (after: Estimate) => mayFit(after, later) };
    if (later.every(({ keeps }) => keeps) && !this.relieved(from, lever, chance)) return undefined;
    const next = this.relieved(from, lever);
    return next && this.build(next, later, fits);
  }

  private relieved(from: Combination, lever: Lever, goal?: Goal): Combination | undefined {
    const key = `${[...from.applied, lever].map(({ name }) => name).join()} ${goal?.name}`;
    if (!this.built.has(key)) {
      const next = mayRelieve(from.draft, lever) ? extend(from, lever, goal?.isMet) : undefined;
      this.built.set(key, next && relieves(from.draft, next.draft) ? next : undefined);
    }
    return this.built.get(key);
  }
}
