// Tells from a text scan, without parsing, whether a file is worth analysing.
import { dirname, join } from "node:path";
import { type Files, readIfText } from "./files";
import { locateModule } from "./imports";

/** A script reaches its framework within a few imports, so a larger search only costs projects that have none. */
const MAX_SCANNED_FILES = 200;

const FRAMEWORK_IMPORT =
  /(?:^|[;:])[ \t]*(?:from[ \t]+|import[ \t]+(?:[\w. \t]+,[ \t]*)*)(?:torch|paddle|ppdet\b|pytorch_|lightning\b|(?:transformers|timm|diffusers|peft|trl|accelerate|deepspeed|sentence_transformers|fastai|ultralytics)\b)/m;
/** Loose enough for misspelled names, which are findings too. */
const ALLOCATOR_SETTING = /PYTORCH_\w*ALLOC|\bFLAGS_[A-Za-z]/;
const IMPORT = /^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+import[ \t]+(\([^)]*|.*)|import[ \t]+(.*))/gm;

export function mentionsAllocatorSetting(text: string): boolean {
  return ALLOCATOR_SETTING.test(text);
}

/** Code that the Hugging Face hub has downloaded counts too. */
export function isInstalledPackageFile(path: string): boolean {
  return /[\\/](?:(?:site|dist)-packages|\.cache[\\/]huggingface)[\\/]/.test(path);
}

/** Equal for two texts of a file unless they could differ in being worth analysing. */
export function relevanceKey(text: string): string {
  return [mentionsAllocatorSetting(text), FRAMEWORK_IMPORT.test(text), ...(text.match(IMPORT) ?? [])].join("\n");
}

/** Whether the Python `text` at `path` imports a framework, itself or through the project's own modules. */
export function usesFramework(files: Files, path: string, text: string, root: string): boolean {
  const roots = [dirname(path), root, join(root, "src"), dirname(dirname(path))];
  const seen = new Set([path]);
  for (const file of seen) {
    const code = file === path ? text : readIfText(files, file);
    if (FRAMEWORK_IMPORT.test(code)) return true;
    for (const imported of importedFiles(files, file, code, roots)) {
      if (seen.size < MAX_SCANNED_FILES) seen.add(imported);
    }
  }
  return false;
}

function importedFiles(files: Files, file: string, code: string, roots: string[]): string[] {
  const namesIn = (list: string): string[] => list.split(",").flatMap((item) => /[\w.]+/.exec(item)?.[0] ?? []);
  return [...code.matchAll(IMPORT)].flatMap(([, dots, from, members, modules]) => {
    const folders = dots ? [join(file, ...Array.from(dots, () => ".."))] : roots;
    if (from && !locateModule(files, folders, from)) return [];
    const names = modules ? namesIn(modules) : namesIn(members ?? "").map((name) => (from ? `${from}.${name}` : name));
    return (from ? [from, ...names] : names).flatMap((name) => locateModule(files, folders, name)?.file ?? []);
  });
}
