// The largest batch size for a GPU, and the ways to make a run fit it.
import { estimate } from "../estimate";
import type { Draft } from "../fixes/draft";
import { plan } from "../plan/plan";
import { withRecipes } from "../plan/recipes";
import { whatIf, whatIfEdit } from "../plan/recipes/what-if";
import type { Estimate, EstimateRequest } from "../shared/estimate";
import type { FitOptions, FitWithRecipes, Plan, Recipe } from "../shared/plan";
import { cancellable } from "../shared/watchdog";
import type { WhatIf, WhatIfChoice, WhatIfPoint } from "../shared/what-if";
import type { Files } from "../workspace/files";
import { editLaunch } from "../workspace/launchers/editing";
import { onGpus } from "../workspace/launchers/requests";
import { type FixOptions, openDraft } from "./draft";

export { describeChange } from "../fixes/offers";

/** For a run that a shell script starts, new arguments and a new number of GPUs become an edit of that script. */
function inLaunchScript<Each extends Plan & { gpuCount?: number | null }>(
  change: Each,
  { launch }: EstimateRequest,
  files: Files,
): Each {
  const { args, gpuCount } = change;
  const { source, index = 0 } = launch ?? {};
  const file = source?.file;
  if (!file || (!args && !gpuCount)) return change;
  const edit = (count: number | undefined) => editLaunch(files, { ...source, file }, index, { args, gpuCount: count });
  const whole = edit(gpuCount ?? undefined);
  const edits = whole ?? (gpuCount ? edit(undefined) : undefined);
  if (!edits) return change;
  const costs = whole ? change.costs : [...change.costs, `Start it with a launcher, on ${gpuCount} GPUs.`];
  return { ...change, costs, args: null, files: [...change.files, ...(edits.length > 0 ? [{ file, edits }] : [])] };
}

function search(
  request: EstimateRequest,
  files: Files,
  options: FitOptions & FixOptions & { estimate: Estimate },
): { result: FitWithRecipes; promised: Draft[] } {
  const draft = openDraft(request, files, options);
  const { fit: planned, promised } = plan(draft, options.estimate, options);
  if (options.isFirstOnly && planned.plans.length > 0)
    return { result: { ...planned, recipes: [], maxSequenceLength: null, minGpuCount: null }, promised };
  const draftOn = (gpuCount: number) =>
    openDraft(onGpus(request, gpuCount), files, { ...options, estimate: undefined, isThorough: true });
  const result = withRecipes(planned, draft, draftOn, options.isFirstOnly && !options.listsAllRecipes);
  const recipes = result.recipes.filter(({ gpuCount }) => !gpuCount).map((recipe) => draft.apply(recipe));
  return { result, promised: [...promised, ...recipes] };
}

/** Throws `InputError` and `Cancelled` as `estimate` does. */
export function fit(request: EstimateRequest, files: Files, options: FitOptions & FixOptions = {}): FitWithRecipes {
  return cancellable(options.isCancelled, () => {
    const current = options.estimate ?? estimate(request, files, options.isCancelled);
    const quick = search(request, files, { ...options, estimate: current });
    const { result } = quick.promised.every(({ isConfirmed }) => isConfirmed)
      ? quick
      : search(request, files, { ...options, estimate: current, isThorough: true });
    return {
      ...result,
      plans: result.plans.map((each) => inLaunchScript(each, request, files)),
      recipes: result.recipes.map((each) => inLaunchScript(each, request, files)),
    };
  });
}

export function chartWhatIfs(
  request: EstimateRequest,
  files: Files,
  choice: WhatIfChoice,
  options: FixOptions,
): WhatIf {
  return whatIf(openDraft({ ...request, gpu: choice.gpu ?? request.gpu }, files, options), choice.levers);
}

export function editForWhatIf(
  request: EstimateRequest,
  files: Files,
  choice: WhatIfChoice & WhatIfPoint,
  options: FixOptions,
): Recipe {
  const draft = openDraft({ ...request, gpu: choice.gpu ?? request.gpu }, files, options);
  return inLaunchScript(whatIfEdit(draft, choice.levers, choice), request, files);
}
