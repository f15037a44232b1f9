// Compiles conditions.
import type { Expression, NodeOf } from "../../syntax/ast";
import { capturingPins } from "../loops/varying";
import { negate, truthOf } from "../runtime/comparison";
import type { Evaluate, Frame } from "../runtime/frames";
import { unknown } from "../runtime/guesses";
import type { Unknown } from "../runtime/objects";
import { run } from "../runtime/run";
import { compileExpression } from "./expressions";
import { followGuess, type Fork, forkOfExpression } from "./forks";
import type { CompileScope } from "./scope";

export type Condition = (frame: Frame) => boolean | Unknown;

export function compileCondition(scope: CompileScope, node: Expression): Condition {
  if (node.kind === "UnaryOp" && node.op === "not") {
    const operand = compileCondition(scope, node.operand);
    return (frame) => {
      const truth = operand(frame);
      return typeof truth === "boolean" ? !truth : negate(truth);
    };
  }
  if (node.kind === "BoolOp") {
    const [left, right] = [compileCondition(scope, node.left), compileCondition(scope, node.right)];
    const deciding = node.op === "or";
    return (frame) => {
      const first = left(frame);
      if (first === deciding) return deciding;
      const second = right(frame);
      return second === deciding || typeof first === "boolean" ? second : first;
    };
  }
  const evaluate = compileExpression(scope, node);
  return (frame) => {
    const value = evaluate(frame);
    return typeof value === "boolean" ? value : truthOf(value);
  };
}

/** An assertion is taken to hold, so an alternative after an unknown one is not tried. */
export function compileAssertion(scope: CompileScope, node: Expression): Condition {
  if (node.kind !== "BoolOp" || node.op !== "or") return compileCondition(scope, node);
  const [left, right] = [compileAssertion(scope, node.left), compileAssertion(scope, node.right)];
  return (frame) => left(frame) || right(frame);
}

/** For a condition or a statement whose outcome cannot bear on memory, so that loops need not run a pass for each. */
export function unpinned<Result>(code: (frame: Frame) => Result): (frame: Frame) => Result {
  return (frame) => (run.hasVarying ? capturingPins(() => code(frame))[0] : code(frame));
}

export function compileConditionalExpression(scope: CompileScope, node: NodeOf<"IfExp">): Evaluate {
  const test = compileCondition(scope, node.test);
  const [body, orelse] = [compileExpression(scope, node.body), compileExpression(scope, node.orelse)];
  let fork: Fork | undefined;
  return (frame) => {
    const truth = test(frame);
    if (typeof truth === "boolean") return truth ? body(frame) : orelse(frame);
    if (node.body.kind === "Int" && node.orelse.kind === "Int") {
      const [low, high] = [Number(node.body.value), Number(node.orelse.value)].sort((a, b) => a - b);
      const { isInert, isData, remedy } = truth;
      return Object.assign(unknown(truth.reason, high, { low, high }), { isInert, isData, remedy });
    }
    fork ??= forkOfExpression(scope, node);
    return followGuess(scope, fork, truth, (takesBody) => (takesBody ? body : orelse)(frame));
  };
}
