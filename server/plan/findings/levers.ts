// The planner's levers for mistakes whose remedy frees memory and costs nothing.
import { mendAll, remedied } from "../../fixes/apply";
import type { Draft } from "../../fixes/draft";
import { unlessRefused } from "../../fixes/editing/refusal";
import { lowersPeak, type Outcome } from "../../fixes/proposal";
import { remediesFor } from "../../fixes/remedies";
import type { Finding, RuleName } from "../../shared/finding";
import type { Lever } from "../lever";

/** Every finding of these is mended, since the source alone shows that it is a mistake. */
const MISTAKES: RuleName[] = [
  "missing-no-grad",
  "graph-retained",
  "needless-retain-graph",
  "gpu-tensor-hoard",
  "load-to-gpu",
  "checkpoint-ineffective",
];
/** Of these, only the findings that are worth a warning. Those that can change a size come before those that free it. */
const WASTE: RuleName[] = [
  "accidental-broadcast",
  "pad-to-model-limit",
  "unfrozen-parameters",
  "unused-output",
  "hook-leak",
  "reference-cycle",
  "retry-in-oom-handler",
  "graph-retained",
  "gpu-tensor-hoard",
  "stale-model",
  "large-eval-batch",
  "gradients-held",
  "outlives-use",
];
const FREES_WEIGHTS: RuleName[] = ["unfrozen-parameters", "stale-model", "outlives-use"];
/** Each round audits the run again, since the peak has moved. */
const MAX_ROUNDS = 3;

const known = new WeakMap<Draft, Finding[]>();

function mendMistakes(draft: Draft, rule: RuleName): Outcome[] {
  const findings = known.get(draft) ?? draft.flows.flatMap(({ path }) => draft.subject.check(draft, path));
  known.set(draft, findings);
  const files = new Set(findings.flatMap((finding) => (finding.rule === rule ? finding.file : [])));
  return unlessRefused(() => mendAll(draft, rule, [...files])) ?? [];
}

function mendLargest(draft: Draft, rule: RuleName): Outcome | undefined {
  const [finding] = draft.flows
    .flatMap(({ path }) => draft.subject.findings(draft, path, rule))
    .filter(({ severity, bytes }) => severity !== "hint" && bytes !== undefined)
    .sort((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0));
  const [remedy] = finding ? (unlessRefused(() => remediesFor(draft, finding)) ?? []) : [];
  // Cutting texts short is not free. Mending a wrong loss is.
  const isFree = remedy && (!remedy.changesNumerics || rule === "accidental-broadcast");
  const outcome = isFree ? unlessRefused(() => remedied(draft, remedy)) : undefined;
  return outcome && lowersPeak(outcome) ? outcome : undefined;
}

function mendWaste(draft: Draft, rule: RuleName, rounds = MAX_ROUNDS): Outcome[] {
  const outcome = rounds > 0 ? mendLargest(draft, rule) : undefined;
  return outcome ? [outcome, ...mendWaste(outcome.draft, rule, rounds - 1)] : [];
}

export const freeRemedies: Lever[] = [...new Set([...MISTAKES, ...WASTE])].map((name) => ({
  name,
  intrusiveness: 0,
  shrinksState: FREES_WEIGHTS.includes(name),
  pull(draft) {
    const mended = MISTAKES.includes(name) ? mendMistakes(draft, name) : [];
    return [...mended, ...(WASTE.includes(name) ? mendWaste(mended.at(-1)?.draft ?? draft, name) : [])];
  },
}));
