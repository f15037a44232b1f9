// Decides which passes of a loop are run. A cheap loop runs in full. A dear one is traced, and jumps over the passes that
// are shown to repeat earlier ones. When showing that costs too much, it jumps roughly and says so.
import { touch } from "../../memory/lifetimes";
import type { Place } from "../../shared/place";
import type { Frame } from "../runtime/frames";
import { unknown } from "../runtime/guesses";
import type { LoopObserver, PassMemory, Progress } from "../runtime/host";
import { SequenceIterator } from "../runtime/iteration";
import { DATASET_STEPS, MAX_WORK } from "../runtime/limits";
import { births, type PyIterator, Unknown, type Value } from "../runtime/objects";
import { assume, run, skipped } from "../runtime/run";
import type { Course } from "./simulation";
import { Tracer } from "./tracer";

/** Device work that takes fewer steps than this runs in full, which is exact where a jump extrapolates. */
const CHEAP_STEPS = 20_000;
/** The same for loops that build layers or run inside one. Jumping over those loses more. */
const AFFORDABLE_STEPS = 1_500_000;
/** A library's pass that takes fewer steps than this handles one layer or weight, and is cheaper to run than to trace. */
const LIGHT_PASS_STEPS = 2000;
/** Loops with no device work, which mostly prepare data, run in full up to here. */
const IDLE_STEPS = 300_000;
/** The same for those that go through a model's results, which recur with every batch and have no values to keep exact. */
const RESULT_STEPS = 10_000;
/** Steps that a nest of loops may spend on passes that differ, before it jumps roughly. More keeps more runs exact. */
const EXPLORING_STEPS = 600_000;
/** The same with operators counted, which in a large model cost several times what its statements do. */
const EXPLORING_WORK = MAX_WORK / 8;
/** The same for a run that rests on an assumption already, and so cannot be complete. */
const ASSUMED_WORK = EXPLORING_WORK / 4;
/** Passes that a loop gets to settle in, whatever they cost: enough for two rounds of gradient accumulation. */
const SETTLING_PASSES = 12;
/** The same for a loop with traced loops inside, and for any once exactness is lost. */
const FEW_PASSES = 4;
const FEWEST_PASSES = 3;
/** More than this many usually means a size that changes smoothly, of which only the largest matters. */
const MAX_KINDS_OF_PASS = 64;
/** Each rough jump stops for something new. A loop that has more news than this is left. */
const MAX_ROUGH_STOPS = 48;
/** A loop whose work never repeats, such as long generation, is cut off after this many steps. */
const MAX_UNSETTLED_STEPS = 12_000_000;
/** A loop that would add layers this many more times cannot be run to its end, so it is left at once. */
const MAX_LAYER_PASSES = 100_000;
/** A loop this short is over before a trace could spare it a pass. */
const SHORT_LOOP = 3;
/** A generator may gather a whole batch from such data before it yields. */
const MAX_GATHERED_ITEMS = 4096;
/** How many items a generator yields from data of unknown length: enough for its consumer to settle. */
export const SAMPLED_ITEMS = 8;

/** A loop this long and this dear whose passes all differ, such as decoding in a validation, is worth running only once. */
const UNREPEATED = { passes: 32, work: 200_000 };

/** By the place of such a loop and what its first pass did, how many passes it said that it had left then. */
const newUnrepeated = (): Map<string, number> => new Map();

/** One execution of a loop. Call `finish` however it ends. */
export class LoopDriver {
  readonly outer = run.loop;
  /** Its own, or else that of the nearest loop around it that has one. */
  tracer: Tracer | undefined = this.outer?.tracer;
  /** Why the number of iterations is unknown, if it is. */
  unknownTripCount: Unknown | undefined;
  /** Stands in for this many passes with no device work, if they are left out. */
  fillsIn: ((passes: number) => void) | undefined = undefined;
  private readonly canJump: boolean;
  private ownTracer: Tracer | undefined = undefined;
  private passesRun = 0;
  private roughStops = 0;
  /** After a rough jump has stopped for something new, that gets a few passes to settle, if it changed anything. */
  private settledFrom = 0;
  private didDeviceWork = false;
  private observer: LoopObserver | undefined = undefined;
  private progress: Progress = run.host.progress();
  private readonly startTraining = this.progress.trainingCount;
  private readonly startStep = run.steps;
  private readonly startWork = run.work;
  private firstPass: { key: string; remaining: number } | undefined = undefined;
  private hasSettled = false;
  private latestYield: { resumptions: number; steps: number } | undefined = undefined;
  private readonly startUnknowns = births.unknowns;
  private readonly startParameters = run.host.parametersMade();
  private latestParameters = this.startParameters;
  private readonly startResumptions: number;
  private readonly startGuesses = run.guessedBranches;

  /** A loop that `yields` never jumps: its consumer decides how far it goes. */
  constructor(
    readonly frame: Frame,
    readonly place: Place,
    private readonly iterator: PyIterator | undefined,
    private readonly yields = false,
  ) {
    this.startResumptions = frame.resumptions;
    const count = iterator?.remaining();
    this.unknownTripCount = count instanceof Unknown ? count : undefined;
    this.canJump =
      !yields &&
      !run.options.runsEveryPass &&
      (iterator?.isJumpable ?? true) &&
      !(typeof count === "number" && count <= SHORT_LOOP);
    if (iterator instanceof SequenceIterator) iterator.pinLength();
    // Watching from the start spares a pass. A library's loops over lists are many, and hardly ever jump.
    if (this.canJump && (this.isUserCode || !(iterator instanceof SequenceIterator)))
      this.watch(new Tracer(this.tracer, this.userPlace));
    if (!yields) run.loop = this;
    (frame.held ??= []).push(iterator ?? null);
  }

  get isUserCode(): boolean {
    return this.frame.layout.origin === "user";
  }

  nextItem(): Value | undefined {
    const item = this.nextRound() ? this.iterator?.next() : undefined;
    this.ownTracer?.enterBody();
    return item;
  }

  /** Whether a `while` loop goes on, given its condition. */
  follows(truth: boolean | Unknown): boolean {
    if (truth instanceof Unknown) this.unknownTripCount = truth;
    this.ownTracer?.enterBody();
    return truth !== false;
  }

  /** Ends the pass before, if any, and says whether to try another. */
  nextRound(): boolean {
    run.spend();
    if (this.isUserCode) run.place = this.place;
    if (this.passesRun > 0 && !this.endPass()) return false;
    this.passesRun++;
    return true;
  }

  finish(): void {
    if (!this.yields) run.loop = this.outer;
    touch(this.frame.held?.pop());
    const isDear = this.passesRun >= UNREPEATED.passes && run.work - this.startWork >= UNREPEATED.work;
    if (this.firstPass && isDear && !this.hasSettled)
      run.state(newUnrepeated).set(this.firstPass.key, this.firstPass.remaining);
    const cause = this.unknownTripCount;
    this.ownTracer?.finish(cause, this.didDeviceWork);
    if (cause && this.buildsLayers && run.host.progress().trainingCount === 0) {
      const remedy = cause.remedy ?? (cause.namedAt && { kind: "comment" as const, text: "# vramlens: value=12" });
      skipped(`The number of layers is unknown: ${cause.reason}.`, remedy, cause.namedAt);
    }
  }

  private get userPlace(): Place {
    return this.isUserCode ? this.place : run.place;
  }

  private get buildsLayers(): boolean {
    return run.host.parametersMade() !== this.startParameters;
  }

  /** It works on unknown values once training has begun, as when it scores or draws detections. */
  private get handlesResults(): boolean {
    return this.startTraining > 0 && births.unknowns > this.startUnknowns;
  }

  private get stepsSpent(): number {
    return run.steps - this.startStep;
  }

  private get remaining(): number {
    const count = this.iterator?.remaining();
    return typeof count === "number" ? count : Infinity;
  }

  private watch(tracer: Tracer | undefined): void {
    this.ownTracer = tracer;
    this.tracer = tracer ?? this.outer?.tracer;
  }

  /** False to leave the loop. */
  private endPass(): boolean {
    if (this.yields) return this.goesOnYielding();
    const start = this.progress;
    this.progress = run.host.progress();
    const trains = this.progress.trainingCount !== start.trainingCount;
    if (!this.canJump && !trains) return true;
    this.didDeviceWork ||= this.progress !== start;
    if (!trains && this.isHopelessForLayers()) return this.leaveLayersOut();
    if (!trains && this.isTooDearToRepeat(start)) return this.leaveAfterFirstPass();
    if (!trains && this.beginsAsBefore(start)) return this.leaveAsBefore();
    this.hasSettled ||= trains;
    this.noticeEndByData();
    if (!trains && !this.ownTracer?.pass && !this.observer && this.isCheap(start)) {
      this.watch(undefined);
      return true;
    }
    const memory = this.didDeviceWork
      ? (this.observer ??= run.host.observeLoop()).measure(start, this.remaining)
      : IDLE;
    if (!this.canJump) return true;
    const tracer = this.ownTracer;
    if (!tracer) {
      this.watch(new Tracer(this.tracer, this.userPlace));
      return true;
    }
    tracer.endPass(memory);
    this.hasSettled ||= memory !== undefined;
    const goesOn = memory ? this.jump(tracer, start, memory) : this.isWithinUnsettledBudget();
    if (goesOn && memory) this.spareLastEpoch(tracer);
    if (goesOn) tracer.beginPass();
    return goesOn;
  }

  private goesOnYielding(): boolean {
    const { resumptions } = this.frame;
    if (this.unknownTripCount)
      return resumptions - this.startResumptions < SAMPLED_ITEMS && this.passesRun < MAX_GATHERED_ITEMS;
    if (resumptions !== this.latestYield?.resumptions) this.latestYield = { resumptions, steps: run.steps };
    // Code that makes data has a budget of its own, and running out of that does not make the run partial.
    if (run.firewall || this.remaining !== Infinity || run.steps - this.latestYield.steps < DATASET_STEPS) return true;
    skipped("This loop goes on without yielding, so the analysis left it.");
    return false;
  }

  /** Passes that add layers are not alike, so they are all run or the loop is left. */
  private isHopelessForLayers(): boolean {
    const { remaining, latestParameters } = this;
    this.latestParameters = run.host.parametersMade();
    if (remaining === 0 || remaining === Infinity || this.latestParameters === latestParameters) return false;
    return (remaining > MAX_LAYER_PASSES && this.passesRun >= SAMPLED_ITEMS) || this.stepsSpent >= AFFORDABLE_STEPS;
  }

  /** A nest of evaluations over unread data would multiply this by the passes that each of its loops takes to settle. */
  private isTooDearToRepeat({ isInsideLayer }: Progress): boolean {
    const isEvaluation = this.startTraining > 0 && this.didDeviceWork && !isInsideLayer;
    return (
      isEvaluation && this.unknownTripCount !== undefined && this.passesRun === 1 && this.stepsSpent > AFFORDABLE_STEPS
    );
  }

  private beginsAsBefore({ digest, isInsideLayer }: Progress): boolean {
    if (this.passesRun > 1 || this.startTraining === 0 || !this.didDeviceWork || isInsideLayer) return false;
    const { place, remaining } = this;
    this.firstPass = { key: `${place.file}:${place.line}:${(this.progress.digest - digest) | 0}`, remaining };
    return remaining <= (run.state(newUnrepeated).get(this.firstPass.key) ?? -1);
  }

  private leaveAsBefore(): false {
    assume("This loop is followed to its end once, and is taken to need no more when it is run again.");
    return false;
  }

  private leaveAfterFirstPass(): false {
    run.doubts.isOpenAbove = true;
    assume(`The first pass of this loop is taken to stand for the rest: ${this.unknownTripCount?.reason}.`);
    return false;
  }

  private leaveLayersOut(): false {
    skipped(`Only the first ${this.passesRun} passes of this loop over layers are counted.`);
    return false;
  }

  /** As in `while True: ... if not line: break`, where only the data can end the loop. */
  private noticeEndByData(): void {
    if (this.iterator || this.didDeviceWork || run.guessedBranches - this.startGuesses < SAMPLED_ITEMS) return;
    this.unknownTripCount ??= unknown("the loop ends on a condition that depends on data");
  }

  private isCheap({ isInsideLayer }: Progress): boolean {
    const { remaining, stepsSpent, passesRun } = this;
    if (this.unknownTripCount) return false;
    // A library's first passes are dear only because they load its code.
    const isLibraryChore = this.frame.layout.origin === "library" && !this.didDeviceWork;
    if ((this.buildsLayers || isLibraryChore) && stepsSpent < AFFORDABLE_STEPS && remaining !== Infinity) return true;
    // A generator does not say how long it is, and yields at least a sample.
    const toCome = remaining === Infinity ? Math.max(0, SAMPLED_ITEMS - passesRun) : remaining;
    const projected = stepsSpent + (toCome * stepsSpent) / passesRun;
    if (!this.didDeviceWork)
      return passesRun < SAMPLED_ITEMS || projected < (this.handlesResults ? RESULT_STEPS : IDLE_STEPS);
    const visitsLayers = this.frame.layout.origin === "library" && stepsSpent < passesRun * LIGHT_PASS_STEPS;
    return projected < (isInsideLayer || visitsLayers ? AFFORDABLE_STEPS : CHEAP_STEPS);
  }

  private isWithinUnsettledBudget(): boolean {
    if (this.stepsSpent < MAX_UNSETTLED_STEPS || this.remaining === 0) return true;
    skipped(`Memory was still changing when the analysis left this loop, after ${this.passesRun} iterations.`);
    return false;
  }

  /** Goes to the next pass worth running. False if there is none. */
  private jump(tracer: Tracer, start: Progress, memory: PassMemory): boolean {
    const maxOptimizerSteps = this.observer?.optimizerStepsToSpare() ?? Infinity;
    // The last pass is left to be run, so that the loop ends with real values.
    const limit = this.remaining - 1;
    if (limit <= 0 || maxOptimizerSteps === 0) return true;
    let course = tracer.simulate("exact", limit, maxOptimizerSteps);
    if (
      course.end === "budget" ||
      ((course.end === "news" || (course.end === "head" && limit !== Infinity)) && this.isOutOfPatience(tracer, memory))
    ) {
      const exactCount = course.count;
      course = tracer.simulate("rough", limit, maxOptimizerSteps);
      if (course.end === "budget" || ++this.roughStops > MAX_ROUGH_STOPS)
        course = { ...course, end: "endless", isBlind: true };
      this.settledFrom = this.passesRun + FEWEST_PASSES;
      if (course.count > exactCount || course.end === "endless") this.listRoughJump(tracer, course);
    }
    if (this.unknownTripCount && start.isInsideLayer && (course.count > 0 || course.end === "endless")) {
      skipped(`This loop's length is unknown: ${this.unknownTripCount.reason}.`, this.unknownTripCount.remedy);
    }
    if (course.end === "endless") return this.leave();
    if (course.count === 0) return true;
    if (tracer.jump(course) && !this.didDeviceWork) this.listIdleJump();
    this.observer?.jump([...course.visits].map(([transition, times]) => ({ ...transition, times })));
    this.progress = run.host.progress();
    return true;
  }

  /** The last pass is otherwise run. An outermost loop's inner ones have shown the allocator enough repeats already. */
  private spareLastEpoch(tracer: Tracer): void {
    if (this.remaining !== 1 || tracer.outer || !tracer.hasInner || !this.observer?.isUnlimited) return;
    const transition = tracer.workOutPass();
    if (!transition) return;
    this.observer.jump([{ ...transition, times: 1 }]);
    this.progress = run.host.progress();
  }

  private isOutOfPatience({ nest, hasInner, kindsOfPass }: Tracer, { isAtEarlierSize }: PassMemory): boolean {
    const isBackAsBefore = kindsOfPass > 0 && isAtEarlierSize;
    if (this.passesRun < this.settledFrom && !isBackAsBefore) return false;
    if (kindsOfPass > MAX_KINDS_OF_PASS) return true;
    if (!this.didDeviceWork) return this.passesRun >= (this.unknownTripCount ? 2 : SAMPLED_ITEMS + SETTLING_PASSES);
    if (nest.isRough || this.observer?.isCreeping) return this.passesRun >= FEWEST_PASSES;
    const work = run.notes.size > 0 ? ASSUMED_WORK : EXPLORING_WORK;
    const isDear = run.steps - nest.startStep > EXPLORING_STEPS || run.work - nest.startWork > work;
    return this.passesRun >= (hasInner ? FEW_PASSES : SETTLING_PASSES) && isDear;
  }

  private listRoughJump({ nest }: Tracer, { isBlind }: Course): void {
    if (!this.didDeviceWork) return this.listIdleJump();
    nest.isRough = true;
    if (isBlind || this.observer?.isGrowing) run.doubts.open("both");
    assume("The passes of this loop differ in too many ways to run each kind. Those that were run stand for the rest.");
  }

  private listIdleJump(): void {
    if (this.buildsLayers && !this.unknownTripCount) this.leaveLayersOut();
    else if (!this.unknownTripCount)
      assume("This long loop does no GPU work. Its first passes are taken to stand for the rest.");
  }

  private leave(): false {
    if (this.didDeviceWork || this.unknownTripCount) return false;
    const { remaining } = this;
    if (remaining === Infinity) skipped("This loop did not end, so the analysis left it.");
    else if (this.fillsIn) this.fillsIn(remaining);
    else skipped(`Only the first ${this.passesRun} passes of this long loop are followed.`);
    return false;
  }
}

const IDLE: PassMemory = {
  state: 0,
  work: 0,
  optimizerSteps: 0,
  gainedBytes: 0,
  isAtEarlierSize: true,
  hasRisen: false,
};
