// Checkpointing for models whose forward pass is in an installed package, set up from the user's own file.
import type { Scope } from "../../flow/file";
import { isModel, modeSwitchesOf } from "../../flow/models";
import { calledName, lineOf, parentOf, receiverOf, scopeOf, statementOf, textOf } from "../../flow/tree";
import type { Estimate, Framework } from "../../shared/estimate";
import type { Assign, Call, Expression } from "../../syntax/ast";
import { dottedName } from "../../syntax/walk";
import type { Draft } from "../draft";
import type { Patch } from "../editing/patch";
import { namesWritten, placeOfNode, statementsAround } from "../editing/queries";
import { Refusal } from "../editing/refusal";
import type { Proposal } from "../proposal";
import { changeNote } from "../run-checks";
import { isFreeToSet, PADDLE_TRAINING_ARGUMENTS, TRAINING_ARGUMENTS } from "../trainers";
import { spellCheckpoint } from "./rewrite";

const TRANSFORMERS_MODEL = /^transformers(\.\w+)*\.\w*(Model\w*|For[A-Z]\w+)(\.from_(pretrained|config))?$/;
const TIMM_MODEL = /^timm(\.models)?\.create_model$/;
const DIFFUSERS_MODEL = /^diffusers(\.\w+)*\.(UNet\w+|\w*Transformer\w*Model)(\.from_(pretrained|config))?$/;
export const LIBRARY_MODELS = [
  TRANSFORMERS_MODEL,
  TIMM_MODEL,
  DIFFUSERS_MODEL,
  /^(torchvision|paddle\.vision)\.models\./,
  /^(torch|paddle)\.nn\.Transformer/,
];
/** Containers say nothing about what they hold, and a DenseNet layer is given a list that grows after the call. */
const NOT_A_BLOCK = /^(Sequential|(Module|Layer)(List|Dict)|_DenseLayer)$/;
const PICKLES = /^(torch\.save|(pickle|dill|cloudpickle|joblib)\.dumps?)$/;
const MIN_REPEATS = 2;
const MAX_CLASSES_TRIED = 2;

/** The assignments that keep the result of such a call, or of methods chained on it. */
function assignmentsOf(draft: Draft, pattern: RegExp): { statement: Assign; model: string }[] {
  return draft.callsTo(pattern).flatMap((call) => {
    const statement = statementOf(call);
    if (
      statement.kind !== "Assign" ||
      statement.value.start !== call.start ||
      /(Config|Output\w*)$/.test(calledName(call) ?? "")
    )
      return [];
    const model = dottedName(statement.targets[0]);
    return model && !isOnlyReadFrom(statement, model) ? [{ statement, model }] : [];
  });
}

/** A local model that is loaded only to copy its weights or read its configuration. */
function isOnlyReadFrom(statement: Assign, model: string): boolean {
  const uses = scopeOf(statement).uses.get(model) ?? [];
  return uses.length > 0 && uses.every((use) => /\.(state_dict|config)$/.test(textOf(parentOf(use) ?? use)));
}

function methodProposal(
  draft: Draft,
  pattern: RegExp,
  title: string,
  lines: (patch: Patch, statement: Assign, model: string) => string[],
): Proposal[] {
  const assignments = assignmentsOf(draft, pattern);
  const edit = (patch: Patch): void => {
    for (const { statement, model } of assignments)
      patch.at(statement).insertAfter(statement, lines(patch, statement, model));
  };
  return assignments.length > 0 ? [{ title, edit, isSwitch: true, subject: assignments[0].statement.value }] : [];
}

function reentrantOff(draft: Draft, patch: Patch, place: Assign | Call): string | undefined {
  // Older releases have no way to choose.
  if (draft.isOlderThan("transformers", 4, 35)) return undefined;
  return `{${patch.at(place).quote("use_reentrant")}: False}`;
}

function transformersProposals(draft: Draft): Proposal[] {
  const isTrained = (statement: Assign): boolean =>
    draft.calls.some((call) => calledName(call) === "train" && call.args.length === 0) ||
    modeSwitchesOf(draft.project, statement.value, true).length > 0 ||
    !textOf(statement).includes("from_pretrained");
  const isLeftInEval = assignmentsOf(draft, TRANSFORMERS_MODEL).some(({ statement }) => !isTrained(statement));
  const title = "Turn on the model's gradient checkpointing";
  return methodProposal(draft, TRANSFORMERS_MODEL, title, (patch, statement, model) => {
    const options = reentrantOff(draft, patch, statement);
    const enable = `${model}.gradient_checkpointing_enable(${options ? `gradient_checkpointing_kwargs=${options}` : ""})`;
    if (isTrained(statement)) return [enable];
    patch.notes.add(
      changeNote(draft, {
        ...placeOfNode(statement),
        predicate:
          "leaves the model in eval mode, where checkpointing is skipped, so train() is called; that turns dropout on",
      }),
    );
    return [enable, `${model}.train()`];
  }).map((proposal) => ({ ...proposal, changesNumerics: isLeftInEval }));
}

function trainerProposals(draft: Draft): Proposal[] {
  return [...draft.callsTo(TRAINING_ARGUMENTS), ...draft.callsTo(PADDLE_TRAINING_ARGUMENTS)]
    .slice(0, 1)
    .map((call) => ({
      title: "Turn on the Trainer's gradient checkpointing",
      subject: call,
      isSwitch: true,
      edit(patch) {
        const isPaddle = draft.project.isCallTo(call, PADDLE_TRAINING_ARGUMENTS);
        const keyword = isPaddle ? "recompute" : "gradient_checkpointing";
        if (!isFreeToSet(call, keyword))
          throw new Refusal(`the script works out ${keyword} itself on line ${lineOf(call)}`);
        patch.at(call).setKeyword(call, keyword, "True");
        const options =
          !isPaddle &&
          !call.args.some(({ name }) => name === "gradient_checkpointing_kwargs") &&
          reentrantOff(draft, patch, call);
        if (options) patch.at(call).setKeyword(call, "gradient_checkpointing_kwargs", options);
      },
    }));
}

/** The switches that libraries have for this. */
export function libraryProposals(draft: Draft): Proposal[] {
  const title = "Turn on the model's gradient checkpointing";
  const hasLibraryModel =
    draft.callsTo(TRANSFORMERS_MODEL).length > 0 ||
    !draft.flows.some(({ scopes }) => scopes.some(({ name }) => name === "forward"));
  return [
    ...(hasLibraryModel ? trainerProposals(draft) : []),
    ...transformersProposals(draft),
    ...methodProposal(draft, TIMM_MODEL, title, (_patch, _statement, model) => [`${model}.set_grad_checkpointing()`]),
    ...methodProposal(draft, DIFFUSERS_MODEL, title, (_patch, _statement, model) => [
      `${model}.enable_gradient_checkpointing()`,
    ]),
  ];
}

/** Classes of repeated blocks, those that save the most for backward first. */
function repeatedBlocks({ modules }: Estimate): string[] {
  const parents = new Set(
    modules.flatMap(({ path }) => [...path.matchAll(/\./g)].map(({ index }) => path.slice(0, index))),
  );
  const blocks = modules.filter(({ path, className }) => parents.has(path) && !NOT_A_BLOCK.test(className));
  const totals = [...new Set(blocks.map(({ className }) => className))].map((name) => {
    const instances = blocks.filter(({ className }) => className === name);
    return { name, count: instances.length, bytes: instances.reduce((sum, { savedBytes }) => sum + savedBytes, 0) };
  });
  return totals
    .filter(({ count }) => count >= MIN_REPEATS)
    .sort((a, b) => b.bytes - a.bytes)
    .map(({ name }) => name);
}

/** A call that pickles a model itself, by that name or any other, and with it whatever is set on its blocks. */
function pickling(draft: Draft, model: string): Call | undefined {
  const holdsModel = (node: Expression): boolean => {
    if (node.kind === "Dict") return node.entries.some(({ value }) => holdsModel(value));
    if (node.kind === "List" || node.kind === "Tuple") return node.items.some(holdsModel);
    return [model, `${model}.module`].includes(textOf(node)) || isModel(draft.project, node);
  };
  return draft.callsTo(PICKLES).find(({ args }) => args.length > 0 && holdsModel(args[0].value));
}

function wrapInstances(draft: Draft, patch: Patch, className: string, framework: Framework): void {
  const isReplicated = draft.estimate
    ? draft.estimate.modules.some((module) => module.className === "DataParallel")
    : draft.callsTo(/^torch\.nn(\.parallel)?\.DataParallel$/).length > 0;
  if (isReplicated) {
    throw new Refusal("DataParallel's replicas would all run the first GPU's blocks");
  }
  const listings = draft.calls.filter(
    (call) => /^(named_)?parameters$/.test(calledName(call) ?? "") && dottedName(receiverOf(call) ?? call),
  );
  const optimizers = draft.callsTo(/^(torch\.optim|paddle\.optimizer)\.\w+$/).map(statementOf);
  const listing =
    listings.find((call) => optimizers.includes(statementOf(call))) ??
    listings.find((call) => statementsAround(call).length === 1);
  if (!listing)
    throw new Refusal(`${className} is in an installed package, and the variable that holds the model was not found`);
  const model = textOf(receiverOf(listing) ?? listing);
  const saving = pickling(draft, model);
  if (saving) {
    const where = draft.describe(placeOfNode(saving));
    throw new Refusal(`${where} saves the whole model, rebound blocks included; save its state_dict() instead`);
  }
  const place =
    statementsAround(listing).findLast(
      (statement) => !namesWritten([statement]).has(model) && statement.kind !== "For" && statement.kind !== "While",
    ) ?? statementOf(listing);
  const editor = patch.at(place);
  const block = editor.freshName("block");
  const isBuiltIn =
    /^Transformer(En|De)coderLayer$/.test(className) && draft.callsTo(/^(torch|paddle)\.nn\.Transformer/).length > 0;
  const test = isBuiltIn
    ? `isinstance(${block}, ${patch.spell(`${framework}.nn.${className}`, place)})`
    : `type(${block}).__name__ == ${editor.quote(className)}`;
  const partial = patch.spell("functools.partial", place, "member");
  editor.insertAbove(place, [
    `for ${block} in ${model}.${framework === "paddle" ? "sublayers" : "modules"}():`,
    `\tif ${test}:`,
    `\t\t${block}.forward = ${partial}(${spellCheckpoint(patch, place, framework)}, ${block}.forward, use_reentrant=False)`,
  ]);
}

/** Rebinding each block's `forward` leaves the package, the module tree and its hooks as they are. */
export function installedBlockProposals(
  draft: Draft,
  framework: Framework,
  isRelevant: (cls: Scope | undefined) => boolean,
): Proposal[] {
  const own = new Set(draft.flows.flatMap(({ scopes }) => scopes.map(({ name }) => name)));
  const written = draft
    .callsTo(/^(torch|paddle)\.nn\.Transformer(En|De)coderLayer$/)
    .flatMap((call) => (isRelevant(scopeOf(call).owner) && calledName(call)) || []);
  const classes = draft.estimate
    ? repeatedBlocks(draft.estimate).filter((name) => !own.has(name))
    : [...new Set(written)];
  return classes.slice(0, MAX_CLASSES_TRIED).map((className) => ({
    title: `Checkpoint each ${className}`,
    edit: (patch) => wrapInstances(draft, patch, className, framework),
  }));
}
