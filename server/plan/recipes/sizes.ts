// The settings for the batch, the sequence length and the image size, each confirmed by estimating a change.
import type { Draft } from "../../fixes/draft";
import { unlessRefused } from "../../fixes/editing/refusal";
import { type BatchKnob, batchSizeKnobs, withKnob } from "../../fixes/knobs/batch-size";
import type { Knob } from "../../fixes/knobs/knob";
import { largestBatch } from "../largest-batch";
import { settingsNamed } from "./settings";
import { soundEstimate } from "./step";

const SEQUENCE = /^((model_)?max_)?(seq|sequence|context|ctx|source)?_?(len|length)$|^(block_size|cutoff_len|n_ctx)$/;
const IMAGE = /^(resolution|imgsz|(img|image|crop|input)_(size|res))$/;
/** Each candidate costs an estimate. */
const MAX_CANDIDATES = 4;
/** The default of TRL's trainers. */
const TRAINER_LENGTH = 1024;

export interface SizeKnob extends BatchKnob {
  kind: "sequence" | "image";
  /** Sizes are searched in multiples of this, which keeps them round and the search short. */
  unit: number;
}

export const SIZE_NAMES = { sequence: "Sequence length", image: "Image size" };

const isCount = (knob: Knob): knob is BatchKnob => Number.isSafeInteger(knob.value) && Number(knob.value) > 0;

function firstThatMatters(draft: Draft, candidates: Knob[]): BatchKnob | undefined {
  return candidates
    .filter(isCount)
    .slice(0, MAX_CANDIDATES)
    .find((knob) => {
      const edited = unlessRefused(() => withKnob(draft, knob, knob.value > 1 ? Math.floor(knob.value / 2) : 2));
      const after = edited && soundEstimate(edited, draft);
      const figures = [after, draft.estimate].map((each) => each?.activationBytes || each?.peakAllocatedBytes);
      return after !== undefined && figures[0] !== figures[1];
    });
}

function unitOf(value: number, units: number[], fewestSteps: number): number {
  return units.find((unit) => value % unit === 0 && value / unit >= fewestSteps) ?? 1;
}

/** Going by their names alone. */
export function sequenceSettings(draft: Draft): Knob[] {
  const usesTrl = draft.callsTo(/^trl\./).length > 0;
  return settingsNamed(draft, SEQUENCE, usesTrl ? { max_length: TRAINER_LENGTH } : {});
}

export function sizeKnobOf(draft: Draft): SizeKnob | undefined {
  const sequence = firstThatMatters(draft, sequenceSettings(draft));
  if (sequence) return { ...sequence, kind: "sequence", unit: unitOf(sequence.value, [128, 64, 32, 16, 8], 8) };
  const image = firstThatMatters(draft, settingsNamed(draft, IMAGE));
  return image && { ...image, kind: "image", unit: unitOf(image.value, [64, 32, 16, 8, 4], 4) };
}

/** A trainer's batch size may be left at its default, where the planner's own search finds nothing to change. */
export function batchKnobOf(draft: Draft): BatchKnob | undefined {
  const named = settingsNamed(draft, /^(per_device_)?train_batch_size$/, { per_device_train_batch_size: 8 });
  return named.find(isCount) ?? batchSizeKnobs(draft)[0];
}

/** 0 when none fits. Undefined when it cannot be told, or when the data is shorter than any size that would matter. */
export function largestSize(draft: Draft, knob: SizeKnob): number | undefined {
  const { unit, value } = knob;
  const estimateAt = (units: number) => {
    const edited = units * unit === value ? draft : unlessRefused(() => withKnob(draft, knob, units * unit));
    return edited && soundEstimate(edited, draft);
  };
  const largest = largestBatch(value / unit, estimateAt);
  return largest && !largest.isSaturated ? largest.size * unit : undefined;
}
