// The `fused-optimizer` fix: an optimizer step without the foreach path's copy of every parameter.
import type { Project } from "../flow/project";
import { argumentOf, calledName, hasOpenKeywords, textOf } from "../flow/tree";
import type { Call } from "../syntax/ast";
import type { Draft } from "./draft";
import type { Patch } from "./editing/patch";
import { coversLine } from "./editing/queries";
import { AlreadyApplied, Refusal } from "./editing/refusal";
import { switchProposals } from "./knobs";
import { type Optimisation, type Proposal, realise } from "./proposal";
import { newErrorIn } from "./run-checks";
import { hasCallAt, isFreeToSet, TRAINING_ARGUMENTS } from "./trainers";
import { mayStepOptimizer } from "./training-step";

const FOREACH_OPTIMIZER = /^torch\.optim(\.\w+)?\.(AdamW?|SGD|RMSprop|Adagrad|Adadelta|Adamax|NAdam|RAdam|ASGD|Rprop)$/;
const HAS_FUSED_KERNEL = /\.AdamW?$/;

/** `getattr(torch.optim, name)(...)`. */
function isLookedUp(project: Project, { func }: Call): boolean {
  return (
    func.kind === "Call" &&
    calledName(func) === "getattr" &&
    func.args.length > 0 &&
    project.namesOf(func.args[0].value).includes("torch.optim")
  );
}

/** Plain SGD makes no temporaries. */
function makesTemporaries(project: Project, call: Call): boolean {
  return (
    !project.isCallTo(call, /\.SGD$/) ||
    hasOpenKeywords(call) ||
    ["weight_decay", "maximize"].some((name) => argumentOf(call, name))
  );
}

function canFuse(draft: Draft, call: Call): boolean {
  const names = draft.project.namesOf(call.func);
  // Before 2.4 the constructor rejects parameters that are not on a GPU yet, or on a machine without one.
  const isSupported =
    !draft.isOlderThan("torch", 2, 4) && !argumentOf(call, "differentiable") && !argumentOf(call, "foreach");
  return isSupported && names.length > 0 && names.every((name) => HAS_FUSED_KERNEL.test(name));
}

function constructorProposal(draft: Draft, calls: Call[], mayFuse = true): Proposal {
  const fused = calls.filter((call) => mayFuse && canFuse(draft, call));
  return {
    title: fused.length > 0 ? "Use the fused optimizer" : "Step the optimizer one tensor at a time",
    needsProof: calls.every((call) => isLookedUp(draft.project, call)),
    changesNumerics: true,
    edit(patch: Patch) {
      for (const call of calls) {
        if (fused.includes(call)) patch.at(call).setKeyword(call, "fused", "True");
        else {
          patch.at(call).setKeyword(call, "foreach", "False");
          patch.notes.add("foreach=False launches kernels for each parameter, which slows the optimizer's step.");
        }
      }
    },
    // The fused kernels reject some parameters, such as complex ones.
    review: (outcome) =>
      newErrorIn(outcome.draft, draft) ? realise(draft, constructorProposal(draft, calls, false)) : outcome,
  };
}

function trainerProposal(draft: Draft, calls: Call[]): Proposal {
  return {
    title: "Use the fused optimizer",
    edit(patch) {
      for (const call of calls) {
        const chosen = draft.project.constantOf(argumentOf(call, "optim"));
        if (chosen === "adamw_torch_fused") throw new AlreadyApplied("the Trainer already uses the fused optimizer");
        if (!isFreeToSet(call, "optim") || (chosen && chosen !== "adamw_torch"))
          throw new Refusal("the Trainer is given another optimizer");
        patch.at(call).setKeyword(call, "optim", patch.at(call).quote("adamw_torch_fused"));
      }
    },
  };
}

export const fusedOptimizer: Optimisation = {
  name: "fused-optimizer",
  title: "Use the fused optimizer",
  cost: "A fused optimizer is faster, and may round the last bit of an update differently.",
  changesNumerics: true,
  keeps: { forward: 1, backward: 1 },
  appliesAt: (file, line, project) =>
    file.framework === "torch" &&
    (hasCallAt(project, file, line, [FOREACH_OPTIMIZER, TRAINING_ARGUMENTS]) ||
      file.calls.some(
        (call) => coversLine(call, line) && (isLookedUp(project, call) || mayStepOptimizer(project, call)),
      )),
  propose(draft) {
    const { project } = draft;
    const all = draft.calls.filter((call) => project.isCallTo(call, FOREACH_OPTIMIZER) || isLookedUp(project, call));
    const configured = draft.callsTo(TRAINING_ARGUMENTS);
    if (all.length === 0 && configured.length > 0) return [trainerProposal(draft, configured)];
    if (all.length === 0)
      throw new Refusal(
        draft.callsTo(/^paddle\.optimizer\./).length > 0
          ? "Paddle's optimizers already update one tensor at a time"
          : "no torch.optim optimizer was found",
      );
    const isSettled = (call: Call): boolean =>
      textOf(argumentOf(call, "fused") ?? call) === "True" || textOf(argumentOf(call, "foreach") ?? call) === "False";
    const open = all.filter((call) => makesTemporaries(project, call) && !isSettled(call));
    if (open.length === 0) throw new AlreadyApplied("the optimizer already steps without a copy of the parameters");
    const switches = switchProposals(draft, {
      title: "Use the fused optimizer",
      names: /(^|_)fused($|_(adam|opt))/,
      uses: open,
    });
    const editable = open.filter((call) => isFreeToSet(call, "fused") && isFreeToSet(call, "foreach"));
    if (editable.length + switches.length === 0) throw new Refusal("the script works out fused or foreach itself");
    return [...switches, ...(editable.length > 0 ? [constructorProposal(draft, editable)] : [])];
  },
};
