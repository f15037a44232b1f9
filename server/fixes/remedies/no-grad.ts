import { scopeOf, textOf } from "../../flow/tree";
import { bodiesOf, expressionAt, findAll, nodeOfKindAt, statementAt } from "../editing/queries";
import { Refusal } from "../editing/refusal";
import { keepingHistory } from "./history";
import type { Remedies, Remedy } from "./remedy";

export const noGradRemedies: Remedies = {
  "shared-loop"(detail, { source, finding, draft }) {
    const statement = statementAt(source, detail.statement);
    const test = expressionAt(source, detail.test);
    // The switch takes nothing but a bool.
    const isBool = test.kind === "Compare" || (test.kind === "UnaryOp" && test.op === "not");
    const flag = detail.isNegated ? `not (${textOf(test)})` : isBool ? textOf(test) : `bool(${textOf(test)})`;
    const edit: Remedy["edit"] = (patch) => {
      const header = `with ${patch.spell(`${finding.framework}.set_grad_enabled`, statement)}(${flag}):`;
      patch.at(statement).wrap([statement], [header]);
    };
    return [{ title: "Record the graph only when training", edit, review: keepingHistory(draft) }];
  },

  "no-grad"(detail, { source, finding, draft }) {
    const noGrad = `${finding.framework}.no_grad`;
    const review = keepingHistory(draft);
    const definition = detail.function && nodeOfKindAt(source, detail.function, "FunctionDef");
    // A decorator would cover only the making of a coroutine, not its run.
    if (definition && !definition.isAsync) {
      return [
        {
          title: `Run ${definition.name}() under no_grad`,
          review,
          edit: (patch) => patch.at(definition).decorate(definition, `${patch.spell(noGrad, definition)}()`),
        },
      ];
    }
    const call = nodeOfKindAt(source, detail.call, "Call");
    const loop = detail.loop && statementAt(source, detail.loop);
    const pauses = (node: typeof loop): boolean =>
      !!node && (["Yield", "YieldFrom", "Await"] as const).some((kind) => findAll([node], kind).length > 0);
    const isWholeLoop = !!loop && !pauses(loop);
    const statement = isWholeLoop ? loop : statementAt(source, detail.statement);
    return [
      {
        title: isWholeLoop ? "Run the loop under no_grad" : "Run the forward pass under no_grad",
        review,
        edit(patch) {
          if (pauses(statement))
            throw new Refusal("the statement pauses, which would leave gradients off for other code");
          const isOnlyHeader = !isWholeLoop && bodiesOf(statement).length > 0;
          if (isOnlyHeader || scopeOf(call) !== scopeOf(statement) || scopeOf(call).node?.kind === "Lambda")
            throw new Refusal("the forward pass needs a statement of its own");
          patch.at(statement).wrap([statement], [`with ${patch.spell(noGrad, statement)}():`]);
        },
      },
    ];
  },
};
