// Tells values that certainly need no gradient: loaded data, fresh tensors, and what is computed from those alone.
import type { Expression } from "../syntax/ast";
import type { Definition } from "./file";
import { localGradMode } from "./grad-mode";
import { modelCalledBy } from "./models";
import { DESCRIPTORS, DROPS_HISTORY, isSyntheticInput, LEAVES_TENSORS } from "./operations";
import type { Project } from "./project";
import { definitionsOf, usesOf } from "./reaching";
import { isBatchHook, isBatchLoop } from "./training";
import { argumentOf, calledName, parentOf, receiverOf } from "./tree";

function isPlainDefinition(project: Project, definition: Definition): boolean {
  const isMarked = usesOf(definition).some((use) => {
    const access = parentOf(use);
    return access?.kind === "Attribute" && /^(requires_grad_?|stop_gradient)$/.test(access.attr);
  });
  if (isMarked) return false;
  if (definition.kind === "parameter") {
    if (isBatchHook(project, definition.scope)) return definition.name !== definition.scope.selfName;
    const given = project.argumentsFor(definition);
    return given.length > 0 && given.every((it) => needsNoGradient(project, it));
  }
  if (definition.kind !== "value") return false;
  const { site, value } = definition;
  if (site.kind === "For" && isBatchLoop(project, site)) return true;
  // A second pass over the same definitions adds nothing, so recursion counts as plain.
  return localGradMode(project, site) === "off" || needsNoGradient(project, value);
}

export function needsNoGradient(project: Project, node: Expression): boolean {
  const isPlain = (inner: Expression) => needsNoGradient(project, inner);
  switch (node.kind) {
    case "Int":
    case "Float":
    case "Str":
    case "FString":
    case "Bool":
    case "None":
      return true;
    case "Name": {
      const definitions = definitionsOf(node);
      return definitions.length > 0 && definitions.every((it) => project.cached(isPlainDefinition, it, true));
    }
    case "Attribute":
      return DESCRIPTORS.has(node.attr) || node.attr === "data" || isPlain(node.value);
    case "Subscript":
    case "Starred":
      return isPlain(node.value);
    case "BinOp":
      return isPlain(node.left) && isPlain(node.right);
    case "Tuple":
    case "List":
      return node.items.length > 0 && node.items.every(isPlain);
    case "Call": {
      const name = calledName(node) ?? "";
      const flag = argumentOf(node, "requires_grad") ?? argumentOf(node, "stop_gradient");
      if (flag || name === "requires_grad_" || modelCalledBy(project, node) || project.calleesOf(node).length > 0)
        return false;
      if (
        isSyntheticInput(project, node) ||
        DROPS_HISTORY.has(name) ||
        LEAVES_TENSORS.has(name) ||
        name === "from_numpy"
      )
        return true;
      const isFunction = project.isCallTo(node, /^(torch|paddle)\.[\w.]+$/);
      const receiver = receiverOf(node);
      if (!isFunction && !(receiver && isPlain(receiver))) return false;
      return /^(to|cuda|view|reshape|astype)$/.test(name) || node.args.every((it) => isPlain(it.value));
    }
    default:
      return false;
  }
}
