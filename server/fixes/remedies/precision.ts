// Remedies for mixed precision that is set up wrongly.
import { callsIn, contains, fileOf, receiverOf, scopeOf, textOf } from "../../flow/tree";
import { autocastHeader } from "../amp/autocast";
import { addScaler } from "../amp/scaler";
import { nodeOfKindAt, statementAt } from "../editing/queries";
import { Refusal } from "../editing/refusal";
import { mayRunModel, stepsIn } from "../training-step";
import type { Remedies, Remedy } from "./remedy";

export const precisionRemedies: Remedies = {
  "float16-without-scaler"(detail, { draft, source, finding }) {
    const backward = statementAt(source, detail.backward);
    const scaler: Remedy = {
      title: "Add a GradScaler",
      changesNumerics: true,
      edit(patch) {
        const steps = stepsIn(draft.project, fileOf(backward), finding.framework).filter(
          ({ statement }) => scopeOf(statement) === scopeOf(backward),
        );
        if (steps.length === 0 || steps.some(({ isManaged }) => isManaged))
          throw new Refusal("the backward pass is not a plain call of backward()");
        addScaler(draft, patch, steps);
      },
    };
    const bfloat16: Remedy = {
      title: "Use bfloat16, which needs no scaler",
      changesNumerics: true,
      edit(patch) {
        const call = nodeOfKindAt(source, detail.autocast, "Call");
        const editor = patch.at(call);
        const dtype = finding.framework === "paddle" ? editor.quote("bfloat16") : patch.spell("torch.bfloat16", call);
        const positional = call.args.find(({ name, value }) => !name && /float16|half/.test(textOf(value)));
        if (positional) editor.replace(positional, dtype);
        else editor.setKeyword(call, "dtype", dtype);
      },
    };
    return draft.subject.hasBfloat16 ? [scaler, bfloat16] : [scaler];
  },

  "backward-in-autocast"(detail, { draft, source, finding }) {
    const region = nodeOfKindAt(source, detail.with, "With");
    const statement = statementAt(source, detail.statement);
    const tail = region.body.slice(region.body.findIndex((child) => contains(child, statement)));
    const runsModel = tail.flatMap(callsIn).some((call) => mayRunModel(draft.project, call));
    const edit: Remedy["edit"] = (patch) => {
      const editor = patch.at(statement);
      if (!runsModel && tail.length < region.body.length && region.items.length === 1)
        return editor.dedent(tail, region);
      if (callsIn(statement).some((call) => mayRunModel(draft.project, call)))
        throw new Refusal("the forward and backward passes share one statement");
      editor.wrap([statement], [autocastHeader(patch, statement, finding.framework, "off")]);
    };
    return [{ title: "Run the backward pass outside autocast", changesNumerics: true, edit }];
  },

  "scaler-bypassed"({ step: span, scaler }, { source }) {
    const step = nodeOfKindAt(source, span, "Call");
    const edit: Remedy["edit"] = (patch) => {
      const optimizer = receiverOf(step);
      if (!optimizer || step.args.length > 0) throw new Refusal("a scaler cannot take over a step that has a closure");
      patch.at(step).replace(step, `${scaler}.step(${textOf(optimizer)})`);
    };
    return [{ title: `Step through ${scaler}`, changesNumerics: true, edit }];
  },

  "scaler-not-updated"(detail, { source }) {
    const statement = statementAt(source, detail.statement);
    const update = `${detail.scaler}.update()`;
    return [
      {
        title: `Call ${update} after the step`,
        changesNumerics: true,
        edit: (patch) => patch.at(statement).insertAfter(statement, [update]),
      },
    ];
  },
};
