// Remedies for checkpointing that is lost or spoils gradients.
import { parentOf, textOf } from "../../flow/tree";
import type { FunctionDef, Lambda } from "../../syntax/ast";
import type { Editor } from "../editing/editor";
import { findAll, nodeOfKindAt, statementAt } from "../editing/queries";
import { Refusal } from "../editing/refusal";
import type { DetailOf, Remedies, Remedy, RemedyContext } from "./remedy";

function nonReentrant(
  { call: span }: DetailOf<"reentrant-default" | "reentrant-without-grad">,
  { source, draft, finding }: RemedyContext,
): Remedy[] {
  const call = nodeOfKindAt(source, span, "Call");
  return [
    {
      title: "Pass use_reentrant=False",
      changesNumerics: finding.detail.variant === "reentrant-without-grad",
      edit(patch) {
        if (finding.framework === "torch" && draft.isOlderThan("torch", 1, 11))
          throw new Refusal("use_reentrant=False needs PyTorch 1.11");
        // Keywords that are spread here are meant for the block.
        if (call.args.some(({ name }) => name === "use_reentrant"))
          patch.at(call).setKeyword(call, "use_reentrant", "False");
        else patch.at(call).appendArgument(call, "use_reentrant=False");
      },
    },
  ];
}

function addParameters(editor: Editor, closure: Lambda | FunctionDef, defaults: string): void {
  const keywordRest = closure.params.find(({ role }) => role === "keywordRest");
  const last = closure.params.at(-1);
  if (keywordRest) editor.insert(keywordRest.start, `${defaults}, `);
  else if (last) editor.insert(last.end, `, ${defaults}`);
  else if (closure.kind === "Lambda") editor.insert(closure.start + "lambda".length, ` ${defaults}`);
  else editor.insert(editor.source.text.indexOf("(", closure.nameSpan.end) + 1, defaults);
}

export const checkpointingRemedies: Remedies = {
  "reentrant-without-grad": nonReentrant,
  "reentrant-default": nonReentrant,

  "checkpoint-of-result"(detail, { source }) {
    const call = nodeOfKindAt(source, detail.call, "Call");
    const inner = nodeOfKindAt(source, detail.inner, "Call");
    const edit: Remedy["edit"] = (patch) => {
      const editor = patch.at(call);
      if (call.args[0].value !== inner || call.args[0].name)
        throw new Refusal("the block is not called in the first argument");
      const given = call.args
        .slice(1)
        .filter(({ name }) => !name)
        .map(({ value }) => textOf(value));
      const moved = inner.args.map(({ start, end }) => source.text.slice(start, end));
      if (given.length > 0 && given.join() !== moved.join())
        throw new Refusal("it is not clear which arguments the block should get");
      editor.replace(
        { start: inner.func.end, end: inner.end },
        given.length > 0 ? "" : moved.map((text) => `, ${text}`).join(""),
      );
      editor.setKeyword(call, "use_reentrant", "False");
    };
    return [{ title: "Pass the block and its arguments separately", edit }];
  },

  "checkpoint-module-called"(detail, { source }) {
    const { func } = nodeOfKindAt(source, detail.call, "Call");
    return [{ title: `Call ${textOf(func)}.checkpoint`, edit: (patch) => patch.at(func).chain(func, ".checkpoint") }];
  },

  "checkpoint-discarded"(detail, { source }) {
    const call = nodeOfKindAt(source, detail.call, "Call");
    const input = call.args[1]?.value;
    const edit: Remedy["edit"] = (patch) => {
      if (input?.kind !== "Name" || parentOf(call)?.kind !== "Expr")
        throw new Refusal("it is not clear which variable should hold the result");
      patch.at(call).insert(call.start, `${input.id} = `);
    };
    return [
      {
        title: input?.kind === "Name" ? `Assign the result to ${input.id}` : "Assign the result",
        changesNumerics: true,
        edit,
      },
    ];
  },

  "late-binding"({ closure: span, names }, { source }) {
    const closure =
      findAll(source.body, "Lambda").find(({ start }) => start === span.start) ??
      nodeOfKindAt(source, span, "FunctionDef");
    const defaults = names.map((name) => `${name}=${name}`).join(", ");
    return [
      {
        title: `Bind ${names.join(", ")} when the function is made`,
        changesNumerics: true,
        edit: (patch) => addParameters(patch.at(closure), closure, defaults),
      },
    ];
  },

  "eval-mode"({ model, loop: span }, { source }) {
    const loop = statementAt(source, span);
    const edit: Remedy["edit"] = (patch) => {
      patch.at(loop).insertAbove(loop, [`${model}.train()`]);
      patch.notes.add(
        "Training mode also turns dropout on; set its rate to 0 in the model's configuration to keep it off.",
      );
    };
    return [{ title: `Call ${model}.train() before the loop`, changesNumerics: true, edit }];
  },
};
