// Where a run fits, over batch sizes and input sizes. More of either never needs less, so only the boundary is estimated.
import type { Draft } from "../../fixes/draft";
import { unlessRefused } from "../../fixes/editing/refusal";
import type { BatchKnob } from "../../fixes/knobs/batch-size";
import { realise } from "../../fixes/proposal";
import { InputError } from "../../shared/errors";
import type { Recipe } from "../../shared/plan";
import type { WhatIf, WhatIfCell, WhatIfPoint } from "../../shared/what-if";
import { fitsWithHeadroom } from "../largest-batch";
import { recipeOf } from ".";
import { checkpointing, fusedLoss, mixedPrecision } from "./activation-steps";
import { batchKnobOf, SIZE_NAMES, type SizeKnob, sizeKnobOf } from "./sizes";
import { eightBitOptimizer, fourBitWeights, halfWeights, lora } from "./state-steps";
import { type Mix, soundEstimate, withOutcome, withStep } from "./step";

/** In the order of applying. */
const SWITCHES = [lora, halfWeights, fourBitWeights, eightBitOptimizer, checkpointing, mixedPrecision, fusedLoss];
const BATCH_FACTORS = [1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16, 32];
const ROWS = 6;
const SIZE_FACTORS = { sequence: [1 / 4, 1 / 2, 1, 2, 4, 8], image: [1 / 2, 3 / 4, 1, 3 / 2, 2] };

class Chart {
  readonly mix: Mix;
  /** The switches that were asked for, and have no edit or no effect. */
  readonly unavailable: string[] = [];
  readonly batch: BatchKnob | undefined;
  readonly size: SizeKnob | undefined;

  constructor(draft: Draft, levers: readonly string[]) {
    if (!draft.estimate) throw new InputError("There is no estimate of a whole step to start from.");
    this.mix = SWITCHES.filter(({ name }) => levers.includes(name)).reduce<Mix>(
      (mix, step) => {
        const next = withStep(mix, step);
        if (!next) this.unavailable.push(step.name);
        return next ?? mix;
      },
      { draft, taken: [] },
    );
    this.batch = batchKnobOf(this.mix.draft);
    this.size = sizeKnobOf(this.mix.draft);
  }

  at({ batchSize, size }: WhatIfPoint): Mix | undefined {
    const changes = [
      { knob: this.batch, value: batchSize, name: "batch size" },
      { knob: this.size, value: size, name: SIZE_NAMES[this.size?.kind ?? "sequence"].toLowerCase() },
    ].flatMap(({ knob, value, name }) =>
      knob && value !== null && value !== knob.value ? [{ knob, value, name }] : [],
    );
    if (changes.length === 0) return this.mix;
    const title = `Set ${changes.map(({ name, value }) => `the ${name} to ${value}`).join(" and ")}`;
    const outcome = unlessRefused(() =>
      realise(this.mix.draft, {
        title,
        changesNumerics: true,
        edit: (patch) => changes.forEach(({ knob, value }) => knob.set(patch, value)),
      }),
    );
    const cost = "Another batch or input size changes what each step learns from.";
    return outcome && withOutcome(this.mix, { name: "size", title, cost, changesTraining: true }, outcome);
  }

  cellAt(point: WhatIfPoint): WhatIfCell {
    const edited = this.at(point)?.draft;
    const estimate = edited && soundEstimate(edited, this.mix.draft);
    const fits = estimate && estimate.fits !== null ? fitsWithHeadroom(estimate) : null;
    return { ...point, fits, peakAllocatedBytes: estimate?.peakAllocatedBytes ?? null };
  }
}

function axesOf({ batch, size }: Chart): { batches: (number | null)[]; sizes: (number | null)[] } {
  const scaled = (value: number, factors: number[], unit: number): number[] => [
    ...new Set(factors.map((factor) => Math.round((value * factor) / unit) * unit).filter((each) => each > 0)),
  ];
  return {
    batches: batch ? scaled(batch.value, BATCH_FACTORS, 1).slice(0, ROWS) : [null],
    sizes: size ? scaled(size.value, SIZE_FACTORS[size.kind], size.unit) : [null],
  };
}

/** From the smallest batch at the largest size: towards smaller sizes while it fails, and larger batches while it fits. */
function walkBoundary(chart: Chart): WhatIfCell[][] {
  const { batches, sizes } = axesOf(chart);
  const cells = batches.map((batchSize) =>
    sizes.map((size): WhatIfCell => ({ batchSize, size, fits: null, peakAllocatedBytes: null })),
  );
  let [row, column] = [0, sizes.length - 1];
  while (row < batches.length && column >= 0) {
    const { fits } = (cells[row][column] = chart.cellAt(cells[row][column]));
    const implied = fits ? cells[row].slice(0, column) : cells.slice(row + 1).map((others) => others[column]);
    for (const cell of implied) cell.fits = fits;
    if (fits) row++;
    else column--;
  }
  return cells;
}

export function whatIf(draft: Draft, levers: readonly string[]): WhatIf {
  const chart = new Chart(draft, levers);
  const { batch, size, unavailable } = chart;
  const current = { batchSize: batch?.value ?? null, size: size?.value ?? null };
  const isCurrent = (cell: WhatIfCell): boolean => cell.batchSize === current.batchSize && cell.size === current.size;
  const estimate = chart.mix.draft.estimate;
  const cells = walkBoundary(chart).map((row) => row.map((cell) => (isCurrent(cell) ? chart.cellAt(current) : cell)));
  const budgetBytes = estimate?.budgetBytes ?? 0;
  const failsBelowLimit = ({ fits, peakAllocatedBytes }: WhatIfCell): boolean =>
    fits === false && peakAllocatedBytes !== null && peakAllocatedBytes <= budgetBytes;
  const offered = SWITCHES.filter((step) =>
    levers.includes(step.name) ? !unavailable.includes(step.name) : withStep(chart.mix, step),
  );
  return {
    gpu: { id: estimate?.gpu.id ?? "", name: estimate?.gpu.name ?? "", budgetBytes },
    sizeName: size ? SIZE_NAMES[size.kind] : null,
    current,
    cells,
    levers: offered.map(({ name, title, cost, changesTraining }) => {
      return { name, title, cost, changesTraining, isOn: levers.includes(name) };
    }),
    notes: [
      ...SWITCHES.filter(({ name }) => unavailable.includes(name)).map(
        ({ title }) => `"${title}" is off: the script does this already, or no edit for it was found.`,
      ),
      ...(cells.flat().some(failsBelowLimit)
        ? ["A peak just under the limit fails when it leaves no room for fragmentation or the estimate's error."]
        : []),
      ...(batch ? [] : ["The place that sets the batch size was not found."]),
      ...(size ? [] : ["No setting of the sequence length or image size was found."]),
    ],
  };
}

export function whatIfEdit(draft: Draft, levers: readonly string[], point: WhatIfPoint): Recipe {
  const mix = new Chart(draft, levers).at(point);
  if (!mix) throw new InputError("These sizes cannot be written into the script.");
  if (mix.taken.length === 0) throw new InputError("That is the script as it stands.");
  return recipeOf(mix);
}
