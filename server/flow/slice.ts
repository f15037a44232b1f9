// Everything within one function that a value may be computed from.
import type { Call, Expression } from "../syntax/ast";
import { dottedName, walk } from "../syntax/walk";
import type { Definition, Variable } from "./file";
import { modelCalledBy } from "./models";
import { DESCRIPTORS, DROPS_HISTORY, LEAVES_TENSORS, STORES } from "./operations";
import type { Project } from "./project";
import { definitionsOf, usesOf } from "./reaching";
import { calledName, parentOf } from "./tree";

export interface Slice {
  calls: Set<Call>;
  definitions: Set<Definition>;
  variables: Set<Variable>;
}

/** It stops where history does, at `detach()`, `item()` and the like, unless `isPastDetach`. */
export function sliceOf(project: Project, start: readonly Expression[], isPastDetach = false): Slice {
  const slice: Slice = { calls: new Set(), definitions: new Set(), variables: new Set() };
  const queue = [...start];
  const addVariable = (variable: Variable): void => {
    slice.variables.add(variable);
    for (const definition of definitionsOf(variable)) {
      if (slice.definitions.has(definition)) continue;
      slice.definitions.add(definition);
      if (definition.kind === "update") queue.push(definition.target);
      if (definition.kind === "value" || definition.kind === "update")
        queue.push(definition.value, ...storedInto(definition));
    }
  };
  for (const root of queue) {
    walk([root], (node) => {
      if (node.kind === "Name") addVariable(node);
      else if (node.kind === "Attribute") {
        if (DESCRIPTORS.has(node.attr) || (node.attr === "data" && !isPastDetach)) return false;
        const usage = parentOf(node);
        if (dottedName(node) && !(usage?.kind === "Call" && usage.func === node)) addVariable(node);
      } else if (node.kind === "Call") {
        const name = calledName(node) ?? "";
        if (!isPastDetach && (LEAVES_TENSORS.has(name) || DROPS_HISTORY.has(name))) return false;
        slice.calls.add(node);
        if (!modelCalledBy(project, node)) return true;
        queue.push(...node.args.map((it) => it.value));
        return false;
      }
      return true;
    });
  }
  return slice;
}

/** What is put into the container that a definition names, by `append` or by item. */
function storedInto(definition: Definition): Expression[] {
  return usesOf(definition).flatMap((use) => {
    const access = parentOf(use);
    const usage = access && parentOf(access);
    if (access?.kind === "Attribute" && STORES.has(access.attr) && usage?.kind === "Call")
      return usage.args.map((it) => it.value);
    const isStore = usage?.kind === "AugAssign" || usage?.kind === "Assign";
    return access?.kind === "Subscript" && isStore && usage.value !== access ? [usage.value] : [];
  });
}

/** Where a tensor's contents come from, following receivers and first arguments only. */
export function primarySourcesOf(project: Project, start: Expression): (Definition | Expression)[] {
  const sources: (Definition | Expression)[] = [];
  const queue = new Set([start]);
  for (const node of queue) {
    if (node.kind === "Name" || (node.kind === "Attribute" && dottedName(node) && definitionsOf(node).length > 0)) {
      for (const definition of definitionsOf(node)) {
        if (definition.kind !== "value" || definition.steps[0] === "element") sources.push(definition);
        else queue.add(itemAt(definition.value, definition.steps[0]));
      }
    } else if (node.kind === "Attribute" || node.kind === "Starred") queue.add(node.value);
    else if (node.kind === "Subscript") {
      queue.add(node.value);
      if (node.index.kind === "Slice" && node.index.lower) queue.add(node.index.lower);
    } else if (node.kind === "BinOp") queue.add(node.left).add(node.right);
    else if (node.kind === "Comprehension") queue.add(node.clauses[0].iterable);
    else if (node.kind === "Tuple" || node.kind === "List") for (const item of node.items) queue.add(item);
    else if (node.kind === "Dict") for (const { value } of node.entries) queue.add(value);
    else if (node.kind === "Call") {
      sources.push(node);
      const isFunction =
        node.func.kind !== "Attribute" || project.calleesOf(node).length > 0 || project.isCallTo(node, /^[\w.]+$/);
      if (!isFunction && node.func.kind === "Attribute") queue.add(node.func.value);
      else if (node.args.length > 0) queue.add(node.args[0].value);
    }
  }
  return sources;
}

function itemAt(value: Expression, step: number | undefined): Expression {
  return (step !== undefined && value.kind === "Tuple" && value.items[step]) || value;
}
