// Connects a draft to the analyses that it asks for.
import { dirname } from "node:path";
import { Draft } from "../fixes/draft";
import { isPython } from "../fixes/remedies";
import type { Project } from "../flow/project";
import { InputError } from "../shared/errors";
import type { Estimate, EstimateRequest } from "../shared/estimate";
import { findGpu } from "../shared/gpus";
import { findPackageRoots, installedVersion } from "../workspace/environment";
import type { Files } from "../workspace/files";
import { checkDraft, checkFile, type CheckOptions, openProject, type Sizing } from "./check";
import { type RunOptions, Runs } from "./runs";

export interface FixOptions extends Partial<CheckOptions>, RunOptions {
  /** The facts of `files`, when they are at hand. */
  project?: Project;
}

/** The script as it stands. Throws `InputError` for an unknown GPU. */
export function openDraft(request: EstimateRequest, files: Files, options: FixOptions = {}): Draft {
  const gpu = findGpu(request.gpu);
  if (!gpu) throw new InputError(`unknown GPU "${request.gpu}"; \`vramlens gpus\` lists the names`);
  const root =
    options.root ??
    (request.file.startsWith(request.cwd) && dirname(request.cwd) !== request.cwd
      ? request.cwd
      : dirname(request.file));
  const runs = new Runs(request, files, options);
  let packageRoots: string[] | undefined;
  return new Draft({
    files,
    entry: request.file,
    args: request.args,
    hasBfloat16: gpu.hasBfloat16,
    openProject: (edited) => (edited === files && options.project) || openProject(edited, root),
    check: (draft, path) => checkFile(draft.files, path, { ...options, root }, {}, draft.project),
    estimate: (script) => (isPython(request.file) ? runs.estimate(script) : undefined),
    explored: (script) => runs.explored(script),
    watch: (check, script, known) => runs.watch(check, script, known),
    audit: (script, known) => runs.audit(script, known),
    findings: (draft, path, rule) => checkDraft(draft, path, rule, { ...options, root }),
    versionOf: (distribution) =>
      installedVersion(files, (packageRoots ??= findPackageRoots(files, request.python, request.cwd)), distribution),
  });
}

/** What `checkFile` needs to size its findings from `options.estimate`. */
export function sizingOf(
  request: EstimateRequest,
  files: Files,
  options: FixOptions & { estimate: Estimate },
): Required<Sizing> {
  // For a model file, the estimate is that of a script that builds the model.
  const script = { ...request, file: options.estimate.file };
  return { estimate: options.estimate, draftOf: (project) => openDraft(script, files, { ...options, project }) };
}
