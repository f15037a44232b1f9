import { join as joinWords } from "shlex";
import { describeChange, fit } from "../analysis/fit";
import { InputError } from "../shared/errors";
import { formatBytes } from "../shared/format";
import type { FitWithRecipes, Plan, Recipe } from "../shared/plan";
import { diskFiles, snapshotOf } from "../workspace/files";
import { deliver, DIFF_OPTION } from "./changes";
import { type Command, EXIT, printJson } from "./command";
import { DOWNLOAD_OPTION } from "./download";
import { JSON_OPTION, SCRIPT_OPTIONS } from "./options";
import { LAUNCH_OPTIONS, targetFrom } from "./target";
import { printable, tell } from "./terminal";

function describePlan({ peakAllocatedBytes }: FitWithRecipes, plan: Plan | Recipe): string[] {
  const longest = "maxSequenceLength" in plan ? plan.maxSequenceLength : null;
  const costs = [
    ...plan.costs,
    ...(longest ? [`Sequences of up to ${longest} tokens then fit.`] : []),
    ...(plan.args ? [`Needs the arguments: ${joinWords(plan.args)}`] : []),
  ];
  return [
    `${plan.title}: ${describeChange(peakAllocatedBytes, plan.peakAllocatedBytes)}`,
    ...costs.map((cost) => `   ${cost}`),
  ];
}

function headingOf(plan: Plan | Recipe): string {
  if (!("changesTraining" in plan)) return "Ways to fit, least intrusive first:";
  if (plan.gpuCount) return "With more GPUs (--apply takes this only with --plan N):";
  return `Recipes that ${plan.changesTraining ? "change what is trained" : "train the same weights"} (--apply takes one only with --plan N):`;
}

function listPlans(result: FitWithRecipes): string[] {
  return [...result.plans, ...result.recipes].flatMap((plan, index, all) => [
    ...(index === 0 || headingOf(all[index - 1]) !== headingOf(plan) ? ["", headingOf(plan)] : []),
    ...describePlan(result, plan).map((line, row) => (row === 0 ? `${index + 1}. ${line}` : line)),
  ]);
}

function describe(result: FitWithRecipes): string[] {
  const { fits, gpuName, budgetBytes, peakAllocatedBytes, batchSize, maxBatchSize, batchSources } = result;
  const verdict = fits === null ? "May not fit" : fits ? "Fits" : "Does not fit";
  const sources =
    batchSources.length > 1
      ? batchSources.map(({ id, description }) => `  --batch-source ${id}  (${description})`)
      : [];
  return [
    ...(peakAllocatedBytes > 0
      ? [`${verdict} the ${gpuName}: peak ${formatBytes(peakAllocatedBytes)}, with ${formatBytes(budgetBytes)} usable.`]
      : []),
    ...(maxBatchSize
      ? [`Largest batch size: ${maxBatchSize} (now ${batchSize}, from ${batchSources[0].description}).`]
      : []),
    ...(result.maxSequenceLength ? [`Longest sequence: ${result.maxSequenceLength} tokens.`] : []),
    ...result.advice,
    ...sources,
    ...listPlans(result),
  ];
}

export const command: Command = {
  usage: "FILE [OPTIONS] [-- SCRIPT ARGS]",
  options: {
    apply: { help: "write the first plan's edits" },
    ...DIFF_OPTION,
    plan: { value: "N", help: "take this plan or recipe for --apply or --diff" },
    "batch-source": { value: "PLACE", help: "where the batch size is set, when that is ambiguous" },
    ...JSON_OPTION,
    ...SCRIPT_OPTIONS,
    ...LAUNCH_OPTIONS,
    ...DOWNLOAD_OPTION,
  },
  async run(invocation) {
    invocation.atMostOneOf("apply", "diff");
    invocation.atMostOneOf("json", "diff");
    const wantsEdit = invocation.has("apply") || invocation.has("diff");
    const number = invocation.count("plan");
    if (number && !wantsEdit) throw new InputError("--plan needs --apply or --diff");
    const { request, settings, estimate } = await targetFrom(invocation);
    const files = snapshotOf(diskFiles);
    const isFirstOnly = wantsEdit && !number && !invocation.has("json");
    const batchSource = invocation.text("batch-source");
    const result = fit(request, files, {
      root: settings.root,
      batchSource,
      estimate,
      isFirstOnly,
      listsAllRecipes: true,
    });
    const numbered = [...result.plans, ...result.recipes];
    const plan = wantsEdit ? (number ? numbered[number - 1] : result.plans[0]) : undefined;
    if (number && !plan && numbered.length > 0)
      throw new InputError(`--plan ${number}: the plans are numbered 1 to ${numbered.length}`);
    if (plan) deliver(files, plan, invocation.has("diff"));
    if (invocation.has("json")) printJson(result);
    else if (wantsEdit)
      (plan ? describePlan(result, plan) : [...describe(result), "Nothing was changed."]).forEach(tell);
    else process.stdout.write(`${describe(result).map(printable).join("\n")}\n`);
    const isMended = plan !== undefined && plan.args === null && invocation.has("apply");
    return result.fits === false && !isMended && (settings.gpu !== undefined || invocation.has("apply"))
      ? EXIT.problem
      : EXIT.ok;
  },
};
