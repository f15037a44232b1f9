// Decides which of a step's variables are the batch, and how its results recombine from micro-batches.
import type { Project } from "../../flow/project";
import { definitionsOf } from "../../flow/reaching";
import {
  argumentOf,
  blockContains,
  calledName,
  callsIn,
  contains,
  fileOf,
  lineOf,
  parentOf,
  scopeOf,
  textOf,
} from "../../flow/tree";
import type { Call, Expression, Name, Node, Statement } from "../../syntax/ast";
import type { Definition } from "../../flow/file";
import type { Draft } from "../draft";
import { findAll, isLoop, namesWritten, pathToTop, statementsAround, targetNames } from "../editing/queries";
import { Refusal } from "../editing/refusal";
import { leadingSize } from "../knobs/batch-size";
import { mayRunModel, type TrainingStep } from "../training-step";

const BATCH_SIZE_NAME = /batch_?size|^(bs|bsz|b|batch_sz)$/i;
const SCALAR_NAME = /loss|acc|err|cost|penalty|^(kl|nll|reg|mse|bce)/i;

export interface Input {
  name: string;
  uses: Name[];
  /** A tensor, or a dict or sequence of tensors. */
  form: "tensor" | "dict" | "sequence";
}

export interface Output {
  /** A name, or a model output's `.loss` or `.logits`. */
  text: string;
  isScalar: boolean;
}

/** The shape that the estimate saw under this name in the same function. */
function shapeOf(draft: Draft, use: Name): number[] | undefined {
  const { path, source } = fileOf(use);
  const holder = statementsAround(use).find(isLoop) ?? scopeOf(use).node;
  const facts = draft.estimate?.tensors.filter(
    (fact) =>
      fact.file === path && source.text.slice(fact.start, fact.end) === use.id && (!holder || contains(holder, fact)),
  );
  return (facts?.findLast(({ start }) => start <= use.start) ?? facts?.[0])?.shape;
}

/** The source text of the first dimension of a tensor that is made once, as in `x = torch.randn(64, 8).to(device)`. */
function rowsOf(node: Expression): string | undefined {
  const [definition, another] = node.kind === "Name" ? definitionsOf(node) : [];
  if (definition?.kind !== "value" || another) return undefined;
  const [position] = definition.steps;
  const value =
    definition.value.kind === "Tuple" && typeof position === "number"
      ? definition.value.items[position]
      : definition.value;
  const size = findAll(value ? [value] : [], "Call")
    .map(leadingSize)
    .find(Boolean);
  return size && textOf(size);
}

/** Counters, sizes and other plain numbers. */
function isNumber(project: Project, definition: Definition): boolean {
  if (definition.kind === "update") return true;
  if (definition.kind === "parameter")
    return /^(epoch|step|it|iter\w*|\w*_?idx|i|device|\w*_(step|iter)s?)$/.test(definition.name);
  return project.ofDefinition(definition).some((binding) => {
    if (binding.kind === "external")
      return /^builtins\.(range\(\)\[\]|enumerate\(\)\[\]\[\]|int\(\)|float\(\)|min\(\)|max\(\))$|^tqdm.*trange|^(math|random|numpy\.random)\./.test(
        binding.name,
      );
    return binding.kind === "expression" && ["Int", "Float", "Bool", "Str", "None"].includes(binding.node.kind);
  });
}

const isSizeOfTensor = (definition: Definition): boolean =>
  definition.kind === "value" &&
  /^(len\(.*\)|[\w.]+\.(size\(0?\)|shape(\[0\]|\[:\d\])?))$/.test(textOf(definition.value));

function formOf(uses: readonly Name[]): Input["form"] {
  const parents = uses.map((use) => ({ use, parent: parentOf(use) }));
  const isSpread = (stars: number): boolean =>
    parents.some(
      ({ use, parent }) =>
        parent?.kind === "Call" && parent.args.some(({ value, star }) => value === use && star === stars),
    );
  const isIndexed = (kind: string): boolean =>
    parents.some(
      ({ use, parent }) => parent?.kind === "Subscript" && parent.value === use && parent.index.kind === kind,
    );
  const isIterated = parents.some(
    ({ parent }) => parent?.kind === "Attribute" && ["items", "values", "keys", "get"].includes(parent.attr),
  );
  return isSpread(2) || isIndexed("Str") || isIterated
    ? "dict"
    : isSpread(1) || isIndexed("Int")
      ? "sequence"
      : "tensor";
}

/** A name that is called is a model or a loss, not data. */
function isCallee(use: Name): boolean {
  const parent = parentOf(use);
  return parent?.kind === "Call" && parent.func === use;
}

function isArgumentOrReceiver(use: Name): boolean {
  const above = pathToTop(use)
    .slice(1)
    .find(({ kind }) => !["Subscript", "Attribute", "Tuple", "List"].includes(kind));
  return above?.kind === "Call";
}

/** `region` runs from the forward pass to the backward statement. */
export function inputsOf(draft: Draft, step: TrainingStep, region: readonly Statement[]): Input[] {
  const { project } = draft;
  const scope = scopeOf(step.statement);
  const loop = statementsAround(step.statement).find(isLoop);
  const written = namesWritten(region);
  const isInRegion = ({ site }: Definition): boolean => region.some((statement) => contains(statement, site));
  const isPerBatch = (definition: Definition): boolean =>
    definition.scope === scope &&
    (loop
      ? definition.kind !== "parameter" && contains(loop, definition.site)
      : !!scope.node && definition.name !== scope.selfName);
  const batchSize = draft.estimate?.batch?.size;
  const first = region.flatMap(callsIn).find((call) => call.args.length > 0 && mayRunModel(project, call));
  const fixedRows = first && rowsOf(first.args[0].value);
  const inputs: Input[] = [];
  const names = findAll(region, "Name");
  const sized = [...names, ...findAll(region, "Attribute")].find(
    (node) =>
      BATCH_SIZE_NAME.test(node.kind === "Name" ? node.id : node.attr) &&
      !(node.kind === "Name" && (written.has(node.id) || node.id.length === 1)),
  );
  if (sized)
    throw new Refusal(`line ${lineOf(sized)} uses ${textOf(sized)}, which would not be the micro-batch's size`);

  for (const name of new Set(names.map(({ id }) => id))) {
    const uses = names.filter(({ id }) => id === name);
    const reads = uses.filter((use) => scope.uses.get(name)?.includes(use));
    const outside = reads.flatMap(definitionsOf).filter((definition) => !isInRegion(definition));
    const perBatch = outside.filter(
      (definition) =>
        isPerBatch(definition) && definition.kind !== "import" && definition.site.start <= region[0].start,
    );
    if (outside.length > 0 && written.has(name) && perBatch.length < outside.length)
      throw new Refusal(`${name} is carried from one batch to the next`);
    if (reads.length === 0 || reads.some(isCallee)) continue;
    const shape = shapeOf(draft, reads[0]);
    const isFixedBatch =
      outside.length > 0 && (shape ? shape[0] === batchSize : !!fixedRows && rowsOf(reads[0]) === fixedRows);
    if (perBatch.length === 0 && !isFixedBatch) continue;
    if (perBatch.some(isSizeOfTensor)) throw new Refusal(`${name} holds a size of the whole batch`);
    if (shape && batchSize !== undefined && shape[0] !== batchSize) {
      if (shape.includes(batchSize) || shape[0] % batchSize === 0)
        throw new Refusal(`the first dimension of ${name} is not the batch`);
      continue;
    }
    if (!shape && perBatch.some((definition) => isNumber(project, definition))) continue;
    if (!shape && reads.every((use) => isSetting(project, use))) continue;
    if (!shape && !reads.every(isArgumentOrReceiver))
      throw new Refusal(`it is not clear whether ${name} has a row for each sample`);
    inputs.push({ name, uses, form: shape ? "tensor" : formOf(reads) });
  }
  if (inputs.length === 0)
    throw new Refusal(`no variable that holds the batch was found going into line ${lineOf(region[0])}`);
  const isInput = ({ id }: Name): boolean => inputs.some(({ name }) => name === id);
  const strays = region
    .flatMap(callsIn)
    .filter((call) => /loss|entropy|criterion/i.test(calledName(call) ?? ""))
    .flatMap(({ args }) =>
      args.slice(0, 2).flatMap(({ name, value }) => (!name && value.kind === "Name" ? value : [])),
    );
  const stray = strays.find(
    (name) => !isInput(name) && !written.has(name.id) && !isSetting(project, name) && !shapeOf(draft, name),
  );
  if (stray) throw new Refusal(`it is not clear whether ${stray.id} has a row for each sample`);
  const indexed = findAll(region, "Subscript").find(({ index }) => findAll([index], "Name").some(isInput));
  if (indexed)
    throw new Refusal(`line ${lineOf(indexed)} selects by the batch's values, which may point outside a micro-batch`);
  if (first && !findAll([first.args[0].value], "Name").some((name) => isInput(name) || written.has(name.id))) {
    throw new Refusal(`the input of ${textOf(first.func)} on line ${lineOf(first)} is not part of the batch`);
  }
  return inputs.sort((a, b) => Number(b.form === "tensor") - Number(a.form === "tensor"));
}

/** An object such as `args` or a model that is passed along, which has attributes that no tensor has. */
function isSetting(project: Project, use: Name): boolean {
  const isObject = project
    .originsOf(use)
    .some(
      (origin) =>
        origin.kind === "instance" ||
        (origin.kind === "external" &&
          /\.(nn|optim|optimizer|amp)\.\w+\(\)$|parse_args|\.device\(\)$/.test(origin.name)),
    );
  return isObject || /^(args|opt|opts|cfg|config|model|net|criterion|optimizer|scaler|device)$/.test(use.id);
}

/** The region's results that later code reads. `moved` are statements that go after the micro-batch loop. */
export function outputsOf(
  draft: Draft,
  step: TrainingStep,
  region: readonly Statement[],
  moved: readonly Statement[],
): Output[] {
  const scope = scopeOf(step.statement);
  const outputs = new Map<string, Output>();
  const isLater = (use: Name): boolean =>
    moved.some((statement) => contains(statement, use)) || !blockContains(region, use);
  for (const name of namesWritten(region)) {
    if (name.includes("."))
      throw new Refusal(`the forward pass sets ${name}, which would hold only the last micro-batch's`);
    for (const use of (scope.uses.get(name) ?? []).filter(isLater)) {
      const definition = definitionsOf(use).find(({ site }) => region.some((statement) => contains(statement, site)));
      const parent = parentOf(use);
      if (!definition || parent?.kind === "Delete") continue;
      const field = parent?.kind === "Attribute" && ["loss", "logits"].includes(parent.attr) ? parent : undefined;
      const shape = field ? undefined : shapeOf(draft, use);
      const isScalar = shape ? shape.length === 0 : SCALAR_NAME.test(field?.attr ?? name);
      const isModelOutput =
        definition.kind === "value" &&
        definition.value.kind === "Call" &&
        mayRunModel(draft.project, definition.value) &&
        formOf(scope.uses.get(name) ?? []) !== "dict";
      const hasRows = shape ? shape[0] === draft.estimate?.batch?.size : isModelOutput;
      if ((!isScalar && !hasRows) || (!field && formOf([use]) === "dict"))
        throw new Refusal(`${name} is used on line ${lineOf(use)}, and cannot be put together from micro-batches`);
      const text = field ? textOf(field) : name;
      outputs.set(text, { text, isScalar });
    }
  }
  return [...outputs.values()];
}

function isSumCall(project: Project, call: Call): boolean {
  const isWhole = call.args.length === (project.isCallTo(call, /^(torch|paddle)\.sum$/) ? 1 : 0);
  if (calledName(call) === "sum" && call.func.kind === "Attribute") return isWhole;
  const makers = project.originsOf(call.func).flatMap((origin) => ("call" in origin && origin.call) || []);
  return [call, ...makers].some(
    (maker) =>
      project.constantOf(argumentOf(maker, "reduction")) === "sum" ||
      project.constantOf(argumentOf(maker, "size_average")) === false,
  );
}

/** Whether the loss adds up its samples instead of averaging them. Throws `Refusal` when it may do both. */
export function isSummed(project: Project, step: TrainingStep, region: readonly Statement[]): boolean {
  const helpers = findAll(region, "Call")
    .flatMap((call) => project.of(call.func))
    .flatMap((callee) => (callee.kind === "function" ? (callee.scope.function?.body ?? []) : []));
  const code: Node[] = [...region, ...helpers];
  const isAveraged = (call: Call): boolean =>
    pathToTop(call).some(
      (above) =>
        above.kind === "BinOp" && above.op === "/" && /len\(|size\(|shape|sum\(|numel/.test(textOf(above.right)),
    );
  const sums = findAll(code, "Call").filter((call) => isSumCall(project, call) && !isAveraged(call));
  if (sums.length === 0) return false;
  const lossValue = (loss: Expression): Expression =>
    findAll(region, "Assign").findLast(({ targets }) => targets.flatMap(targetNames).includes(textOf(loss)))?.value ??
    loss;
  const averages = findAll(code, "Call").some(
    (call) =>
      /mean|entropy|loss|criterion/i.test(calledName(call) ?? "") &&
      !sums.includes(call) &&
      !project.of(call.func).some(({ kind }) => kind === "function"),
  );
  const divides =
    findAll(code, "BinOp").some(({ op }) => op === "/") || findAll(code, "AugAssign").some(({ op }) => op === "/");
  if (sums.includes(lossValue(step.loss) as Call) || (!averages && !divides)) return true;
  throw new Refusal(`line ${lineOf(sums[0])} sums over the batch, so it is not clear how to weight micro-batches`);
}
