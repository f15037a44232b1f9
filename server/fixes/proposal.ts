// What an optimisation is, and the choice among its possible edits.
import type { FileFlow } from "../flow/file";
import type { Project } from "../flow/project";
import type { Change } from "../shared/change";
import type { Estimate } from "../shared/estimate";
import type { Phase } from "../shared/report";
import type { Node } from "../syntax/ast";
import { composeChanges, type Draft } from "./draft";
import { Patch } from "./editing/patch";
import { Refusal } from "./editing/refusal";
import { changesResult, coverageNotes, inWords, newErrorIn } from "./run-checks";

/** Smaller differences are the allocator's rounding, not a saving. */
const MIN_SAVING_SHARE = 0.005;

export interface Proposal {
  title: string;
  /** The code that it is about, where a rule reports it. */
  subject?: Node;
  /** Throws `Refusal`. */
  edit(patch: Patch): void;
  /** It flips something that is already there, so it goes before new code. */
  isSwitch?: boolean;
  /** Only a lower estimate can show that it does what its title says. */
  needsProof?: boolean;
  changesNumerics?: boolean;
  /** Checks the edit by its run. Returns it, with repairs and notes if it needs any, or throws `Refusal`. */
  review?(outcome: Outcome): Outcome;
}

export interface Optimisation {
  name: string;
  /** Shown when no edit can be made. */
  title: string;
  /** In speed or numerics. */
  cost: string;
  changesNumerics: boolean;
  /** The least share of each phase's peak that it can leave, where that is known. It spares hopeless trials. */
  keeps?: Partial<Record<Phase, number>>;
  /** Whether to offer it on this line. It is quick, and needs no estimate. */
  appliesAt(file: FileFlow, line: number, project: Project): boolean;
  /** The alternatives, best guess first. Throws `Refusal`. */
  propose(draft: Draft): Proposal[];
}

export interface Outcome {
  title: string;
  subject?: Node;
  /** Relative to the draft that it was proposed for. */
  change: Change;
  notes: string[];
  changesNumerics: boolean;
  draft: Draft;
  before: Estimate | undefined;
  after: Estimate | undefined;
}

export function lowersPeak({ before, after }: Pick<Outcome, "before" | "after">): boolean {
  return !!before && !!after && after.peakAllocatedBytes < before.peakAllocatedBytes * (1 - MIN_SAVING_SHARE);
}

/** The peak may be elsewhere for now, as in `step()`, while the edit still does its job. */
function hasEffect({ before, after }: Pick<Outcome, "before" | "after">): boolean {
  return (
    lowersPeak({ before, after }) ||
    (!!before && !!after && after.activationBytes < before.activationBytes * (1 - MIN_SAVING_SHARE))
  );
}

function outcomeOf(draft: Draft, edited: Draft, facts: Omit<Outcome, "draft" | "before" | "after">): Outcome {
  return {
    title: facts.title,
    subject: facts.subject,
    change: facts.change,
    notes: facts.notes,
    changesNumerics: facts.changesNumerics,
    draft: edited,
    get before() {
      return draft.estimate;
    },
    get after() {
      return edited.estimateComparableTo(draft);
    },
  };
}

/** Makes the edit, and runs nothing. Throws `Refusal`. */
export function realise(draft: Draft, proposal: Proposal): Outcome {
  const patch = new Patch();
  proposal.edit(patch);
  const change = patch.finish();
  const { title, subject, changesNumerics = false } = proposal;
  return outcomeOf(draft, draft.apply(change), { title, subject, change, notes: [...patch.notes], changesNumerics });
}

/** An outcome for `draft` with a further edit, which is made on the outcome's own text. Throws `Refusal`. */
export function amend(draft: Draft, outcome: Outcome, edit: Proposal["edit"]): Outcome {
  const { title, subject, changesNumerics } = outcome;
  const repair = realise(outcome.draft, { title, edit });
  const change = composeChanges(draft.files, outcome.change, repair.change);
  const notes = [...outcome.notes, ...repair.notes];
  return outcomeOf(draft, repair.draft, { title, subject, change, notes, changesNumerics });
}

function verify(draft: Draft, proposal: Proposal, realised: Outcome): Outcome {
  const outcome = proposal.review?.(realised) ?? realised;
  const error = newErrorIn(outcome.draft, draft);
  if (error) throw new Refusal(inWords(outcome.draft, error));
  outcome.notes.push(...coverageNotes(outcome.draft));
  outcome.changesNumerics ||= outcome.notes.some(changesResult);
  return outcome;
}

/** Makes the edit and checks it by its run. Throws `Refusal`. */
export function checked(draft: Draft, proposal: Proposal): Outcome {
  return verify(draft, proposal, realise(draft, proposal));
}

interface Candidate {
  proposal: Proposal;
  outcome: Outcome;
  /** Its estimate before any repair, which may have stopped short at an error. */
  rough: Pick<Outcome, "before" | "after">;
}

/** Those with an effect first, by their size. The others keep their order. */
function byPromise(candidates: readonly Candidate[]): Candidate[] {
  const size = ({ rough }: Candidate, field: "peakAllocatedBytes" | "activationBytes"): number =>
    rough.after?.[field] ?? Infinity;
  const effective = candidates
    .filter(({ rough }) => hasEffect(rough))
    .sort(
      (a, b) =>
        size(a, "peakAllocatedBytes") - size(b, "peakAllocatedBytes") ||
        size(a, "activationBytes") - size(b, "activationBytes"),
    );
  return [...effective, ...candidates.filter((candidate) => !effective.includes(candidate))];
}

/**
 * Of the edits that pass their checks: the first switch that works, else the one with the lowest estimate, else the best
 * guess. With `isEnough`, it is the first that is enough, and no other is checked. Throws `Refusal`.
 */
export function choose(
  draft: Draft,
  optimisation: Optimisation,
  proposals = optimisation.propose(draft),
  isEnough?: (estimate: Estimate) => boolean,
): Outcome {
  /** What a run found says more than why some other edit could not be written. */
  const refusals: Record<"byRun" | "byText", Refusal[]> = { byRun: [], byText: [] };
  const attempt = (kind: keyof typeof refusals, make: () => Outcome): Outcome | undefined => {
    try {
      return make();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return void refusals[kind].push(error);
    }
  };
  const accepted = ({ proposal, outcome }: Candidate): Outcome | undefined => {
    const needsProof = proposal.needsProof || (!!draft.estimate && refusals.byRun.length > 0);
    const verified = attempt("byRun", () => verify(draft, proposal, outcome));
    return verified && (!needsProof || hasEffect(verified)) ? verified : undefined;
  };
  const others: Candidate[] = [];
  for (const proposal of proposals) {
    if (proposal.needsProof && !draft.estimate) continue;
    const outcome = attempt("byText", () =>
      realise(draft, { changesNumerics: optimisation.changesNumerics, ...proposal }),
    );
    if (!outcome) continue;
    const candidate = {
      proposal,
      outcome,
      rough: { before: draft.estimate, after: draft.estimate && outcome.draft.estimate },
    };
    const { after } = candidate.rough;
    const works = !draft.estimate || hasEffect(candidate.rough);
    // A run that stopped short at an error has no verdict, and may yet be repaired.
    if (isEnough && after && after.fits !== null && !isEnough(after)) {
      if (proposal.isSwitch && works) throw new Refusal("the script's own switch is not enough");
    } else if ((proposal.isSwitch || isEnough) && works) {
      const switched = accepted(candidate);
      if (switched) return switched;
    } else if (!proposal.needsProof || hasEffect(candidate.rough)) others.push(candidate);
  }
  for (const candidate of byPromise(others)) {
    const outcome = accepted(candidate);
    if (outcome) return outcome;
  }
  throw refusals.byRun[0] ?? refusals.byText[0] ?? new Refusal("no edit was found that has an effect on this script");
}

/** A proposal that only says why nothing else can be done, for the end of a list. */
export function refused(refusal: Refusal): Proposal {
  return {
    title: refusal.message,
    edit() {
      throw refusal;
    },
  };
}
