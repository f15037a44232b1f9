// What the planner can change about a script.
import type { Draft } from "../fixes/draft";
import { unlessRefused } from "../fixes/editing/refusal";
import { choose, type Optimisation, type Outcome } from "../fixes/proposal";
import type { Estimate } from "../shared/estimate";

export interface Lever extends Pick<Optimisation, "keeps"> {
  /** As listed in a plan's `fixes`. */
  name: string;
  /** In speed or numerics. */
  cost?: string;
  /** Plans are listed by the sum of their levers'. One with 0 is free: it starts every plan whose peak it lowers. */
  intrusiveness: number;
  /** It can shrink weights, gradients or optimizer state, so it is worth a try where those alone do not fit. */
  shrinksState?: boolean;
  /** The edits, each made on the draft of the one before. None when it does not apply, and maybe when it is not enough. */
  pull(draft: Draft, isEnough?: (estimate: Estimate) => boolean): Outcome[];
}

export function leverOf(optimisation: Optimisation, intrusiveness: number): Lever {
  return {
    name: optimisation.name,
    cost: optimisation.cost,
    intrusiveness,
    keeps: optimisation.keeps,
    pull: (draft, isEnough) =>
      unlessRefused(() => [choose(draft, optimisation, optimisation.propose(draft), isEnough)]) ?? [],
  };
}
