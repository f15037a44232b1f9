// Which objects are models, and which calls are their forward passes.
import type { Call, Expression } from "../syntax/ast";
import type { Binding } from "./bindings";
import type { FileFlow, Scope } from "./file";
import { methodCallsOn } from "./identity";
import { deviceMovedTo } from "./operations";
import type { Project } from "./project";
import { argumentOf, calledName, fileOf, guardsOf, loopsOf, receiverOf, scopeOf, textOf } from "./tree";

const MODULE_BASE =
  /^((torch|paddle)\.nn\.[\w.]+|paddle\.fluid\.dygraph\.[\w.]+|[\w.]*LightningModule|(transformers|paddlenlp|diffusers)\.[\w.]*(Model(Mixin)?|For[A-Z]\w+))$/;
const LAYER_WITH_WEIGHTS =
  /^(torch|paddle)\.nn\.([\w.]+\.)?(Sequential|(Lazy|Bi)?[Ll]inear|\w*Conv\w+|Embedding\w*|\w*(LSTM|GRU|RNN)(Cell)?|Transformer\w*|Multi[hH]eadAttention|\w*(Batch|Layer|Group|RMS)Norm\w*|Parameter|(Module|Layer)(List|Dict)\(\)(\[\])+)(\(\))?$/;
const LIBRARY_MODEL = new RegExp(
  `^(${[
    String.raw`(torchvision|paddle\.vision)\.models\.(?![\w.]*Weights)[\w.]+`,
    String.raw`timm\.(models\.)?create_model`,
    String.raw`(transformers|paddlenlp\.transformers|diffusers|peft)\.[\w.]*(Model\w*|For[A-Z]\w+|Autoencoder\w+)(\.from_(pretrained|config))?`,
    String.raw`peft\.get_peft_model`,
    String.raw`segmentation_models_pytorch\.[A-Z]\w+`,
    String.raw`torch\.jit\.load`,
    String.raw`torch\.[\w.]*(Distributed|FullySharded)?DataParallel`,
    String.raw`paddle\.DataParallel`,
  ].join("|")})\\(\\)$`,
);
/** These have a model's methods, but see to gradients themselves or have none. */
const SELF_MANAGED =
  /^(paddle\.(Model|jit\.load|inference)|[\w.]*([Pp]ipeline|Tokenizer|Processor)\w*|(torch|paddle)\.nn\.\w*Loss|ultralytics|onnxruntime)\b/;
const MODEL_METHODS = [
  "eval",
  "train",
  "parameters",
  "named_parameters",
  "load_state_dict",
  "set_state_dict",
  "set_dict",
];

export const isModuleClass = (project: Project, cls: Scope): boolean =>
  project.lineage(cls).some((base) => typeof base === "string" && MODULE_BASE.test(base));

export const isLightningClass = (project: Project, cls: Scope): boolean =>
  project.lineage(cls).some((base) => typeof base === "string" && /^(lightning|pytorch_lightning)\./.test(base));

export const methodsOf = (project: Project, cls: Scope): Scope[] =>
  project.lineage(cls).flatMap((it) => (typeof it === "string" ? [] : it.children));

/** A loss or a transform may be a module too, but builds no layers. */
function buildsLayers(project: Project, cls: Scope): boolean {
  if (!isModuleClass(project, cls)) return false;
  const isModelBase = (base: Scope | string) =>
    typeof base === "string" && !/\.nn\.|dygraph/.test(base) && MODULE_BASE.test(base);
  if (project.lineage(cls).some((it) => isModelBase(it) || (typeof it === "string" && LAYER_WITH_WEIGHTS.test(it))))
    return true;
  return methodsOf(project, cls)
    .filter((method) => method.name !== "forward")
    .flatMap((method) => method.calls)
    .some((call) => calledName(call) === "create_parameter" || project.of(call).some((it) => hasWeights(project, it)));
}

function hasWeights(project: Project, binding: Binding): boolean {
  if (binding.kind === "instance") return project.cached(buildsLayers, binding.scope, false);
  if (binding.kind !== "external" || !/[)\]]$/.test(binding.name)) return false;
  return LAYER_WITH_WEIGHTS.test(binding.name) || LIBRARY_MODEL.test(binding.name);
}

/** A module's attribute that is called on the batch in its training step is the network that it trains. */
function isSubmodule(project: Project, node: Expression): boolean {
  const { owner, selfName } = scopeOf(node);
  if (!owner || node.kind !== "Attribute" || textOf(node.value) !== selfName || !isLightningClass(project, owner))
    return false;
  const first = owner.children
    .find((it) => it.name === "training_step")
    ?.calls.find(({ func }) => func.kind === "Attribute" && project.attributeDefinitions(owner, func.attr).length > 0);
  return first !== undefined && calledName(first) === node.attr;
}

/** `model` in `engine.model.eval()`. */
function membersTreatedAsModels(_: Project, file: FileFlow): Set<string> {
  const receivers = MODEL_METHODS.flatMap((method) => file.methodCalls(method)).map(receiverOf);
  return new Set(receivers.flatMap((it) => (it?.kind === "Attribute" ? it.attr : [])));
}

const isSelfManaged = (binding: Binding): boolean => binding.kind === "external" && SELF_MANAGED.test(binding.name);

/**
 * The hub gives plain networks, and also wrappers that take files or arrays and see to gradients themselves. Only a
 * call in a function that makes or moves tensors is taken for the first kind.
 */
function mayBeHubWrapper(project: Project, call: Call): boolean {
  if (!project.originsOf(call.func).some((it) => it.kind === "external" && it.name === "torch.hub.load()"))
    return false;
  const handlesTensors = (other: Call): boolean => {
    const receiver = receiverOf(other);
    if (project.isCallTo(other, /^torch\.(from_numpy|tensor|as_tensor|stack|cat|rand\w*|utils\.data\.DataLoader)$/))
      return true;
    const isPlaced = calledName(other) === "unsqueeze" || deviceMovedTo(project, other) === "gpu";
    return isPlaced && !!receiver && !isModel(project, receiver);
  };
  return !scopeOf(call).calls.some(handlesTensors);
}

function findIsModel(project: Project, node: Expression): boolean {
  const direct = project.of(node);
  if (direct.some((it) => hasWeights(project, it))) return true;
  const isNoObject = (it: Binding) =>
    it.kind === "external"
      ? !/[)\]]/.test(it.name)
      : it.kind === "function" || it.kind === "class" || it.kind === "module";
  if (direct.every(isNoObject)) return false;
  // Nearly all such calls are methods, as in `x.view()`, so only this file's evidence is looked at.
  const isMember =
    node.kind === "Attribute" &&
    !project
      .of(node.value)
      .some(
        (it) =>
          it.kind === "module" ||
          (it.kind === "instance" && project.attributeDefinitions(it.scope, node.attr).length > 0),
      );
  if (isMember && !project.cached(membersTreatedAsModels, fileOf(node), new Set()).has(node.attr)) return false;
  const origins = project.originsOf(node);
  if (origins.some((it) => hasWeights(project, it))) return true;
  const isOther = (it: Binding) => {
    if (it.kind !== "instance") return isNoObject(it) || isSelfManaged(it);
    return !isModuleClass(project, it.scope) && project.lineage(it.scope).every((base) => base !== "?");
  };
  if (origins.some(isOther)) return false;
  if (isSubmodule(project, node)) return true;
  const evidence = methodCallsOn(project, node, MODEL_METHODS);
  return evidence.some(
    (call) =>
      !/^(train|eval)$/.test(calledName(call) ?? "") ||
      call.args.every(({ value }) => value.kind === "Bool" || value.kind === "Compare"),
  );
}

/** It is built as a model with weights, or is given a model's treatment: `eval()`, `parameters()`, `load_state_dict()`. */
export const isModel = (project: Project, node: Expression): boolean => project.cached(findIsModel, node, false);

/** Methods of library models that run a forward pass and record its graph. `generate` does not. */
const FORWARD_METHODS = /^(forward|forward_features|encode_image|encode_text|get_(image|text)_features)$/;

const isUnsupplied = (project: Project, node: Expression): boolean =>
  project.of(node).some((it) => it.kind === "parameter") &&
  project.originsOf(node).every((it) => it.kind === "parameter");

/**
 * In a function with no callers and no other model, the parameter that is first applied to a batch on the GPU, or that
 * is annotated as a module, is the model.
 */
function isFirstOnBatch(project: Project, call: Call): boolean {
  const scope = scopeOf(call);
  if (loopsOf(call).length === 0 || !isUnsupplied(project, call.func) || isInsideForward(project, scope)) return false;
  const applied = scope.calls.filter((it) => it.args.length > 0 && isUnsupplied(project, it.func));
  // With a second one of a single argument, either may be a transform.
  if (
    applied[0] !== call ||
    applied.slice(1).some((it) => it.args.length === 1 && textOf(it.func) !== textOf(call.func))
  )
    return false;
  if (scope.calls.some((it) => it !== call && it.args.length > 0 && isModel(project, it.func))) return false;
  const annotations = project
    .of(call.func)
    .flatMap((it) => (it.kind === "parameter" && it.definition.parameter.annotation) || []);
  if (annotations.length > 0)
    return annotations.some((it) => project.namesOf(it).some((name) => MODULE_BASE.test(name)));
  const placesData = (other: Call) =>
    other.end <= call.end &&
    (deviceMovedTo(project, other) === "gpu" || project.isCallTo(other, /^paddle\.to_tensor$/));
  return scope.calls.some(placesData);
}

/** It is given a model's parameters, as a loss scaler is, or runs where `isinstance` has shown it to be no module. */
function isNoForward(project: Project, call: Call): boolean {
  const isTestForModule = (test: Expression): boolean =>
    test.kind === "Call" &&
    calledName(test) === "isinstance" &&
    test.args.length === 2 &&
    textOf(test.args[0].value) === textOf(call.func) &&
    project.namesOf(test.args[1].value).some((name) => /\.(Module|Layer|PreTrainedModel)$/.test(name));
  return (
    call.args.some(({ value }) => value.kind === "Call" && calledName(value) === "parameters") ||
    guardsOf(call).some(({ test, holds }) => !holds && isTestForModule(test))
  );
}

function findModelCalled(project: Project, call: Call): Expression | undefined {
  if (call.args.length === 0) return undefined;
  const receiver = receiverOf(call);
  if (receiver && FORWARD_METHODS.test(calledName(call) ?? ""))
    return isModel(project, receiver) ? receiver : undefined;
  // A method of a computed value, as in `x.view().sum()`, is no model.
  const isChained =
    receiver && receiver.kind !== "Name" && receiver.kind !== "Attribute" && calledName(call) !== "module";
  const isForward = !isChained && (isModel(project, call.func) || isFirstOnBatch(project, call));
  return isForward && !mayBeHubWrapper(project, call) && !isNoForward(project, call) ? call.func : undefined;
}

/** The model, if the call is a forward pass. */
export const modelCalledBy = (project: Project, call: Call): Expression | undefined =>
  project.cached(findModelCalled, call, undefined);

/** The widest layer that a model may have and still count as small. Such a layer saves 4 KiB a sample. */
const MAX_SMALL_WIDTH = 1024;

/** A class of a few narrow linear layers, as in reinforcement learning, whose activations are negligible. */
export function isSmallModel(project: Project, model: Expression): boolean {
  const isNarrow = (call: Call) =>
    project.isCallTo(call, /\.nn\.(Linear|Sequential)$/) &&
    loopsOf(call).length === 0 &&
    call.args.every((it) => !it.star && !(Number(project.constantOf(it.value)) > MAX_SMALL_WIDTH));
  return project.originsOf(model).every((origin) => {
    if (origin.kind !== "instance") return false;
    const calls = methodsOf(project, origin.scope).flatMap((it) => (it.name === "__init__" ? it.calls : []));
    const layers = calls.filter((call) =>
      project.of(call).some((it) => hasWeights(project, it) || it.kind === "unknown"),
    );
    return (
      layers.length > 0 &&
      layers.every((call) => isNarrow(call) || (call.func.kind === "Attribute" && call.func.attr.endsWith("_")))
    );
  });
}

/** The method runs inside a module's forward pass, whose caller decides on gradients. */
export function isInsideForward(project: Project, scope: Scope): boolean {
  return project.cached(findIsInsideForward, scope, false);
}

function findIsInsideForward(project: Project, scope: Scope): boolean {
  const { owner, parent } = scope;
  if (!owner) return parent?.function !== undefined && isInsideForward(project, parent);
  if (scope.name === "forward") return true;
  if (!isModuleClass(project, owner)) return false;
  return scope.file
    .methodCalls(scope.name)
    .some((it) => scopeOf(it).owner === owner && isInsideForward(project, scopeOf(it)));
}

/** Calls that put the model in training mode (`isTraining`) or in evaluation mode. A computed flag may do either. */
export function modeSwitchesOf(project: Project, model: Expression, isTraining: boolean): Call[] {
  return methodCallsOn(project, model, ["train", "eval"]).filter((call) => {
    if (calledName(call) === "eval") return !isTraining;
    const mode = argumentOf(call, "mode", 0);
    return mode ? project.constantOf(mode) !== !isTraining : isTraining;
  });
}
