// The `amp` fix: mixed precision through a switch, a trainer's argument, or autocast around the forward pass.
import { argumentOf, lineOf, textOf } from "../../flow/tree";
import type { Place } from "../../shared/place";
import type { Call } from "../../syntax/ast";
import type { Draft } from "../draft";
import type { Patch } from "../editing/patch";
import { findAll } from "../editing/queries";
import { AlreadyApplied, Refusal } from "../editing/refusal";
import { switchProposals } from "../knobs";
import { ARGUMENT_PARSER, isFlagGiven } from "../knobs/implied";
import type { Knob, KnobValue } from "../knobs/knob";
import { type Optimisation, type Proposal, refused } from "../proposal";
import * as trainers from "../trainers";
import { isInTrainingStep, mayRunModel, stepGroupsOf } from "../training-step";
import { addAutocast, AUTOCAST, isUnderAutocast } from "./autocast";
import { reviewing } from "./review";
import { addScaler } from "./scaler";

const TRAINERS = [
  trainers.TRAINING_ARGUMENTS,
  trainers.PADDLE_TRAINING_ARGUMENTS,
  trainers.LIGHTNING_TRAINER,
  trainers.FABRIC,
  trainers.ACCELERATOR,
  trainers.PADDLE_MODEL_PREPARE,
];
/** Half, and a little less where 16 bits bring a leaner kernel. */
const LEAST_SHARE = 0.4;
const FULL_PRECISION = /^(no|none|off|null|o0|(fp|float|tf)?32(-true)?)$/i;

function precisionValues({ value, choices, name }: Knob, hasBfloat16: boolean): KnobValue[] {
  if (!FULL_PRECISION.test(String(value))) return [];
  if (/level/.test(name)) return ["O1"];
  const short = hasBfloat16 ? "bf16" : "fp16";
  const long = hasBfloat16 ? "bfloat16" : "float16";
  const mixed = hasBfloat16 ? "bf16-mixed" : "16-mixed";
  if (choices)
    return [mixed, short, long, "amp", "autocast", "fp16", "16"]
      .filter((option) => choices.includes(option))
      .slice(0, 1);
  if (typeof value === "number") return [16];
  return String(value).startsWith("32") ? [mixed] : value === "float32" ? [long] : [short];
}

/** The keyword that sets a trainer's precision, and its new value. */
function trainerSetting(draft: Draft, call: Call): [keyword: string, value: (patch: Patch) => string] {
  const { hasBfloat16 } = draft.subject;
  const is = (pattern: RegExp): boolean => draft.project.isCallTo(call, pattern);
  const quoted = (text: string) => (patch: Patch) => patch.at(call).quote(text);
  if (is(trainers.ACCELERATOR)) return ["mixed_precision", quoted(hasBfloat16 ? "bf16" : "fp16")];
  if (is(trainers.PADDLE_MODEL_PREPARE)) return ["amp_configs", quoted("O1")];
  if (!is(trainers.LIGHTNING_TRAINER) && !is(trainers.FABRIC)) return [hasBfloat16 ? "bf16" : "fp16", () => "True"];
  if (draft.isOlderThan("pytorch_lightning", 2, 0)) return ["precision", hasBfloat16 ? quoted("bf16") : () => "16"];
  return ["precision", quoted(hasBfloat16 ? "bf16-mixed" : "16-mixed")];
}

function trainerProposal(draft: Draft, calls: Call[], title: string): Proposal {
  const isPaddleModel = calls.some((call) => draft.project.isCallTo(call, trainers.PADDLE_MODEL_PREPARE));
  return {
    subject: calls[0],
    title: isPaddleModel ? "Use float16 mixed precision" : title,
    edit(patch) {
      for (const call of calls) {
        const [keyword, value] = trainerSetting(draft, call);
        for (const other of ["bf16", "fp16"].includes(keyword) ? ["bf16", "fp16"] : [keyword]) {
          if (!trainers.isFreeToSet(call, other))
            throw new Refusal(`the script works out ${other} itself on line ${lineOf(call)}`);
          const current = draft.project.constantOf(argumentOf(call, other));
          if (current && !FULL_PRECISION.test(String(current)))
            throw new AlreadyApplied(`line ${lineOf(call)} already sets ${other}`);
        }
        patch.at(call).setKeyword(call, keyword, value(patch));
      }
    },
  };
}

/** `readers` are the lines that a run has shown to read gradients. */
function autocastProposal(draft: Draft, readers: readonly Place[] = []): Proposal {
  const { hasBfloat16 } = draft.subject;
  const all = stepGroupsOf(draft);
  const groups = all.filter((steps) => steps.some(({ forward, isInline }) => forward.length > 0 || isInline));
  if (groups.flat().some((step) => isUnderAutocast(draft.project, step)))
    return refused(new AlreadyApplied("the forward pass already has an autocast region"));
  if (all.length === 0)
    return refused(new Refusal("no backward pass was found in the script or the files that it imports"));
  if (groups.length === 0)
    return refused(
      new Refusal(`the forward pass behind line ${lineOf(all[0][0].backward)} is not in the same function`),
    );
  if (groups.flat().some(({ isManaged }) => isManaged))
    return refused(new Refusal("a library runs the backward pass, so precision is set in its configuration"));
  const [first] = groups[0];
  return {
    subject:
      findAll([...first.needed, first.loss], "Call").findLast(
        (call) => lineOf(call) === lineOf(first.needed[0] ?? first.loss) && mayRunModel(draft.project, call),
      ) ?? first.backward,
    title: hasBfloat16 ? "Use bfloat16 autocast" : "Use float16 autocast with a GradScaler",
    edit(patch) {
      const losses = addAutocast(draft, patch, groups.flat(), hasBfloat16 ? "bfloat16" : "float16");
      if (!hasBfloat16) for (const steps of groups) addScaler(draft, patch, steps, losses, readers);
    },
    changesNumerics: true,
    review: reviewing(draft, (found) => autocastProposal(draft, found)),
  };
}

export const amp: Optimisation = {
  name: "amp",
  title: "Use mixed precision",
  cost: "Mixed precision rounds activations to 16 bits, so results differ slightly; it is usually faster.",
  changesNumerics: true,
  keeps: { forward: LEAST_SHARE, backward: LEAST_SHARE, optimizer: LEAST_SHARE },
  appliesAt: (file, line, project) =>
    isInTrainingStep(project, file, line) || trainers.hasCallAt(project, file, line, TRAINERS),
  propose(draft) {
    const { hasBfloat16 } = draft.subject;
    const configured = TRAINERS.flatMap((pattern) => draft.callsTo(pattern));
    const uses = [...draft.callsTo(AUTOCAST), ...configured, ...draft.callsTo(ARGUMENT_PARSER)];
    if (isFlagGiven(draft, ["bf16", "fp16"]))
      throw new AlreadyApplied("the script's arguments turn on mixed precision");
    const isAlwaysBfloat16 = (call: Call): boolean =>
      call.args.some(({ value }) => /^[\w.'"]*bfloat16['"]?$/.test(textOf(value)));
    if (!hasBfloat16 && uses.length > 0 && uses.every(isAlwaysBfloat16)) {
      throw new Refusal(`line ${lineOf(uses[0])} asks for bfloat16, which the chosen GPU does not have`);
    }
    const names = hasBfloat16
      ? /(^|_)(amp|autocast|precision|bf16|bfloat16|fp16)($|_)|^dtype$/
      : /(^|_)(amp|autocast|precision|fp16)($|_)|^dtype$/;
    const switches = switchProposals(draft, {
      title: "Turn on mixed precision",
      // With no autocast in sight, a type's name is more likely that of the weights or the data.
      names: uses.length > 0 ? names : /(^|_)(amp|autocast|precision)($|_)/,
      uses,
      valuesFor: (knob) => precisionValues(knob, hasBfloat16),
    });
    const title = `Use ${hasBfloat16 ? "bfloat16" : "float16"} mixed precision`;
    const edit = configured.length > 0 ? trainerProposal(draft, configured, title) : autocastProposal(draft);
    return [...switches, edit].map((proposal) => ({ review: reviewing(draft), ...proposal }));
  },
};
