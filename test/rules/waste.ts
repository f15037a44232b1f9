// The cases of test/fixtures/waste, checked with their estimates. A title that names no rule is of sound code.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { checkFile } from "../../server/analysis/check";
import { openDraft, sizingOf } from "../../server/analysis/draft";
import { offersFor } from "../../server/analysis/fix";
import { estimate } from "../../server/estimate";
import { applyEdits } from "../../server/fixes/edits";
import { diskFiles } from "../../server/workspace/files";
import { requestOf } from "../fixes/scripts";
import { casesIn } from "./harness";

/** The scripts are small enough to run on a CPU. */
const THRESHOLD_BYTES = 2 ** 20;

export function wasteCases(name: string): [string, string][] {
  const text = readFileSync(join(import.meta.dirname, "../fixtures/waste", `${name}.cases`), "utf8");
  return casesIn(text).map(([title, files]) => [title, files["main.py"]]);
}

export const markersIn = (text: string): string[] =>
  text.split("\n").flatMap((line, index) => {
    const [, rule, severity = "warning"] = /# expect: ([\w-]+)(?: (\w+))?$/.exec(line) ?? [];
    return rule ? `${index + 1} ${rule} ${severity}` : [];
  });

export function checked(
  text: string,
  { python = undefined as string | undefined, gpu = "h100", thresholdBytes = THRESHOLD_BYTES } = {},
) {
  const request = { ...requestOf(text, gpu), python };
  const options = { root: request.cwd, thresholdBytes, estimate: estimate(request, diskFiles) };
  const levels = { "amp-opportunity": "off", "checkpoint-opportunity": "off" } as const;
  const findings = checkFile(diskFiles, request.file, { ...options, levels }, sizingOf(request, diskFiles, options));
  return {
    request,
    estimate: options.estimate,
    draft: () => openDraft(request, diskFiles, options),
    findings: findings.filter(({ severity }) => severity !== "hint"),
    mend: (finding) => {
      const [offer] = offersFor(request, diskFiles, finding, options);
      return { offer, text: offer.disabled ? text : applyEdits(text, offer.files[0].edits) };
    },
  };
}
