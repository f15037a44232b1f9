// Compiles statements that do not yield.
import { touch } from "../../memory/lifetimes";
import type { For, If, NodeOf, Statement, While } from "../../syntax/ast";
import { LoopDriver } from "../loops/driver";
import { setAttr } from "../runtime/attributes";
import { call } from "../runtime/calls";
import { exceptions, PyError, raise } from "../runtime/errors";
import { type Execute, type Frame, type Resumable, Signal } from "../runtime/frames";
import { iterate } from "../runtime/iteration";
import { PyClass, PyObject, Unknown, type Value } from "../runtime/objects";
import { run } from "../runtime/run";
import { compileAssignment, compileAugmentedAssignment, compileDeletion, compileTarget } from "./assignments";
import { compileAssertion, compileCondition, type Condition, unpinned } from "./conditions";
import { compileDefinition } from "./definitions";
import { passingWithoutData } from "./data-checks";
import { compileDeclaredItems, compileDirective } from "./directives";
import { compileExpression, compileOptional } from "./expressions";
import { followGuess, type Fork, forkOfStatement, onlyReports } from "./forks";
import { compileImport, compileImportFrom } from "./imports";
import { compileMatch } from "./patterns";
import { recover } from "./recovery";
import { withoutRetries } from "./retries";
import type { CompileScope } from "./scope";
import { compileTry, compileWith } from "./unwinding";

export function compileBlock(scope: CompileScope, all: Statement[]): Execute {
  const nodes = all.filter((node) => !(node.kind === "Expr" && node.value.kind === "Str") && node.kind !== "Pass");
  const steps = nodes.map((node) => compileStatement(scope, node));
  const places = scope.isUserCode ? nodes.map((node) => scope.placeAt(node.start)) : undefined;
  return (frame) => {
    run.spend(steps.length);
    for (let index = 0; index < steps.length; index++) {
      if (places) run.place = places[index];
      let signal: Signal;
      try {
        signal = steps[index](frame);
      } catch (error) {
        signal = recover(error, scope, nodes[index], frame);
      }
      if (signal !== Signal.Next) return signal;
    }
    return Signal.Next;
  };
}

export function compileStatement(scope: CompileScope, node: Statement): Execute {
  switch (node.kind) {
    case "Expr":
      return simple(compileExpression(scope, node.value));
    case "Assign":
    case "AnnAssign":
      return compileAssignment(scope, node);
    case "AugAssign":
      return compileAugmentedAssignment(scope, node);
    case "Return": {
      const value = compileDirective(scope, node) ?? compileOptional(scope, node.value);
      return (frame) => {
        frame.result = value(frame);
        return Signal.Return;
      };
    }
    case "If":
      return compileIf(scope, node);
    case "For":
    case "While":
      return compileLoop(scope, node);
    case "With":
      return withoutYielding(compileWith(scope, node, (body) => asResumable(compileBlock(scope, body))));
    case "Try":
      return withoutYielding(compileTry(scope, node, (body) => asResumable(compileBlock(scope, body))));
    case "Match": {
      const [choose, bodies] = [compileMatch(scope, node), node.cases.map(({ body }) => compileBlock(scope, body))];
      return (frame) => bodies[choose(frame)]?.(frame) ?? Signal.Next;
    }
    case "FunctionDef":
    case "ClassDef":
      return compileDefinition(scope, node);
    case "Import":
      return simple(compileImport(scope, node));
    case "ImportFrom":
      return simple(compileImportFrom(scope, node));
    case "Raise":
      return compileRaise(scope, node);
    case "Assert": {
      const [test, message] = [compileTest(scope, node), node.message && compileExpression(scope, node.message)];
      return simple(
        (frame) =>
          test(frame) === false && throwValue(call(exceptions.AssertionError, message ? [message(frame)] : [])),
      );
    }
    case "Delete": {
      const deletions = node.targets.map((target) => compileDeletion(scope, target));
      return simple((frame) => deletions.forEach((deletion) => deletion(frame)));
    }
    case "Break":
      return () => Signal.Break;
    case "Continue":
      return () => Signal.Continue;
    case "Global":
    case "Nonlocal":
    case "Pass":
      return () => Signal.Next;
    case "InvalidStatement":
      return () => raise("SyntaxError", "this is not valid Python, or is nested too deeply");
  }
}

function simple(action: (frame: Frame) => unknown): Execute {
  return (frame) => {
    touch(action(frame));
    return Signal.Next;
  };
}

// `try` and `with` are written once, in the form that can yield.
export function asResumable(execute: Execute): Resumable {
  // oxlint-disable-next-line require-yield
  return function* (frame) {
    return execute(frame);
  };
}

function withoutYielding(resume: Resumable): Execute {
  return (frame) => resume(frame).next().value as Signal;
}

function compileTest(scope: CompileScope, node: If | NodeOf<"Assert">): Condition {
  const test = (node.kind === "Assert" ? compileAssertion : compileCondition)(scope, node.test);
  if (scope.unit.origin === "model") return test;
  return passingWithoutData(node, scope.isUserCode && onlyReports(node) ? unpinned(test) : test);
}

function compileIf(scope: CompileScope, node: If): Execute {
  const test = compileTest(scope, node);
  const [body, orelse] = [
    compileBlock(scope, node.body),
    node.orelse.length > 0 ? compileBlock(scope, node.orelse) : undefined,
  ];
  let fork: Fork | undefined;
  return (frame) => {
    const truth = test(frame);
    if (truth === true) return body(frame);
    if (truth === false) return orelse ? orelse(frame) : Signal.Next;
    fork ??= forkOfStatement(scope, node);
    return followGuess(scope, fork, truth, (takesBody) => (takesBody ? body : orelse)?.(frame) ?? Signal.Next);
  };
}

/** Starts one execution of a loop. Its `advance` binds the next item or tests the condition, and is false at the end. */
export function compileLoopHead(
  scope: CompileScope,
  node: For | While,
  yields: boolean,
): (frame: Frame) => { driver: LoopDriver; advance: () => boolean } {
  const place = scope.placeAt(node.start);
  if (node.kind === "While") {
    const test = compileCondition(scope, node.test);
    return (frame) => {
      const driver = new LoopDriver(frame, place, undefined, yields);
      return { driver, advance: () => driver.nextRound() && driver.follows(test(frame)) };
    };
  }
  const [iterable, assign] = [compileExpression(scope, node.iterable), compileTarget(scope, node.target)];
  const declared = compileDeclaredItems(scope, node);
  return (frame) => {
    const driver = new LoopDriver(frame, place, iterate(iterable(frame)), yields);
    const advance = (): boolean => {
      const item = declared ? declared(frame, () => driver.nextItem()) : driver.nextItem();
      if (item !== undefined) assign(frame, item);
      return item !== undefined;
    };
    return { driver, advance };
  };
}

function compileLoop(scope: CompileScope, node: For | While): Execute {
  const start = compileLoopHead(scope, node, false);
  const [body, orelse] = [compileBlock(scope, node.body), compileBlock(scope, node.orelse)];
  const startBody = node.kind === "For" ? withoutRetries(node, body) : () => body;
  const execute: Execute = (frame) => {
    const { driver, advance } = start(frame);
    const runPass = startBody();
    try {
      while (advance()) {
        const signal = runPass(frame);
        if (signal === Signal.Break) return Signal.Next;
        if (signal === Signal.Return) return signal;
      }
    } finally {
      driver.finish();
    }
    return orelse(frame);
  };
  // A progress bar that is drawn a character at a time has another length in each pass of the loop around it.
  const onlyDraws = scope.isUserCode && node.kind === "For" && node.iterable.kind === "Call" && onlyReports(node);
  return onlyDraws ? unpinned(execute) : execute;
}

/** Raises an exception, or an instance of an exception class. */
export function throwValue(value: Value): never {
  const exception = value instanceof PyClass ? call(value, []) : value;
  if (exception instanceof Unknown) raise("Exception", exception.path ?? exception.reason);
  if (exception instanceof PyObject && exception.cls.inherits(exceptions.BaseException)) throw new PyError(exception);
  return raise("TypeError", "exceptions must derive from BaseException");
}

function compileRaise(scope: CompileScope, node: NodeOf<"Raise">): Execute {
  const [exception, cause] = [node.exception, node.cause].map((part) => part && compileExpression(scope, part));
  return (frame) => {
    if (!exception) throwValue(run.handling.at(-1) ?? raise("RuntimeError", "No active exception to reraise"));
    const raised = exception(frame);
    const instance = raised instanceof PyClass ? call(raised, []) : raised;
    if (cause) setAttr(instance, "__cause__", cause(frame));
    return throwValue(instance);
  };
}
