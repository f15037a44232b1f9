// Narrows a file's calls by spelling, so that few need resolving. What is left is still decided by its binding.
import type { Call } from "../syntax/ast";
import { dottedName } from "../syntax/walk";
import type { Definition, FileFlow } from "./file";
import { calledName, textOf } from "./tree";

function mayRename(definition: Definition, word: RegExp): boolean {
  if (definition.kind === "import") return word.test(definition.member ?? definition.module);
  if (definition.kind === "parameter")
    return !!definition.parameter.default && word.test(textOf(definition.parameter.default));
  return definition.kind === "value" && word.test(textOf(definition.value));
}

/** The calls whose callee's last name matches `word`, or is one that the file gives to something so named. */
export function callsSpelled(file: FileFlow, word: RegExp): Call[] {
  if (!word.test(file.source.text)) return [];
  const aliases = new Set<string | undefined>();
  for (const scope of file.scopes) {
    if (scope.node && !word.test(textOf(scope.node))) continue;
    for (const [name, definitions] of scope.definitions) {
      if (definitions.some((it) => mayRename(it, word))) aliases.add(name);
    }
  }
  return file.calls.filter(
    (call) => word.test(calledName(call) ?? "") || (aliases.size > 0 && aliases.has(dottedName(call.func))),
  );
}
