// Works out a loop's later passes without running them, for as long as each is like one that has been run.
//
// Only variables that some guard depends on are worked out. Where a block of passes repeats with steady increments, a
// sweep tells how often it will, and the simulation leaps there.
import type { Automaton, Transition } from "./automaton";
import { PyError } from "../runtime/errors";
import type { Value } from "../runtime/objects";
import { run } from "../runtime/run";
import { line, type Sweep, type Swept, type Term, UNPREDICTABLE, type Variable } from "./terms";
import { capturingPins, type Guard, type Outcome, outcomeOf } from "./varying";

/** Guards to evaluate in one simulation. More lets longer irregular loops stay exact, and makes their estimates slower. */
const MAX_WORK = 1_000_000;
const WORK_PER_STEP = 8;
/** A rough course looks for each pass among this many of the latest transitions. */
const ROUGH_TRANSITIONS = 24;
/** A block that would repeat this often has no end. */
const ENDLESS = 2 ** 40;
const MAX_BLOCK = 20_000;
/** After a leap over fewer blocks than this, a block of another length is tried. */
const GOOD_LEAP = 32;
/** A counter that is set back by hand shows no period, so lengths up to this are tried in turn. */
const MAX_TRIED_BLOCK = 48;

/**
 * - "exact" takes only steady transitions, and ends in the state that it began in, which the real program is in.
 * - "replay" repeats an inner loop for another pass of the outer one, and takes whatever was run.
 * - "rough" passes over any mix of outcomes that have each been seen, and stops for a new one or the largest number.
 */
export type Mode = "exact" | "replay" | "rough";

export interface Course {
  count: number;
  end: "limit" | "head" | "news" | "endless" | "budget";
  state: number;
  /** How often each transition was taken, those taken latest last. */
  visits: Map<Transition, number>;
  /** A guard was passed over that could not be worked out. */
  isBlind: boolean;
}

function attempt<Result>(compute: () => Result): Result | undefined {
  try {
    return compute();
  } catch (error) {
    if (error === UNPREDICTABLE || error instanceof PyError) return undefined;
    throw error;
  }
}

function outcomeNow({ term }: Guard): Outcome | undefined {
  return attempt(() => outcomeOf(term.evaluate()));
}

export const valueNow = (term: Term): Value | undefined => attempt(() => term.evaluate());

export function holds(guard: Guard): boolean {
  return outcomeNow(guard) === guard.outcome;
}

/** It starts from the variables' `now`, and leaves the live ones as they are after its course. */
export class Simulation {
  private course!: Course;
  private optimizerSteps = 0;
  private work = 0;
  /** The latest count at which the simulation could hand back to the real program. */
  private landing = 0;
  private records = new Map<string, number>();
  private recordAt: number | undefined;
  private latest: Transition | undefined;

  private readonly live: readonly Variable[];
  private readonly recent: readonly Transition[];

  constructor(
    private readonly automaton: Automaton,
    private readonly mode: Mode,
    private readonly start: number,
    private readonly maxOptimizerSteps = Infinity,
  ) {
    this.live = automaton.steering().live;
    this.recent = mode === "rough" ? automaton.all.slice(-ROUGH_TRANSITIONS).reverse() : [];
  }

  /** `wantsRunUp` leaves one pass to run before the loop's head fails, so that the loop ends with real values. */
  run(limit: number, wantsRunUp = false): Course {
    const initial = this.live.map(({ now }) => now);
    const first = this.follow(limit);
    let count = this.recordAt ?? this.landing;
    const end = this.recordAt === undefined ? first.end : "news";
    if (end === "head" && wantsRunUp && count > 0) count--;
    if (end === "endless") count = 0;
    // Going again to an earlier point is cheaper than keeping every point on the way.
    while (count !== this.course.count) {
      this.live.forEach((variable, index) => (variable.now = initial[index]));
      this.follow(count);
      count = this.landing;
    }
    return { ...this.course, end, isBlind: first.isBlind };
  }

  private follow(limit: number): Course {
    const course: Course = { count: 0, end: "limit", state: this.start, visits: new Map(), isBlind: false };
    Object.assign(this, { course, optimizerSteps: 0, work: 0, landing: 0, records: new Map(), recordAt: undefined });
    capturingPins(() => {
      for (let length: number | undefined = 1; length !== undefined;) length = this.followBlock(length, limit);
    });
    run.spend(Math.floor(this.work / WORK_PER_STEP));
    return course;
  }

  /** Takes a block of passes one by one, then leaps over its repeats. Returns the next block's length, unless it is over. */
  private followBlock(length: number, limit: number): number | undefined {
    const { course } = this;
    const [state, before] = [course.state, this.live.map(({ now }) => now)];
    const block: Transition[] = [];
    do {
      const transition = course.count < limit ? this.step() : undefined;
      if (!transition) return undefined;
      block.push(transition);
    } while (block.length % length !== 0 || (course.state !== state && block.length < length * MAX_TRIED_BLOCK));
    const sweep: Sweep = { limit: ENDLESS, betterFactor: 1 };
    const deltas = course.state === state ? attempt(() => this.sweep(block, before, sweep)) : undefined;
    for (const variable of this.live) variable.swept = undefined;
    const steps = block.reduce((sum, { optimizerSteps }) => sum + optimizerSteps, 0);
    const allowed = Math.min(
      (limit - course.count) / block.length,
      steps > 0 ? (this.maxOptimizerSteps - this.optimizerSteps) / steps : Infinity,
    );
    if (deltas && sweep.limit === ENDLESS && allowed === Infinity) return void (course.end = "endless");
    const repeats = deltas ? Math.floor(Math.min(sweep.limit + 1, allowed)) : 0;
    if (deltas && repeats > 0) this.leap(block, deltas, repeats, steps);
    if (repeats >= GOOD_LEAP) return length;
    const better = block.length * sweep.betterFactor;
    if (deltas && sweep.betterFactor > 1) return better <= MAX_BLOCK ? better : length;
    if (length < MAX_TRIED_BLOCK) return length + 1;
    // What cannot be swept is tried ever more seldom.
    return deltas ? 1 : Math.min(2 * length, MAX_BLOCK);
  }

  private step(): Transition | undefined {
    const { course, live, mode } = this;
    if (this.work > MAX_WORK && (mode !== "rough" || this.work > 2 * MAX_WORK)) return void (course.end = "budget");
    const transition = mode === "rough" ? this.nearestMatch() : this.exactMatch();
    if (!transition || this.optimizerSteps + transition.optimizerSteps > this.maxOptimizerSteps) return undefined;
    const next: (Value | undefined)[] = [];
    for (const variable of live) {
      const update = transition.updates.get(variable);
      const value = update && valueNow(update);
      if (update && value === undefined && mode !== "rough") return void (course.end = "news");
      next.push(value ?? variable.now);
    }
    for (let index = 0; index < live.length; index++) live[index].now = next[index];
    this.work += 1 + live.length;
    this.visit(transition, 1);
    if (mode !== "rough") course.state = transition.to;
    this.optimizerSteps += transition.optimizerSteps;
    course.count++;
    if (mode !== "exact" || course.state === this.start) this.landing = course.count;
    return transition;
  }

  private visit(transition: Transition, times: number): void {
    const { visits } = this.course;
    const before = visits.get(transition) ?? 0;
    if (transition !== this.latest) visits.delete(transition);
    visits.set((this.latest = transition), before + times);
  }

  private exactMatch(): Transition | undefined {
    const candidates = this.automaton.from(this.course.state);
    let failsInHead = candidates.length > 0;
    for (let index = 0; index < candidates.length; index++) {
      const transition = candidates[index];
      if (this.mode === "exact" && !transition.isSteady) {
        failsInHead = false;
        continue;
      }
      const failed = transition.guards.findIndex((guard) => !holds(guard));
      this.work += failed < 0 ? transition.guards.length : failed + 1;
      if (failed < 0) {
        // The next pass is most likely the same.
        [candidates[0], candidates[index]] = [transition, candidates[0]];
        return transition;
      }
      failsInHead &&= failed < transition.headGuards;
    }
    this.course.end = failsInHead ? "head" : "news";
    return undefined;
  }

  /** The transition whose conditions hold for longest, unless one of them has an outcome that no pass has had. */
  private nearestMatch(): Transition | undefined {
    const { course } = this;
    const { coverage } = this.automaton;
    let best: { transition: Transition; failed: number } | undefined;
    for (const transition of this.recent) {
      const at = transition.guards.findIndex(
        (guard) => typeof guard.outcome === "boolean" && outcomeNow(guard) === !guard.outcome,
      );
      const failed = at < 0 ? Infinity : at;
      this.work += transition.guards.length;
      if (!best || failed > best.failed) best = { transition, failed };
      if (at < 0) break;
    }
    for (const [index, guard] of best?.transition.guards.entries() ?? []) {
      const [outcome, seen] = [outcomeNow(guard), coverage.get(guard.term.text)];
      course.isBlind ||= outcome === undefined;
      if (typeof outcome === "boolean" && seen instanceof Set && !seen.has(outcome)) {
        return void (course.end = index < (best?.transition.headGuards ?? 0) ? "head" : "news");
      }
      if (
        typeof outcome === "number" &&
        typeof seen === "number" &&
        outcome > (this.records.get(guard.term.text) ?? seen)
      ) {
        this.records.set(guard.term.text, outcome);
        this.recordAt = course.count;
      }
    }
    if (!best) course.end = "news";
    return best?.transition;
  }

  /** How much each live variable gains per block, if the block repeats with those gains up to `sweep.limit`. */
  private sweep(block: readonly Transition[], before: (Value | undefined)[], sweep: Sweep): number[] | undefined {
    const { live } = this;
    // Once the budget is spent, a rough course no longer waits for what cannot be swept.
    const isHasty = this.mode === "rough" && this.work > MAX_WORK;
    this.course.isBlind ||= isHasty;
    const deltas = live.map(({ now }, index) => {
      const earlier = before[index];
      if (typeof now === "number" && typeof earlier === "number") return now - earlier;
      return isHasty || outcomeOf(now ?? null) === outcomeOf(earlier ?? null) ? 0 : NaN;
    });
    if (deltas.some(Number.isNaN)) return undefined;
    const sweptFrom = (value: Value | undefined, offset: number, slope: number): Swept =>
      typeof value === "number" ? line(value + offset, slope) : { kind: "fixed", value: value ?? null };
    live.forEach((variable, index) => (variable.swept = sweptFrom(variable.now, 0, deltas[index])));
    for (const { guards, updates } of block) {
      this.work += guards.length + live.length;
      if (!guards.every((guard) => this.keeps(guard, sweep, isHasty))) return undefined;
      const next = live.map(
        (variable) => attempt(() => (updates.get(variable) ?? variable).sweep(sweep)) ?? variable.swept,
      );
      live.forEach((variable, index) => (variable.swept = next[index]));
    }
    const comesRound = ({ now, swept }: Variable, index: number): boolean => {
      if (swept?.kind === "line")
        return swept.slope === deltas[index] && swept.base === (now as number) + deltas[index];
      return swept?.kind === "fixed" && deltas[index] === 0 && outcomeOf(swept.value) === outcomeOf(now ?? null);
    };
    return isHasty || live.every(comesRound) ? deltas : undefined;
  }

  /** Lowers the sweep's limit until the guard has one outcome throughout, and says whether that will do. */
  private keeps(guard: Guard, sweep: Sweep, isHasty: boolean): boolean {
    const isRough = this.mode === "rough";
    const { limit } = sweep;
    for (;;) {
      const swept = attempt(() => guard.term.sweep(sweep));
      const seen = isRough ? this.automaton.coverage.get(guard.term.text) : undefined;
      if (swept?.kind === "fixed") {
        const outcome = outcomeOf(swept.value);
        return outcome === guard.outcome || (isRough && (!(seen instanceof Set) || seen.has(outcome)));
      }
      // A number that rises steadily is at its largest when the leap is over, where it is seen.
      if (isRough && (!swept || swept.kind === "line" || typeof guard.outcome === "string")) return true;
      const isHopeless = !swept || swept.kind === "line" || !swept.bounds.every(Number.isFinite);
      if (isHasty || isHopeless || sweep.limit < 2) {
        sweep.limit = limit;
        return isHasty;
      }
      sweep.limit = Math.floor(sweep.limit / 2);
      sweep.betterFactor = 1;
    }
  }

  private leap(block: readonly Transition[], deltas: number[], repeats: number, steps: number): void {
    const { course } = this;
    this.live.forEach((variable, index) => {
      if (typeof variable.now === "number") variable.now += deltas[index] * repeats;
    });
    for (const transition of block) this.visit(transition, repeats);
    if (this.landing > course.count - block.length) this.landing += block.length * repeats;
    course.count += block.length * repeats;
    this.optimizerSteps += steps * repeats;
  }
}
