// Estimates for a file that defines models and does not train them.
import { basename, dirname, join } from "node:path";
import { context } from "../bindings/framework";
import { callMethod, importModule, PyList } from "../python";
import { createScriptModule, runScript } from "../python/interpreter";
import type { Estimate } from "../shared/estimate";
import type { ClassDef, FunctionDef, Statement } from "../syntax/ast";
import { walk } from "../syntax/walk";
import { type Files, UnreadableFile } from "../workspace/files";
import { readSource, type Source } from "../workspace/sources";
import { interpret, interpretScript } from "./explore";
import type { Job } from "./with-run";

/** Each candidate script costs a whole estimate. */
const MAX_SCRIPTS_TRIED = 3;
const MAX_FILES_SCANNED = 400;
const MAX_FOLDERS_UP = 3;
const TRAINS = /\.backward\(|\.fit\(|\.train\(\)|__name__\s*==/;

type Definition = ClassDef | FunctionDef;

function definitionsIn(body: Statement[]): Definition[] {
  return body.filter((node) => node.kind === "ClassDef" || node.kind === "FunctionDef");
}

export function definesModels({ body }: Source): boolean {
  const hasForward = (node: Definition): boolean => definitionsIn(node.body).some(({ name }) => name === "forward");
  return definitionsIn(body).some((node) => node.kind === "ClassDef" && hasForward(node));
}

/** A script for trying things out builds a smaller model than the one that people run. */
function rankOf(path: string): number {
  const name = basename(path);
  if (/debug|test|demo|toy|smoke/i.test(name)) return 3;
  return /train/i.test(name) ? 0 : /main|run/i.test(name) ? 1 : 2;
}

/** Scripts near `file` that might build its models, likeliest first. */
function candidateScripts(files: Files, file: string, root: string): string[] {
  const folders: string[] = [];
  for (let folder = dirname(file); folders.length <= MAX_FOLDERS_UP; folder = dirname(folder)) {
    folders.push(folder);
    if (folder === root || !folder.startsWith(root)) break;
  }
  const names = [basename(file, ".py"), ...folders.slice(0, -1).map((folder) => basename(folder))];
  const imports = new RegExp(
    `^\\s*(?:from|import)\\s.*\\b(?:${names.map((name) => name.replace(/\W/g, ".")).join("|")})\\b`,
    "m",
  );
  const paths = folders
    .flatMap((folder) => [folder, join(folder, "tools"), join(folder, "scripts")])
    .flatMap((folder) =>
      files
        .list(folder)
        .filter((name) => name.endsWith(".py"))
        .map((name) => join(folder, name)),
    );
  return [...new Set(paths)]
    .sort((a, b) => rankOf(a) - rankOf(b) || basename(a).length - basename(b).length)
    .slice(0, MAX_FILES_SCANNED)
    .filter((path) => {
      try {
        const text = files.readText(path);
        return path !== file && imports.test(text) && TRAINS.test(text);
      } catch (error) {
        if (error instanceof UnreadableFile) return false;
        throw error;
      }
    });
}

/** The estimate of a workspace script that builds one of the file's models, if there is one. */
export function estimateThroughScript(job: Job): Estimate | undefined {
  const { file, cwd } = job.request;
  for (const script of candidateScripts(job.files, file, cwd).slice(0, MAX_SCRIPTS_TRIED)) {
    const result = interpretScript({ ...job, request: { ...job.request, file: script } });
    if (result.status !== "none" && result.models.some((model) => model.file === file)) return result;
  }
  return undefined;
}

/** Classes and factory functions that nothing else in the file builds on; failing that, all of them. */
function outermostBuilders({ body }: Source): string[] {
  const definitions = definitionsIn(body);
  const classes = new Set(definitions.filter((node) => node.kind === "ClassDef").map(({ name }) => name));
  const parts = new Set<string>();
  const builders: string[] = [];
  for (const definition of definitions) {
    let isFactory = false;
    walk(definition.body, (node) => {
      if (node.kind !== "Name" || node.id === definition.name) return;
      if (definition.kind === "ClassDef") parts.add(node.id);
      isFactory ||= classes.has(node.id) || builders.includes(node.id);
    });
    if (definition.kind === "ClassDef" || isFactory) builders.push(definition.name);
  }
  return [...builders.filter((name) => !parts.has(name)), ...builders.filter((name) => parts.has(name))];
}

/** Builds the file's outermost model from its defaults, and trains it for two steps. */
export function estimateFromDefaults(job: Job): Estimate {
  const { file } = job.request;
  const builders = outermostBuilders(readSource(job.files, file));
  const result = interpret(job, () => {
    const module = createScriptModule(basename(file, ".py"));
    runScript(module);
    const framework = context.framework?.name ?? "torch";
    callMethod(importModule("_model_only"), "train_first", [module, new PyList(builders), framework]);
  });
  return { ...result, isModelOnly: true, trainingLoops: [] };
}
