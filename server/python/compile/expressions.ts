// Compiles expressions to closures.
import { touch } from "../../memory/lifetimes";
import type { BinOp, Compare, DictEntry, Expression, FString, NodeOf } from "../../syntax/ast";
import { callPure, lift } from "../loops/varying";
import { getAttr } from "../runtime/attributes";
import { call, callMethod } from "../runtime/calls";
import { compare, negate, truthOf } from "../runtime/comparison";
import { PyDict, PySet } from "../runtime/dicts";
import { format } from "../runtime/formatting";
import type { Evaluate, Frame } from "../runtime/frames";
import { unknown } from "../runtime/guesses";
import { getItem } from "../runtime/items";
import { toArray, toList, unknownLengthOf } from "../runtime/iteration";
import { asString } from "../runtime/natives";
import {
  ELLIPSIS,
  PyBytes,
  PyFloat,
  PyList,
  PyObject,
  type PySequence,
  PySlice,
  PyTuple,
  types,
  Unknown,
  type Value,
} from "../runtime/objects";
import { binaryOp, unaryOp } from "../runtime/operators";
import { run } from "../runtime/run";
import { checkSize } from "../runtime/sequences";
import { compileCall } from "./calls";
import { compileComprehension } from "./comprehensions";
import { compileConditionalExpression } from "./conditions";
import { compileFunction } from "./definitions";
import { compileLoad, compileStore } from "./names";
import { type CompileScope, interned } from "./scope";

/** A text this short may be a key or an attribute's name. */
const LONGEST_NAME = 40;

export function compileOptional(scope: CompileScope, node: Expression | undefined): Evaluate {
  return node ? compileExpression(scope, node) : () => null;
}

export function compileExpression(scope: CompileScope, node: Expression): Evaluate {
  switch (node.kind) {
    case "Name":
      return observed(scope, node, compileLoad(scope, node.id));
    case "Attribute": {
      const [owner, name] = [compileExpression(scope, node.value), scope.mangle(node.attr)];
      return observed(scope, node, (frame) => getAttr(owner(frame), name));
    }
    case "Call":
      return compileCall(scope, node);
    case "Subscript": {
      const [owner, index] = [compileExpression(scope, node.value), compileExpression(scope, node.index)];
      return (frame) => getItem(owner(frame), index(frame));
    }
    case "Slice": {
      const [lower, upper, step] = [node.lower, node.upper, node.step].map((bound) => compileOptional(scope, bound));
      return (frame) => new PySlice(lower(frame), upper(frame), step(frame));
    }
    case "Str":
      return constant(node.value.length <= LONGEST_NAME ? interned(node.value) : node.value);
    case "Int":
    case "Bool":
      return constant(node.value);
    case "None":
      return constant(null);
    case "Ellipsis":
      return constant(ELLIPSIS);
    case "Float":
      return constant(new PyFloat(node.value));
    case "Bytes":
      return constant(new PyBytes(node.value));
    case "Imaginary":
      return () => call(types.complex, [0, new PyFloat(node.value)]);
    case "FString":
      return compileFormatted(scope, node.parts);
    case "BinOp":
      return compileBinary(scope, node);
    case "UnaryOp": {
      const [{ op }, operand] = [node, compileExpression(scope, node.operand)];
      if (op === "-" && node.operand.kind === "Int") return constant(unaryOp(op, node.operand.value));
      return op === "not" ? (frame) => negate(operand(frame)) : (frame) => unaryOp(op, operand(frame));
    }
    case "BoolOp":
      return compileBoolean(scope, node);
    case "Compare":
      return compileComparison(scope, node);
    case "IfExp":
      return compileConditionalExpression(scope, node);
    case "Tuple":
      return compileSequence(scope, node.items, (items) => new PyTuple(items));
    case "List":
      return compileSequence(scope, node.items, (items) => new PyList(items));
    case "Set": {
      const list = compileSequence(scope, node.items, (items) => new PyList(items));
      return (frame) => new PySet(list(frame).items);
    }
    case "Dict":
      return compileDict(scope, node.entries);
    case "Comprehension":
      return compileComprehension(scope, node);
    case "Lambda":
      return compileFunction(scope, node);
    case "NamedExpr": {
      const [store, value] = [compileStore(scope, node.target.id), compileExpression(scope, node.value)];
      return (frame) => {
        const result = value(frame);
        store(frame, result);
        return result;
      };
    }
    // Coroutines run to their end when called, so there is nothing left to wait for.
    case "Await":
    case "Starred":
      return compileExpression(scope, node.value);
    case "Yield":
    case "YieldFrom": {
      const slot = scope.yieldSlots.get(node);
      return (frame) => (slot === undefined ? null : (frame.slots[slot] as Value));
    }
    case "Invalid":
      return () => unknown("this line is not valid Python, or is nested too deeply");
  }
}

function constant(value: Value): Evaluate {
  return () => value;
}

/** Reports what a name or attribute in the user's code holds, for hovers. */
function observed(scope: CompileScope, node: Expression, evaluate: Evaluate): Evaluate {
  if (!scope.isUserCode) return evaluate;
  const site = siteOf(scope, node);
  return (frame) => {
    const value = evaluate(frame);
    if (value instanceof PyObject) run.host.observeValue(site, value);
    return value;
  };
}

export function siteOf(scope: CompileScope, node: Expression): { file: string; start: number; end: number } {
  const start = node.kind === "Attribute" ? node.end - node.attr.length : node.start;
  return { file: scope.unit.file, start, end: node.end };
}

function compileBinary(scope: CompileScope, node: BinOp): Evaluate {
  const [op, left, right] = [
    interned(node.op),
    compileExpression(scope, node.left),
    compileExpression(scope, node.right),
  ];
  return (frame) => binaryOp(op, left(frame), right(frame));
}

function compileBoolean(scope: CompileScope, node: NodeOf<"BoolOp">): Evaluate {
  const [left, right] = [compileExpression(scope, node.left), compileExpression(scope, node.right)];
  const deciding = node.op === "or";
  return (frame) => {
    const first = left(frame);
    const truth = truthOf(first);
    if (!(truth instanceof Unknown)) return truth === deciding ? first : right(frame);
    const second = right(frame);
    if (second === deciding) return second;
    // In `size or 512`, the default is a fair guess at the size.
    return deciding && typeof second === "number" && truth.guess === undefined ? truth.derive(second) : truth;
  };
}

function compileComparison(scope: CompileScope, { left, ops, comparators }: Compare): Evaluate {
  const [first, ...rest] = [left, ...comparators].map((operand) => compileExpression(scope, operand));
  if (ops.length === 1) {
    const [op, second] = [interned(ops[0]), rest[0]];
    if (comparators[0].kind === "None" && op === "is") return (frame) => first(frame) === null;
    if (comparators[0].kind === "None" && op === "is not") return (frame) => first(frame) !== null;
    return (frame) => compare(op, first(frame), second(frame));
  }
  return (frame) => {
    let previous = first(frame);
    let outcome: Value = true;
    for (let index = 0; index < ops.length; index++) {
      const next = rest[index](frame);
      const truth = truthOf(compare(ops[index], previous, next));
      if (truth === false) return false;
      if (truth instanceof Unknown) outcome = truth;
      previous = next;
    }
    return outcome;
  };
}

function compileSequence(
  scope: CompileScope,
  nodes: Expression[],
  make: (items: Value[]) => PySequence,
): (frame: Frame) => PySequence {
  const parts = nodes.map((node) => compileExpression(scope, node));
  const finish = (sequence: PySequence): PySequence => {
    sequence.writtenCount = parts.length;
    touch(sequence);
    return sequence;
  };
  // An array that grows takes room for sixteen more items at once.
  if (!nodes.some((node) => node.kind === "Starred")) return (frame) => finish(make(parts.map((part) => part(frame))));
  return (frame) => {
    const sequence = make([]);
    for (let index = 0; index < parts.length; index++) {
      const value = parts[index](frame);
      if (nodes[index].kind !== "Starred") {
        sequence.items.push(value);
        continue;
      }
      const spread = toList(value);
      sequence.items = sequence.items.concat(spread.items);
      sequence.unknownSize ??= spread.unknownSize;
      checkSize(sequence.items.length);
    }
    return finish(sequence);
  };
}

/** The entries of a dict, or of anything with `keys()`. */
export function mappingEntries(mapping: Value): [Value, Value][] {
  if (mapping instanceof PyDict) return mapping.entries();
  if (mapping instanceof Unknown) return [];
  return toArray(callMethod(mapping, "keys")).map((key) => [key, getItem(mapping, key)]);
}

function compileDict(scope: CompileScope, entries: DictEntry[]): Evaluate {
  const parts = entries.map(({ key, value }) => ({
    key: key && compileExpression(scope, key),
    value: compileExpression(scope, value),
  }));
  return (frame) => {
    const dict = new PyDict();
    for (const { key, value } of parts) {
      if (key) {
        dict.set(key(frame), value(frame));
        continue;
      }
      const mapping = value(frame);
      for (const entry of mappingEntries(mapping)) dict.set(...entry);
      dict.unknownSize ??= unknownLengthOf(mapping);
    }
    touch(dict);
    return dict;
  };
}

function compileFormatted(scope: CompileScope, nodes: FString["parts"]): Evaluate {
  const parts = nodes.map((part) => {
    if (typeof part === "string") return () => part;
    const [value, specification] = [compileExpression(scope, part.value), compileFormatted(scope, part.format ?? [])];
    return (frame: Frame) => {
      const shown = value(frame);
      const how = specification(frame);
      if (how instanceof Unknown) return how;
      const invoke = ([item, spelling]: Value[]): Value => format(item, asString(spelling), part.conversion);
      return run.hasVarying ? callPure("format", invoke, [shown, how]) : invoke([shown, how]);
    };
  });
  return (frame) => {
    const pieces = parts.map((part) => part(frame));
    return (
      pieces.find((piece) => piece instanceof Unknown) ??
      (run.hasVarying ? lift("join", joinTexts, pieces) : joinTexts(...pieces))
    );
  };
}

function joinTexts(...pieces: Value[]): string {
  const text = (pieces as string[]).join("");
  checkSize(text.length);
  return text;
}
