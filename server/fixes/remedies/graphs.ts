// Remedies for autograd history that is kept too long.
import { callsIn, calledName, contains, textOf } from "../../flow/tree";
import type { Statement } from "../../syntax/ast";
import type { Patch } from "../editing/patch";
import { expressionAt, findAll, isLoop, nodeOfKindAt, statementAt, statementsAround } from "../editing/queries";
import { Refusal } from "../editing/refusal";
import { keepingHistory } from "./history";
import { keptTensors } from "./kept";
import type { DetailOf, Remedies, Remedy, RemedyContext } from "./remedy";

function detach(detail: DetailOf<"graph-accumulated" | "graph-collected">, { source, draft }: RemedyContext): Remedy[] {
  const value = expressionAt(source, detail.value);
  const edit: Remedy["edit"] = (patch) => {
    for (const tensor of keptTensors(draft.project, value, "detach")) patch.at(tensor).chain(tensor, ".detach()");
  };
  return [{ title: "Detach it from the graph", edit, review: keepingHistory(draft) }];
}

/** An LSTM's state is a pair, and other recurrent layers' is one tensor. */
function detachedState(patch: Patch, statement: Statement, name: string, { draft, finding }: RemedyContext): string {
  const layers = callsIn(statement).flatMap((call) => draft.project.namesOf(call.func));
  const isUnpacked = findAll([statement], "Tuple").some(({ items }) =>
    items.some((item) => item.kind === "Tuple" && item.items.some((part) => textOf(part) === name)),
  );
  if (isUnpacked || layers.some((layer) => /\.(GRU|(Simple)?RNN)(Cell)?\(\)$/.test(layer))) return `${name}.detach()`;
  const part = patch.at(statement).freshName("part");
  const pair = `tuple(${part}.detach() for ${part} in ${name})`;
  if (layers.some((layer) => layer.endsWith(".LSTM()"))) return pair;
  return `${name}.detach() if ${patch.spell(`${finding.framework}.is_tensor`, statement)}(${name}) else ${pair}`;
}

export const graphRemedies: Remedies = {
  "graph-accumulated": detach,
  "graph-collected": detach,

  "graph-chained"(detail, { source, finding, draft }) {
    const statement = statementAt(source, detail.statement);
    const edit: Remedy["edit"] = (patch) =>
      patch.at(statement).wrap([statement], [`with ${patch.spell(`${finding.framework}.no_grad`, statement)}():`]);
    return [{ title: "Update it under no_grad", edit, review: keepingHistory(draft) }];
  },

  "state-carried"(detail, context) {
    const statement = statementAt(context.source, detail.statement);
    const edit: Remedy["edit"] = (patch) => {
      // The loss may still depend on the state, so it is cut off only once the backward pass has run.
      const hasBackward = (node: Statement): boolean => callsIn(node).some((call) => calledName(call) === "backward");
      const loops = statementsAround(statement).filter(isLoop);
      const body = (loops.find(hasBackward) ?? loops[0])?.body;
      const place = body?.findLast(
        (child) => contains(child, statement) || (child.start > statement.start && hasBackward(child)),
      );
      if (!place) throw new Refusal("the loop that carries the state is in another function");
      patch.at(place).insertAfter(
        place,
        detail.names.map((name) => `${name} = ${detachedState(patch, statement, name, context)}`),
      );
    };
    return [{ title: `Detach ${detail.names.join(" and ")} between batches`, changesNumerics: true, edit }];
  },

  "retain-graph"(detail, { source }) {
    const call = nodeOfKindAt(source, detail.call, "Call");
    const edit: Remedy["edit"] = (patch) => {
      const argument = call.args.find((candidate) => contains(candidate, detail.argument));
      if (!argument) throw new Refusal("retain_graph is not among the call's own arguments");
      if (argument.name || argument === call.args.at(-1)) patch.at(call).removeArgument(call, argument);
      else patch.at(call).replace(argument, "False");
    };
    return [{ title: "Remove retain_graph=True", edit }];
  },
};
