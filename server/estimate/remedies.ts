// Tries each comment that an estimate offers, by estimating the script with it, and withdraws those that do harm.
import { type Assumption, errorsSince, type Estimate } from "../shared/estimate";
import { rootCauses } from "../shared/root-causes";
import { withOverlay } from "../workspace/files";
import { readSource } from "../workspace/sources";
import type { Exploration } from "./explore";
import { type Program, runTrial } from "./trial";
import type { Job } from "./with-run";

/** The first comment is tried whatever it costs. */
const CHECKING_WORK = 1_000_000;
const OPTIMIZER_STEPS = 2;
/** A comment's figures are the user's to fill in, so only these show that it is of the wrong kind for its line. */
const WRONG_KIND = /^(TypeError|AttributeError|KeyError)|values to unpack/;

function isHarmless(assumption: Assumption, before: Estimate, after: Estimate): boolean {
  const errors = errorsSince(before, after);
  const isStillAsked = after.assumptions.some(
    ({ file, line, message }) => file === assumption.file && line === assumption.line && message === assumption.message,
  );
  if (isStillAsked) return false;
  if (before.status === "partial") return !errors.some(({ message }) => WRONG_KIND.test(message));
  return errors.length === 0 && after.status !== "partial" && after.status !== "none";
}

/** The estimate's assumptions, of which every comment that remains was tried, as far as the budget went. */
export function withTriedRemedies(
  job: Job,
  program: Program,
  { overrides }: Exploration,
  estimate: Estimate,
): Assumption[] {
  const withdrawn = new Set<Assumption>();
  let workLeft = CHECKING_WORK;
  const works = (assumption: Assumption, comment: string): boolean => {
    const { file, line } = assumption;
    const { text, lines } = readSource(job.files, file);
    const end = lines.startOf(line) + lines.textOf(line).trimEnd().length;
    const files = withOverlay(job.files, new Map([[file, `${text.slice(0, end)}  ${comment}${text.slice(end)}`]]));
    const trial = runTrial(
      {
        ...job,
        files,
        output: undefined,
        onFirstStep: undefined,
        request: { ...job.request, overrides, steps: OPTIMIZER_STEPS },
      },
      program,
    );
    workLeft -= trial.work;
    return (
      trial.estimate.syntaxErrors.length <= estimate.syntaxErrors.length &&
      isHarmless(assumption, estimate, trial.estimate)
    );
  };
  for (const { lead, consequences } of rootCauses(estimate.assumptions)) {
    let hasAnswer = false;
    for (const assumption of [lead, ...consequences]) {
      const { remedy, file } = assumption;
      if (remedy?.kind !== "comment" || !file.endsWith(".py")) continue;
      if (workLeft > 0 ? !works(assumption, remedy.text) : hasAnswer) withdrawn.add(assumption);
      else hasAnswer = true;
    }
  }
  return estimate.assumptions.map((assumption) => {
    const { remedy: _, ...bare } = assumption;
    return withdrawn.has(assumption) ? bare : assumption;
  });
}
