import { callsIn, parentOf, textOf } from "../../flow/tree";
import type { Statement } from "../../syntax/ast";
import { statementAt } from "../editing/queries";
import type { Remedies, Remedy } from "./remedy";

/** An `if` that only guards the call goes with it. */
function withGuard(statement: Statement): Statement {
  const parent = parentOf(statement);
  const isBareGuard = parent?.kind === "If" && !parent.isElif && parent.body.length === 1 && parent.orelse.length === 0;
  return isBareGuard && callsIn(parent.test).every((call) => /is_available|is_compiled_with/.test(textOf(call)))
    ? parent
    : statement;
}

export const emptyCacheRemedies: Remedies = {
  "empty-cache"(detail, { source }) {
    const call = statementAt(source, detail.statement);
    const statement = withGuard(call);
    const remove: Remedy = {
      title: "Remove the call to empty_cache()",
      edit: (patch) => patch.at(statement).remove(statement),
    };
    const loop = detail.loop && statementAt(source, detail.loop);
    if (!loop) return [remove];
    const hoist: Remedy = {
      title: "Empty the cache once, after the loop",
      edit(patch) {
        patch.at(statement).remove(statement);
        patch
          .at(loop)
          .insertAfter(
            loop,
            statement.kind === "If"
              ? [`if ${patch.at(loop).movableText(statement.test)}:`, `\t${textOf(call)}`]
              : [textOf(call)],
          );
      },
    };
    return [remove, hoist];
  },
};
