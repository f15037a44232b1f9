import { run } from "../../python";
import type { Estimate } from "../../shared/estimate";
import { refusals } from "../out-of-memory";
import type { Inspector } from "../trial";

/** The figures of one run. Where it guessed nothing, they are as settled as exploring would leave them. */
export const singleRun: Inspector<Estimate> = () => (estimate) => {
  const { sizes, choices, branches } = run.doubts;
  const hasDoubts = sizes.size + choices.size + branches.size + run.state(refusals).count > 0;
  return hasDoubts ? estimate : { ...estimate, settled: [] };
};
