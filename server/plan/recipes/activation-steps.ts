// The steps that make activations smaller. Each tries the script's own option, and then the planner's edit of the code.
import type { Draft } from "../../fixes/draft";
import type { Knob } from "../../fixes/knobs/knob";
import type { Outcome, Proposal } from "../../fixes/proposal";
import { type ArgumentFact, stateBytes } from "../../shared/estimate";
import { fitsComfortably } from "../largest-batch";
import { LEVERS } from "../levers";
import { proposalsToSet, settingsNamed } from "./settings";
import { batchKnobOf } from "./sizes";
import { firstThatWorks, savesMemory, type Step } from "./step";

const AUTO_CAUSAL_MODEL = /^transformers\.(\w+\.)*AutoModelForCausalLM\.from_pretrained$/;

function stepOver(name: string, title: string, byOption: (draft: Draft) => Outcome | undefined): Step {
  const lever = LEVERS.find((each) => each.name === name);
  const byEdit = (draft: Draft): Outcome | undefined => {
    const outcome = lever?.pull(draft).at(-1);
    return outcome?.before && outcome.after && savesMemory(outcome.before, outcome.after) ? outcome : undefined;
  };
  return {
    name,
    title,
    cost: lever?.cost ?? "",
    changesTraining: false,
    take: (draft) => byOption(draft) ?? byEdit(draft),
  };
}

const onCommandLine = (knobs: Knob[]): Knob[] => knobs.filter(({ isGiven }) => isGiven);

export const checkpointing = stepOver("checkpoint", "Checkpoint activations", (draft) => {
  const options = onCommandLine(settingsNamed(draft, /^(use_)?(gradient|grad|activation)_checkpoint(ing)?$/));
  const proposals = proposalsToSet(options, true, "Checkpoint activations");
  return firstThatWorks(
    draft,
    proposals.map((each) => ({ ...each, changesNumerics: false })),
    savesMemory,
  );
});

const toMixedPrecision = stepOver("amp", "Use mixed precision", (draft) => {
  const half = draft.subject.hasBfloat16 ? "bf16" : "fp16";
  const set = (names: RegExp, value: string | true): Proposal[] =>
    proposalsToSet(onCommandLine(settingsNamed(draft, names)), value, "Use mixed precision");
  return firstThatWorks(draft, [...set(/^mixed_precision$/, half), ...set(new RegExp(`^${half}$`), true)], savesMemory);
});

const isMixed = ({ flags, value }: ArgumentFact): boolean =>
  (/^--b?fp?16$/.test(flags[0]) && value === true) || value === "bf16" || value === "fp16";

export const mixedPrecision: Step = {
  ...toMixedPrecision,
  take: (draft) => (draft.estimate?.arguments.some(isMixed) ? undefined : toMixedPrecision.take(draft)),
};

export const fusedLoss: Step = {
  name: "fused-loss",
  title: "Use Liger's fused loss and layers",
  cost: "Liger needs the liger-kernel package. The logits are no longer returned in training.",
  changesTraining: false,
  take(draft) {
    const { title } = this;
    const switches = settingsNamed(draft, /^(use|enable)_liger(_kernel)?$/, { use_liger_kernel: false });
    const loaders = draft.callsTo(AUTO_CAUSAL_MODEL).map((call): Proposal => {
      const loader = "liger_kernel.transformers.AutoLigerKernelForCausalLM";
      return {
        title,
        edit: (patch) => patch.at(call).replace(call.func, `${patch.spell(loader, call, "member")}.from_pretrained`),
      };
    });
    const isOn = switches.some(({ value }) => value === true);
    return isOn
      ? undefined
      : firstThatWorks(draft, [...proposalsToSet(switches, true, title), ...loaders], savesMemory);
  },
};

/** The batch is divided and the accumulation multiplied alike, so that each update sees the same samples. */
function withOwnAccumulation(draft: Draft): Outcome | undefined {
  const batch = batchKnobOf(draft);
  const accumulation = settingsNamed(draft, /^(gradient_|grad_)?accum\w*_(steps|iters?)$|^grad_accum$/, {
    gradient_accumulation_steps: 1,
  }).find(({ value }) => Number.isSafeInteger(value));
  const { estimate } = draft;
  if (!batch || !accumulation || !estimate) return undefined;
  const divisors = Array.from({ length: batch.value }, (_, index) => index + 1).filter(
    (parts) => batch.value % parts === 0,
  );
  // At best, all but the state shrinks with the batch. Splits that fail even then are not worth an estimate.
  const { peakAllocatedBytes, budgetBytes } = estimate;
  const mayFit = (parts: number): boolean =>
    parts === batch.value || stateBytes(estimate) + (peakAllocatedBytes - stateBytes(estimate)) / parts < budgetBytes;
  let best: Outcome | undefined;
  for (const parts of divisors.slice(1).filter(mayFit)) {
    const [size, steps] = [batch.value / parts, Number(accumulation.value) * parts];
    const proposal: Proposal = {
      title: `Use batches of ${size} and accumulate ${steps} of them`,
      edit(patch) {
        batch.set(patch, size);
        accumulation.set(patch, steps);
      },
    };
    const outcome = firstThatWorks(draft, [proposal], savesMemory);
    best = outcome ?? best;
    if (!outcome || fitsComfortably(outcome.after)) break;
  }
  return best;
}

export const microBatches = stepOver("accumulate", "Accumulate smaller batches", withOwnAccumulation);
