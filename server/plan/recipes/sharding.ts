// The fewest GPUs that fit, with the model sharded over them.
import type { Draft } from "../../fixes/draft";
import { unlessRefused } from "../../fixes/editing/refusal";
import type { BatchKnob } from "../../fixes/knobs/batch-size";
import { realise } from "../../fixes/proposal";
import { type Estimate, stateBytes } from "../../shared/estimate";
import { fitsWithHeadroom } from "../largest-batch";
import { checkpointing } from "./activation-steps";
import { proposalsToSet, settingsNamed } from "./settings";
import { batchKnobOf } from "./sizes";
import { type Mix, soundEstimate, type Step, withOutcome, withStep } from "./step";

/** Beyond one machine, GPUs come by the machine. */
const COUNTS = [2, 3, 4, 5, 6, 7, 8, 16, 32, 64];

const SHARDING: Omit<Step, "take"> = {
  name: "shard",
  title: "Shard the model with FSDP",
  cost: "Sharding makes the GPUs exchange weights at every layer. The whole batch is that of each GPU times their number.",
  changesTraining: false,
};

/** The script as it stands, on this many GPUs. */
export type OnGpus = (count: number) => Draft;

/** Whether each GPU holds clearly less than when there are fewer. */
const isSharded = (fewer: Estimate, more: Estimate): boolean => stateBytes(more) < stateBytes(fewer) * 0.95;

function sharded(draft: Draft, onGpus: OnGpus, count: number): Mix | undefined {
  const { estimate } = draft;
  const shardsAlready =
    settingsNamed(draft, /^(fsdp|deepspeed)$/).some(({ value }) => value) || estimate?.gpuCount !== 1;
  const asItIs = onGpus(count);
  if (estimate && shardsAlready && asItIs.estimate && isSharded(estimate, asItIs.estimate))
    return { draft: asItIs, taken: [] };
  const [proposal] = proposalsToSet(
    settingsNamed(draft, /^fsdp$/, { fsdp: null }),
    "full_shard auto_wrap",
    SHARDING.title,
  );
  const outcome = proposal && unlessRefused(() => realise(draft, proposal));
  const edited = outcome && asItIs.apply(outcome.change);
  return outcome && edited && soundEstimate(edited, draft)
    ? { draft: edited, taken: [{ step: SHARDING, outcome }] }
    : undefined;
}

/** Accumulating would keep whole gradients on every GPU, so the batch is shared out instead, as far as it goes. */
function withBatchSize(mix: Mix, knob: BatchKnob | undefined, size: number): Mix {
  if (!knob || size >= knob.value) return mix;
  const title = `Use batches of ${size} on each`;
  const outcome = unlessRefused(() => realise(mix.draft, { title, edit: (patch) => knob.set(patch, size) }));
  return outcome ? withOutcome(mix, { name: "batch-size", title, cost: "", changesTraining: false }, outcome) : mix;
}

export function fewestGpus(draft: Draft, onGpus: OnGpus): { mix: Mix; count: number } | undefined {
  const current = draft.estimate;
  if (!current) return undefined;
  const { budgetBytes, gpuCount } = current;
  const counts = COUNTS.filter((count) => count > gpuCount && stateBytes(current) / count < budgetBytes);
  const start = counts.length > 0 ? sharded(draft, onGpus, counts[0]) : undefined;
  if (!start?.draft.estimate) return undefined;
  const wholeBytes = stateBytes(start.draft.estimate) * counts[0];
  const base = withStep(start, checkpointing) ?? start;
  const knob = batchKnobOf(base.draft);
  /** What each GPU needed beside its shards, at the batch size of the last try. */
  let rest = { bytes: 0, size: 0 };
  for (const count of counts) {
    const size = Math.ceil(((knob?.value ?? 1) * gpuCount) / count);
    if (wholeBytes / count + (size === rest.size ? rest.bytes : 0) > budgetBytes) continue;
    const resized = withBatchSize(base, knob, size);
    const mix = { ...resized, draft: onGpus(count).apply(resized.draft.change) };
    const { estimate } = mix.draft;
    if (!estimate) return undefined;
    if (fitsWithHeadroom(estimate)) return { mix, count };
    rest = { bytes: estimate.peakAllocatedBytes - stateBytes(estimate), size };
  }
  return undefined;
}
