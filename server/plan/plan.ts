// The planner: the largest batch for the GPU, and the least intrusive ways to fit.
import { stateBytes } from "../shared/estimate";
import { basename } from "node:path";
import type { Draft } from "../fixes/draft";
import { knobsOf } from "../fixes/knobs";
import { type BatchKnob, batchSizeKnobs, withKnob } from "../fixes/knobs/batch-size";
import { InputError } from "../shared/errors";
import { type Estimate, SCHEMA_VERSION } from "../shared/estimate";
import { formatBytes } from "../shared/format";
import type { Fit, FitOptions, Plan } from "../shared/plan";
import { type Combination, CombinationSearch, withoutWaste } from "./combinations";
import { EVALUATION_COST, smallerEvaluation } from "./evaluation";
import { fitsWithHeadroom, largestBatch, type LargestBatch } from "./largest-batch";

const BATCH_COST =
  "A smaller batch changes the optimisation: more and noisier steps per epoch, which may need a lower learning rate.";

const lowerFirst = (text: string): string => text[0].toLowerCase() + text.slice(1);

export const joinTitles = (titles: readonly string[]): string =>
  titles.map((title, index) => (index > 0 ? lowerFirst(title) : title)).join("; ");

function planOf({ draft, applied }: Combination): Plan {
  const outcomes = applied.flatMap((fix) => fix.outcomes);
  const titles = [...new Set(outcomes.map(({ title }) => title))];
  return {
    ...draft.change,
    fixes: applied.map(({ name }) => name),
    title: joinTitles(titles),
    peakAllocatedBytes: draft.estimate?.peakAllocatedBytes ?? 0,
    costs: [
      ...new Set(
        applied.flatMap(({ cost, outcomes: own }) => [...(cost ? [cost] : []), ...own.flatMap(({ notes }) => notes)]),
      ),
    ],
    changesNumerics: outcomes.some(({ changesNumerics }) => changesNumerics),
  };
}

class BatchSizes {
  private readonly drafts = new Map<number, Draft>();
  private found: { largest: LargestBatch | undefined } | undefined;

  constructor(
    private readonly draft: Draft,
    private readonly knob: BatchKnob,
  ) {
    this.drafts.set(knob.value, draft);
  }

  get largest(): LargestBatch | undefined {
    const { draft, knob } = this;
    return (this.found ??= { largest: largestBatch(knob.value, (size) => this.at(size).estimateComparableTo(draft)) })
      .largest;
  }

  at(size: number): Draft {
    const edited = this.drafts.get(size) ?? withKnob(this.draft, this.knob, size);
    this.drafts.set(size, edited);
    return edited;
  }

  /** `base` is the combination whose draft this searches. */
  lowered(base: Combination): Combination | undefined {
    const size = this.largest?.size ?? 0;
    if (size === 0 || size >= this.knob.value) return undefined;
    const draft = this.at(size);
    const outcome = {
      title: `Lower the batch size from ${this.knob.value} to ${size}`,
      change: draft.change,
      notes: [],
      changesNumerics: true,
      draft,
      before: undefined,
      after: undefined,
    };
    return { draft, applied: [...base.applied, { name: "batch-size", cost: BATCH_COST, outcomes: [outcome] }] };
  }
}

function chooseKnob(knobs: readonly BatchKnob[], wanted: string | undefined): BatchKnob | undefined {
  if (wanted === undefined) return knobs.length === 1 ? knobs[0] : undefined;
  const knob = knobs.find(({ id }) => id === wanted);
  if (!knob)
    throw new InputError(
      `the batch size is not set at ${wanted}${knobs.length > 0 ? `; try ${knobs.map(({ id }) => id).join(" or ")}` : ""}`,
    );
  return knob;
}

function whyUnsized({ reason, isModelOnly, assumptions }: Estimate): string {
  if (isModelOnly) return "the file has no training loop.";
  return reason ?? assumptions.find(({ kind }) => kind === "skipped")?.message ?? "nothing runs on the GPU.";
}

function adviceOnState(estimate: Estimate): string[] {
  const { parameterBytes, gradientBytes, optimizerBytes, budgetBytes } = estimate;
  const parts = [
    ["weights", parameterBytes],
    ["gradients", gradientBytes],
    ["optimizer state", optimizerBytes],
  ] as const;
  const listed = parts.filter(([, bytes]) => bytes > 0).map(([name, bytes]) => `${name} ${formatBytes(bytes)}`);
  const leanerOptimizerFits = optimizerBytes > 0 && parameterBytes + gradientBytes + optimizerBytes / 4 < budgetBytes;
  return [
    `No batch size fits: ${listed.join(", ")} come to ${formatBytes(stateBytes(estimate))} before any activation, and the GPU has ${formatBytes(budgetBytes)}.`,
    ...(leanerOptimizerFits ? ["An optimizer with less state would help: 8-bit Adam, Adafactor or plain SGD."] : []),
    ...(gradientBytes > 0 && parameterBytes < budgetBytes
      ? ["Training only adapters (LoRA) or the last layers would leave little but the weights."]
      : []),
    "Weights in 16 bits or quantised would be smaller; autocast alone keeps them as they are.",
    `Sharding (FSDP, ZeRO) would need at least ${Math.ceil(stateBytes(estimate) / budgetBytes)} such GPUs, or offloading to the CPU.`,
  ];
}

function adviceOnBatch(knobs: readonly BatchKnob[], sizes: BatchSizes | undefined): string[] {
  if (!sizes)
    return [
      knobs.length > 1
        ? "The batch size may be set in several places; choose one."
        : "The place that sets the batch size was not found.",
    ];
  if (!sizes.largest) return ["The largest batch size cannot be told, since part of the run could not be estimated."];
  if (sizes.largest.isSaturated)
    return [`A batch size above about ${sizes.largest.size} takes no more memory, as when the dataset is that small.`];
  if (sizes.largest.refused) {
    const { size, error } = sizes.largest.refused;
    return [
      `A batch size of ${size} would fit, but ${basename(error.file)}:${error.line} would raise ${error.message}.`,
    ];
  }
  const single = sizes.largest.size === 0 ? sizes.at(1).estimate : undefined;
  const place = single?.peak && ` at ${basename(single.peak.file)}:${single.peak.line}`;
  return single
    ? [
        `No batch size fits as the script stands: a batch of 1 peaks at ${formatBytes(single.peakAllocatedBytes)}${place ?? ""}.`,
      ]
    : [];
}

/** The same knob in an edited text. No fix adds or removes one of its name and value. */
function counterpartOf(knob: BatchKnob | undefined, draft: Draft, edited: Draft): BatchKnob | undefined {
  if (!knob || edited === draft) return knob;
  const alikeIn = (text: Draft): BatchKnob[] =>
    knobsOf(text).filter((other): other is BatchKnob => other.name === knob.name && other.value === knob.value);
  const [before, after] = [alikeIn(draft), alikeIn(edited)];
  if (before.includes(knob) && before.length === after.length) return after[before.indexOf(knob)];
  const knobs = batchSizeKnobs(edited);
  return knobs.length === 1 ? knobs[0] : knobs[batchSizeKnobs(draft).indexOf(knob)];
}

/** Works out each of its parts only when that is asked for, since all cost estimates. */
class Planner {
  private readonly sizes = new Map<Draft, BatchSizes | undefined>();
  private start: Combination | undefined;

  constructor(
    private readonly draft: Draft,
    private readonly batchSource: string | undefined,
  ) {}

  get knob(): BatchKnob | undefined {
    return chooseKnob(batchSizeKnobs(this.draft), this.batchSource);
  }

  /** The edits that every plan starts with. */
  get base(): Combination {
    return (this.start ??= withoutWaste(this.draft));
  }

  sizesOf(edited: Draft): BatchSizes | undefined {
    if (!this.sizes.has(edited)) {
      const knob = counterpartOf(this.knob, this.draft, edited);
      this.sizes.set(edited, knob && new BatchSizes(edited, knob));
    }
    return this.sizes.get(edited);
  }

  /** Where training sets the peak, evaluation is suspected only once nothing else has helped. */
  *combinations(): Generator<Combination> {
    const mended = this.base;
    const isEvaluationFirst = !fitsWithHeadroom(mended.draft.estimate) && mended.draft.audit?.peaksInEvaluation;
    if (!isEvaluationFirst && (yield* this.startingWith(mended))) return;
    const outcome = smallerEvaluation(mended.draft, counterpartOf(this.knob, this.draft, mended.draft));
    const lowered = outcome && { name: "eval-batch-size", cost: EVALUATION_COST, outcomes: [outcome] };
    if (outcome && lowered) this.start = { draft: outcome.draft, applied: [...mended.applied, lowered] };
    if (isEvaluationFirst || outcome) yield* this.startingWith(this.base);
  }

  /** Returns whether there was any. */
  private *startingWith(base: Combination): Generator<Combination, boolean> {
    const search = new CombinationSearch(base);
    const isFound = yield* search.fitting();
    const lowered = (from: Combination): Combination | undefined => this.sizesOf(from.draft)?.lowered(from);
    const last = lowered(base) ?? (isFound ? undefined : lowered(search.leanest()));
    if (last) yield last;
    return isFound || !!last;
  }
}

/** A plan that is whole once its files are written goes before one that also needs another command line. */
function inOrder(combinations: Iterable<Combination>, isFirstOnly = false): Combination[] {
  const needArguments: Combination[] = [];
  const whole: Combination[] = [];
  for (const combination of combinations) {
    (combination.draft.change.args ? needArguments : whole).push(combination);
    if (isFirstOnly && whole.length > 0) return whole;
  }
  return [...whole, ...needArguments];
}

export interface Planning {
  fit: Fit;
  /** The texts that it says will fit. */
  promised: Draft[];
}

/** `estimate` is the draft's own, whatever its status. */
export function plan(draft: Draft, estimate: Estimate, options: FitOptions): Planning {
  const { fits, budgetBytes, peakAllocatedBytes, gpu } = estimate;
  const fit: Fit = {
    schemaVersion: SCHEMA_VERSION,
    fits,
    gpuName: gpu.name,
    budgetBytes,
    peakAllocatedBytes,
    batchSize: estimate.batch?.size ?? null,
    maxBatchSize: null,
    batchSources: [],
    plans: [],
    advice: [],
  };
  const withPlans = (found: readonly Combination[], more: Partial<Fit>, others: Draft[] = []): Planning => ({
    fit: { ...fit, plans: found.map(planOf), ...more },
    promised: [...found.map((combination) => combination.draft), ...others],
  });
  const [broken] = estimate.syntaxErrors;
  if (broken) {
    const advice = [`${basename(broken.file)} has a syntax error on line ${broken.line}, so no plan can be made.`];
    return withPlans([], { fits: null, peakAllocatedBytes: 0, advice });
  }
  if (stateBytes(estimate) > budgetBytes) {
    const found = draft.estimate ? [...new CombinationSearch({ draft, applied: [] }, true).fitting()] : [];
    const advice = adviceOnState(estimate);
    return withPlans(found, { maxBatchSize: 0, advice: found.length > 0 ? advice.slice(0, 1) : advice });
  }
  if (!draft.estimate) return withPlans([], { advice: [`There is no estimate to plan with: ${whyUnsized(estimate)}`] });
  const planner = new Planner(draft, options.batchSource);
  const found = fits === false ? inOrder(planner.combinations(), options.isFirstOnly) : [];
  if (options.isFirstOnly && found.length > 0) return withPlans(found.slice(0, 1), {});
  const { knob } = planner;
  const knobs = batchSizeKnobs(draft);
  const mended = fits === false && planner.sizesOf(draft)?.largest?.size === 0 ? planner.base : undefined;
  const first = mended?.applied.length && planner.sizesOf(mended.draft)?.largest?.size ? mended : undefined;
  const sizes = planner.sizesOf(first?.draft ?? draft);
  const maxBatchSize = sizes?.largest?.size ?? null;
  const advice = [
    ...(first
      ? [
          `The training batch does not set the peak, so the largest batch size takes this first: ${lowerFirst(planOf(first).title)}.`,
        ]
      : []),
    ...adviceOnBatch(knobs, sizes),
    ...(fits === false && found.length === 0
      ? ["No combination of fixes is known to fit; a shorter input, a smaller model or a larger GPU would help."]
      : []),
    ...(estimate.status === "complete" ? [] : ["These figures rest on assumptions, which the estimate lists."]),
  ];
  const batchSources = (knob ? [knob] : knobs).map(({ id, description }) => ({ id, description }));
  const largest = sizes && maxBatchSize && !sizes.largest?.isSaturated ? [sizes.at(maxBatchSize)] : [];
  return withPlans(found, { batchSize: knob?.value ?? fit.batchSize, maxBatchSize, batchSources, advice }, largest);
}
