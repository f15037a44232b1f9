// Which of a running function's variables its remaining code can still read.
import type { FunctionDef } from "../../syntax/ast";
import { walk } from "../../syntax/walk";
import { readSource } from "../../workspace/sources";
import type { Code } from "../runtime/frames";
import { run } from "../runtime/run";

/** The names in the statement at `line` and in all that follow it. That leaves out what a loop comes back to. */
export function namesFrom(code: Code, line: number): Set<string> | undefined {
  const { body, lines } = readSource(run.options.files, code.file);
  let definition: FunctionDef | undefined;
  walk(body, (node) => {
    if (node.kind === "FunctionDef" && lines.lineAt(node.nameSpan.start) === code.line) definition = node;
  });
  if (!definition || line < code.line || line > lines.lineAt(definition.end)) return undefined;
  const names = new Set<string>();
  walk(definition.body, (node) => {
    if (lines.lineAt(node.end) < line) return false;
    if ("body" in node && Array.isArray(node.body)) return true;
    walk([node], (inner) => {
      if (inner.kind === "Name") names.add(inner.id);
    });
    return false;
  });
  return names;
}
