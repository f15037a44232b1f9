// Checks an edit that stops recording history, by the graphs that the script's backward passes still walk.
import type { Draft } from "../draft";
import { Refusal } from "../editing/refusal";
import type { Proposal } from "../proposal";

export function keepingHistory(draft: Draft): Proposal["review"] {
  return (outcome) => {
    // A run that fails as it stands, as on a graph that is used twice, is no standard to keep to.
    if (!draft.run?.gradientBytes || draft.run.errors.length > 0) return outcome;
    const before = draft.watch("graphs") ?? [];
    for (const graph of outcome.draft.watch("graphs", draft) ?? []) {
      const where = outcome.draft.describe(graph);
      const counts = before.filter((old) => draft.describe(old) === where).map(({ nodeCount }) => nodeCount);
      if (!counts.includes(graph.nodeCount) && counts.some((count) => count > graph.nodeCount))
        throw new Refusal(`the backward pass on ${where} needs some of the history that this would drop`);
    }
    return outcome;
  };
}
