// Remedies for allocator settings that are malformed or come too late.
import { lineOf, parentOf, textOf } from "../../flow/tree";
import { bodiesOf, findAll, statementAt, statementsAround } from "../editing/queries";
import { Refusal } from "../editing/refusal";
import type { Remedies, Remedy } from "./remedy";

export const allocatorRemedies: Remedies = {
  "allocator-value"({ repair }, { finding }) {
    if (!repair) return [];
    const title = repair.text === "" ? "Remove the setting" : `Change it to ${repair.text}`;
    return [
      {
        title,
        edit: (patch) => patch.editPlainText(finding.file, { start: repair.start, end: repair.end, text: repair.text }),
      },
    ];
  },

  "allocator-late"(detail, { source, draft }) {
    const statement = statementAt(source, detail.statement);
    const edit: Remedy["edit"] = (patch) => {
      if (!detail.before) throw new Refusal("it has to be set before this file is imported, or in the shell");
      const before = statementAt(source, detail.before);
      const names = findAll([statement], "Name");
      const isFromOs = names.every((name) => draft.project.namesOf(name).some((target) => /^os\b/.test(target)));
      const isConditional = statementsAround(statement)
        .slice(1)
        .some((above) => above.kind !== "If" || !textOf(above.test).includes("__name__"));
      if (!isFromOs || isConditional || bodiesOf(statement).length > 0)
        throw new Refusal(`the setting on line ${lineOf(statement)} depends on the code around it`);
      const editor = patch.at(statement);
      const imports = [...findAll(source.body, "Import"), ...findAll(source.body, "ImportFrom")];
      const binder = imports.find((candidate) =>
        candidate.names.some(({ name, alias }) => (alias ?? name) === names[0]?.id),
      );
      const isBoundInTime = !binder || (binder.start < before.start && !parentOf(binder));
      const isOnlyOs = binder?.names.length === 1;
      const importLine =
        binder?.kind === "Import" && !isOnlyOs
          ? `import os${names[0].id === "os" ? "" : ` as ${names[0].id}`}`
          : binder && textOf(binder);
      if (!isBoundInTime && isOnlyOs && !parentOf(binder)) editor.remove(binder);
      editor.remove(statement);
      editor.insertAbove(before, [...(isBoundInTime || !importLine ? [] : [importLine, ""]), textOf(statement), ""]);
    };
    return [{ title: "Set it before the framework reads it", edit }];
  },
};
