import { definitionsOf, usesOf } from "../../flow/reaching";
import type { Call } from "../../syntax/ast";
import type { Patch } from "../editing/patch";
import { findAll, nodeOfKindAt } from "../editing/queries";
import { Refusal } from "../editing/refusal";
import type { Remedies, Remedy } from "./remedy";

/** The old `autocast` took `enabled` first, where the new one takes the device type. */
const OLD_AUTOCAST_PARAMETERS = ["enabled", "dtype", "cache_enabled"];

/** Drops the import of the old name along with its last use. */
function dropUnusedImport(patch: Patch, call: Call): void {
  const [root] = findAll([call.func], "Name");
  const [definition] = root ? definitionsOf(root) : [];
  if (definition?.kind !== "import" || definition.site.kind !== "ImportFrom" || usesOf(definition).length > 1) return;
  if (!/^torch\.(cuda|cpu)\b/.test(definition.module)) return;
  const { names } = definition.site;
  const index = names.findIndex(({ name, alias }) => (alias ?? name) === root.id);
  if (names.length === 1) patch.at(call).remove(definition.site);
  else if (index > 0) patch.at(call).replace({ start: names[index - 1].end, end: names[index].end }, "");
  else patch.at(call).replace({ start: names[0].start, end: names[1].start }, "");
}

export const deprecatedRemedies: Remedies = {
  "deprecated-name"({ call: span, name, successor }, { source, draft }) {
    const call = nodeOfKindAt(source, span, "Call");
    const device = /^torch\.(cuda|cpu)\.amp\./.exec(name)?.[1];
    const edit: Remedy["edit"] = (patch) => {
      const editor = patch.at(call);
      const isCustom = name.includes("custom_");
      if (device && draft.isOlderThan("torch", 2, isCustom ? 4 : 3))
        throw new Refusal(`the installed PyTorch has no ${successor}`);
      const spelled = patch.spell(successor, call);
      editor.replace(call.func, spelled);
      if (!source.text.startsWith(`${spelled.split(".")[0]}.`, call.start)) dropUnusedImport(patch, call);
      if (!device) return;
      if (isCustom) return editor.appendArgument(call, `device_type=${editor.quote(device)}`);
      if (call.args.some(({ star }) => star === 1)) throw new Refusal("the order of the * arguments would change");
      editor.insert(call.args[0]?.start ?? call.end - 1, editor.quote(device) + (call.args.length > 0 ? ", " : ""));
      const positional = name.endsWith("autocast")
        ? call.args.filter((argument) => !argument.name && !argument.star)
        : [];
      positional.forEach(({ start }, index) => editor.insert(start, `${OLD_AUTOCAST_PARAMETERS[index]}=`));
    };
    return [{ title: `Use ${successor}`, isSafe: true, edit }];
  },
};
