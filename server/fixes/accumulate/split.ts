// Rewrites one training step to run its forward and backward passes over slices of the batch.
import { callsIn, lineOf, siblingsOf, textOf } from "../../flow/tree";
import type { Statement } from "../../syntax/ast";
import { walk } from "../../syntax/walk";
import type { Draft } from "../draft";
import type { Editor } from "../editing/editor";
import type { Patch } from "../editing/patch";
import { findAll, isLoop, namesRead, namesWritten, statementsAround } from "../editing/queries";
import { Refusal } from "../editing/refusal";
import { clearsGradients, type TrainingStep } from "../training-step";
import { type Input, inputsOf, isSummed, outputsOf } from "./roles";

/** Whether the backward pass already runs over slices, in a loop such as `for start in range(0, len(x), size)`. */
export function isSplit({ statement }: TrainingStep): boolean {
  const loop = statementsAround(statement).find(isLoop);
  return loop?.kind === "For" && /^range\(0, .*micro/.test(textOf(loop.iterable));
}

function sliced(editor: Editor, { name, form }: Input, rows: string): string {
  if (form === "tensor") return `${name}[${rows}]`;
  const value = editor.freshName("tensor");
  if (form === "sequence") return `[${value}[${rows}] for ${value} in ${name}]`;
  const key = editor.freshName("key");
  return `{${key}: ${value}[${rows}] for ${key}, ${value} in ${name}.items()}`;
}

function lengthOf({ form }: Input, name: string): string {
  return `len(${form === "tensor" ? name : form === "sequence" ? `${name}[0]` : `next(iter(${name}.values()))`})`;
}

function assertRepeatable(region: readonly Statement[], aside: readonly Statement[]): void {
  walk([...region, ...aside], (node) => {
    if (["Break", "Continue", "Return", "Yield"].includes(node.kind))
      throw new Refusal(`line ${lineOf(node)} leaves the step between its forward and backward passes`);
  });
  const clearing = region.flatMap(callsIn).find(clearsGradients);
  if (clearing) throw new Refusal(`line ${lineOf(clearing)} clears gradients inside the forward pass; move it above`);
  const wanted = namesRead(region.slice(-1));
  for (const { value } of findAll(region, "Assign")) for (const name of namesRead([value])) wanted.add(name);
  const tally = findAll(region, "AugAssign").find(({ target }) => !wanted.has(textOf(target)));
  if (tally)
    throw new Refusal(`line ${lineOf(tally)} would run for every micro-batch; move it below the backward pass`);
}

export function splitStep(draft: Draft, patch: Patch, step: TrainingStep, parts: number): void {
  const { statement } = step;
  if (step.anchor !== statement)
    throw new Refusal(`the backward pass on line ${lineOf(statement)} is not beside its forward pass`);
  if (step.needed.length === 0 && !step.isInline)
    throw new Refusal(`the forward pass behind line ${lineOf(statement)} is not in the same function`);
  const block = siblingsOf(statement);
  const region = [...step.needed, statement];
  const span = block.slice(block.indexOf(region[0]), block.indexOf(statement) + 1);
  const aside = span.filter((sibling) => !region.includes(sibling));
  assertRepeatable(region, aside);
  // What only looks at the results waits until they are whole again.
  const results = namesWritten(region);
  const after = aside.filter((sibling) => {
    const isReader = [...namesRead([sibling])].some((name) => results.has(name));
    if (isReader) for (const name of namesWritten([sibling])) results.add(name);
    return isReader;
  });
  const inputs = inputsOf(draft, step, region);
  const outputs = outputsOf(draft, step, region, after);
  const clash = inputs.find(({ name }) => outputs.some(({ text }) => text === name));
  if (clash) throw new Refusal(`${clash.name} is both an input and a result of the forward pass`);

  const editor = patch.at(statement);
  const [size, start] = [editor.freshName("micro_size"), editor.freshName("start")];
  const share = isSummed(draft.project, step, region) ? undefined : editor.freshName("share");
  const renamed = inputs.map((input) => ({ ...input, part: editor.freshName(`${input.name}_part`) }));
  const lists = outputs.map((output) => ({
    ...output,
    list: editor.freshName(`${output.text.split(".").at(-1)}_parts`),
  }));
  const length = lengthOf(inputs[0], inputs[0].name);
  const total = inputs[0].form === "dict" ? editor.freshName("sample_count") : length;
  const weighted = share ? ` * ${share}` : "";

  for (const sibling of aside) if (!after.includes(sibling)) editor.move(sibling, "before", region[0]);
  editor.wrap(span, [
    ...(total === length ? [] : [`${total} = ${length}`]),
    `${size} = (${total} + ${parts - 1}) // ${parts}`,
    ...lists.map(({ list }) => `${list} = []`),
    `for ${start} in range(0, ${total}, ${size}):`,
    ...renamed.map((input) => `\t${input.part} = ${sliced(editor, input, `${start} : ${start} + ${size}`)}`),
    ...(share
      ? [
          `\t${share} = ${total === length ? lengthOf(inputs[0], renamed[0].part) : `min(${size}, ${total} - ${start})`} / ${total}`,
        ]
      : []),
  ]);
  const isReceiver = step.backward.func.kind === "Attribute" && step.backward.func.value === step.loss;
  if (share) editor.multiply(step.loss, share, isReceiver);
  for (const { uses, part } of renamed) for (const use of uses) editor.replace(use, part);
  const concatenate = (): string => patch.spell(step.framework === "paddle" ? "paddle.concat" : "torch.cat", statement);
  editor.insertAfter(statement, [
    ...lists.map(({ list, text, isScalar }) => `\t${list}.append(${text}.detach()${isScalar ? weighted : ""})`),
    ...lists.map(({ list, text, isScalar }) => `${text} = ${isScalar ? "sum" : concatenate()}(${list})`),
  ]);
  for (const sibling of after) editor.move(sibling, "after", statement);
  if (share)
    patch.notes.add(
      "Each micro-batch is weighted by its share of the samples, which assumes that the loss is their mean.",
    );
}
