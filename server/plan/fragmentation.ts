// The cure for a run whose tensors would fit, but whose cached segments are in the wrong pieces.
import type { Draft } from "../fixes/draft";
import { Refusal, unlessRefused } from "../fixes/editing/refusal";
import { type Proposal, realise } from "../fixes/proposal";
import type { Statement } from "../syntax/ast";
import type { Lever } from "./lever";
import { firstThatWorks, type Step } from "./recipes/step";

const VARIABLE = "PYTORCH_CUDA_ALLOC_CONF";
const SETTING = "expandable_segments:True";
const TITLE = "Let the allocator grow its segments";
const COST = `${SETTING} changes no result.`;

const supportsSetting = (draft: Draft): boolean =>
  draft.estimate?.framework === "torch" && draft.estimate.platform !== "windows" && !draft.isOlderThan("torch", 2, 1);

const mustComeFirst = (statement: Statement): boolean =>
  (statement.kind === "Expr" && statement.value.kind === "Str") ||
  (statement.kind === "ImportFrom" && statement.module === "__future__");

const importsOs = (statement: Statement): boolean =>
  statement.kind === "Import" && statement.names.every(({ name, alias }) => name === "os" && !alias);

/** Any import may load PyTorch, so the setting goes above them all. */
function setAtTop({ flows: [{ source }] }: Draft): Proposal {
  return {
    title: TITLE,
    edit(patch) {
      const first = source.body.find((statement) => !mustComeFirst(statement));
      if (!first || /PYTORCH_(CUDA_)?ALLOC_CONF/.test(source.text))
        throw new Refusal("the script has settings of its own");
      const editor = patch.at(first);
      const imported = source.body.find(importsOs);
      if (!imported && editor.mentions("os")) throw new Refusal("the name os is taken");
      const setting = `os.environ.setdefault(${editor.quote(VARIABLE)}, ${editor.quote(SETTING)})`;
      if (imported === first) return editor.insertAfter(first, ["", setting]);
      if (imported) editor.remove(imported);
      editor.insertBefore(first, ["import os", "", setting, ""]);
    },
  };
}

export const expandableSegments: Lever = {
  name: "expandable-segments",
  cost: COST,
  intrusiveness: 0.5,
  keeps: { forward: 1, backward: 1, optimizer: 1 },
  pull(draft) {
    const { estimate } = draft;
    const isFragmented = estimate?.fits === false && estimate.peakAllocatedBytes <= estimate.budgetBytes;
    return (isFragmented && supportsSetting(draft) && unlessRefused(() => [realise(draft, setAtTop(draft))])) || [];
  },
};

/** Near the limit, fixed segments let one length run and a shorter one fail, so no longest one could be promised. */
export const growingSegments: Step = {
  name: expandableSegments.name,
  title: TITLE,
  cost: COST,
  changesTraining: false,
  take: (draft) =>
    firstThatWorks(
      draft,
      supportsSetting(draft) ? [{ ...setAtTop(draft), changesNumerics: false }] : [],
      (before, after) => after.peakReservedBytes < before.peakReservedBytes,
    ),
};
