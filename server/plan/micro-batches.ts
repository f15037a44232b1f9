// The planner's lever for gradient accumulation.
import { accumulate, accumulationProposals } from "../fixes/accumulate";
import { unlessRefused } from "../fixes/editing/refusal";
import { choose, lowersPeak, type Outcome } from "../fixes/proposal";
import { type Estimate, stateBytes } from "../shared/estimate";
import { fitsComfortably } from "./largest-batch";
import { type Lever, leverOf } from "./lever";

const MAX_MICRO_BATCHES = 256;

/** Fewer cannot fit, even if all of the backward pass but the model's state shrinks with the batch. */
function fewestParts(estimate: Estimate): number {
  const state = stateBytes(estimate);
  const needed = (estimate.phasePeakBytes.backward - state) / Math.max(estimate.budgetBytes - state, 1);
  return Math.min(2 ** Math.ceil(Math.log2(Math.max(needed, 2))), MAX_MICRO_BATCHES);
}

/** As few micro-batches as fit; failing that, the most that still helped. */
export const microBatches: Lever = {
  ...leverOf(accumulate, 5),
  pull(draft) {
    let best: Outcome | undefined;
    for (let parts = draft.estimate ? fewestParts(draft.estimate) : 2; parts <= MAX_MICRO_BATCHES; parts *= 2) {
      const outcome = unlessRefused(() => choose(draft, accumulate, accumulationProposals(draft, parts)));
      if (!outcome?.after || (best && !lowersPeak({ ...outcome, before: best.after }))) break;
      best = outcome;
      if (fitsComfortably(outcome.after)) break;
    }
    return best ? [best] : [];
  },
};
