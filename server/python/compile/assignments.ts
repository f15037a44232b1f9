// Compiles assignment targets and the statements that use them.
import { touch } from "../../memory/lifetimes";
import type { AnnAssign, Assign as AssignNode, AugAssign, Expression } from "../../syntax/ast";
import { deleteAttr, getAttr, setAttr } from "../runtime/attributes";
import { raise } from "../runtime/errors";
import { type Execute, type Frame, Signal } from "../runtime/frames";
import { deleteItem, getItem, setItem } from "../runtime/items";
import { toList } from "../runtime/iteration";
import { PyList, PyObject, PyTuple, types, Unknown, type Value } from "../runtime/objects";
import { inPlaceOp } from "../runtime/operators";
import { run } from "../runtime/run";
import { compileDirective } from "./directives";
import { compileExpression, siteOf } from "./expressions";
import { compileLoad, compileStore } from "./names";
import type { CompileScope } from "./scope";

export type Assign = (frame: Frame, value: Value) => void;

export function compileTarget(scope: CompileScope, node: Expression): Assign {
  switch (node.kind) {
    case "Name":
      return observed(scope, node, compileStore(scope, node.id));
    case "Attribute": {
      const [owner, name] = [compileExpression(scope, node.value), scope.mangle(node.attr)];
      return observed(scope, node, (frame, value) => setAttr(owner(frame), name, value));
    }
    case "Subscript": {
      const [owner, index] = [compileExpression(scope, node.value), compileExpression(scope, node.index)];
      return (frame, value) => setItem(owner(frame), index(frame), value);
    }
    case "Tuple":
    case "List":
      return compileUnpacking(scope, node.items);
    case "Starred":
      return compileTarget(scope, node.value);
    default:
      return () => raise("SyntaxError", "cannot assign to this expression");
  }
}

function observed(scope: CompileScope, node: Expression, assign: Assign): Assign {
  if (!scope.isUserCode) return assign;
  const [site, place] = [siteOf(scope, node), scope.placeAt(node.start)];
  return (frame, value) => {
    if (value instanceof Unknown) value.namedAt ??= place;
    else if (value instanceof PyObject) run.host.observeValue(site, value);
    assign(frame, value);
  };
}

function compileUnpacking(scope: CompileScope, nodes: Expression[]): Assign {
  const targets = nodes.map((node) => compileTarget(scope, node));
  const starIndex = nodes.findIndex((node) => node.kind === "Starred");
  return (frame, given) => {
    const known = given instanceof Unknown && starIndex < 0 ? given.unpack(nodes.length) : undefined;
    const value = known ? new PyTuple(known) : given;
    const source = value instanceof PyTuple && value.cls === types.tuple ? value : toList(value);
    const { unknownSize } = source;
    let { items } = source;
    if (unknownSize) {
      items = nodes.map((_, index) => (index === starIndex ? source : (items[index] ?? unknownSize.derive())));
    } else if (starIndex >= 0 && items.length >= nodes.length - 1) {
      const end = items.length - (nodes.length - 1 - starIndex);
      items = [...items.slice(0, starIndex), new PyList(items.slice(starIndex, end)), ...items.slice(end)];
    } else if (items.length !== nodes.length) {
      raise(
        "ValueError",
        `${items.length > nodes.length ? "too many" : "not enough"} values to unpack (expected ${nodes.length})`,
      );
    }
    for (let index = 0; index < targets.length; index++) targets[index](frame, items[index]);
    touch(value);
  };
}

export function compileAssignment(scope: CompileScope, node: AssignNode | AnnAssign): Execute {
  const nodes = node.kind === "Assign" ? node.targets : [node.target];
  const { value } = node;
  if (!value) return () => Signal.Next;
  const declared = compileDirective(scope, node, nodes[0]);
  const evaluate = declared ?? compileExpression(scope, value);
  const targets = nodes.map((target) => compileTarget(scope, target));
  return (frame) => {
    const result = evaluate(frame);
    for (let index = 0; index < targets.length; index++) targets[index](frame, result);
    return Signal.Next;
  };
}

/** A variable, attribute or item, with its owner already evaluated. */
interface Location {
  read: () => Value;
  write: (value: Value) => void;
}

function compileLocation(scope: CompileScope, node: Expression): (frame: Frame) => Location {
  if (node.kind === "Name") {
    const [load, store] = [compileLoad(scope, node.id), compileTarget(scope, node)];
    return (frame) => ({ read: () => load(frame), write: (value) => store(frame, value) });
  }
  if (node.kind !== "Attribute" && node.kind !== "Subscript")
    return () => raise("SyntaxError", "cannot assign to this expression");
  const owner = compileExpression(scope, node.value);
  const index = node.kind === "Subscript" ? compileExpression(scope, node.index) : undefined;
  const name = node.kind === "Attribute" ? scope.mangle(node.attr) : "";
  return (frame) => {
    const object = owner(frame);
    if (!index) return { read: () => getAttr(object, name), write: (value) => setAttr(object, name, value) };
    const key = index(frame);
    return { read: () => getItem(object, key), write: (value) => setItem(object, key, value) };
  };
}

export function compileAugmentedAssignment(scope: CompileScope, node: AugAssign): Execute {
  const [{ op }, locate, operand] = [node, compileLocation(scope, node.target), compileExpression(scope, node.value)];
  return (frame) => {
    const location = locate(frame);
    location.write(inPlaceOp(op, location.read(), operand(frame)));
    return Signal.Next;
  };
}

export function compileDeletion(scope: CompileScope, node: Expression): (frame: Frame) => void {
  if (node.kind === "Name") {
    const store = compileStore(scope, node.id);
    return (frame) => store(frame, undefined);
  }
  if (node.kind === "Attribute") {
    const owner = compileExpression(scope, node.value);
    return (frame) => deleteAttr(owner(frame), scope.mangle(node.attr));
  }
  if (node.kind === "Subscript") {
    const [owner, index] = [compileExpression(scope, node.value), compileExpression(scope, node.index)];
    return (frame) => deleteItem(owner(frame), index(frame));
  }
  const parts = "items" in node ? node.items.map((item) => compileDeletion(scope, item)) : [];
  return (frame) => parts.forEach((part) => part(frame));
}
