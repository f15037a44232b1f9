// A loop that draws random sizes until they suit, as for a crop. One pass on unknown draws stands for all its passes.
import type { For, Node } from "../../syntax/ast";
import { dottedName, walk } from "../../syntax/walk";
import { type Execute, Signal } from "../runtime/frames";
import { run } from "../runtime/run";

const ONLY_COMPUTES = /^((np\.|numpy\.)?random\.\w+|(math|np)\.(exp|log|sqrt|floor|ceil)|int|float|round|min|max|abs)$/;

/** Whether it only assigns names from draws and arithmetic, carries none of them over, and then perhaps leaves. */
function onlyDrawsAgain({ target, body }: For): boolean {
  const last = body.at(-1);
  const leaves =
    last?.kind === "If" && last.orelse.length === 0 && /^(Break|Return)$/.test(last.body.at(-1)?.kind ?? "");
  const draws = body.slice(0, -1).flatMap((statement) => {
    const name = statement.kind === "Assign" && statement.targets.length === 1 ? statement.targets[0] : undefined;
    return statement.kind === "Assign" && name?.kind === "Name" ? { name: name.id, value: statement.value } : [];
  });
  if (!leaves || target.kind !== "Name" || draws.length < body.length - 1) return false;
  const stale = new Set([target.id, ...draws.map(({ name }) => name)]);
  const isFresh = (value: Node): boolean => {
    let holds = true;
    walk([value], (node) => {
      if (node.kind === "Name") holds &&= !stale.has(node.id);
      if (node.kind === "Call") holds &&= ONLY_COMPUTES.test(dottedName(node.func) ?? "");
      if (node.kind === "NamedExpr") holds = false;
    });
    return holds;
  };
  for (const { name, value } of draws) {
    if (!isFresh(value)) return false;
    stale.delete(name);
  }
  return isFresh(last.test);
}

/** Gives the body for one execution of the loop. It does nothing once a pass has been guessed not to leave. */
export function withoutRetries(node: For, body: Execute): () => Execute {
  if (!onlyDrawsAgain(node)) return () => body;
  return () => {
    let hasGuessed = false;
    return (frame) => {
      if (hasGuessed) return Signal.Next;
      const { guessedBranches } = run;
      const signal = body(frame);
      hasGuessed = run.guessedBranches > guessedBranches;
      return signal;
    };
  };
}
