// Compiles `try` and `with`.
import { touch } from "../../memory/lifetimes";
import type { Statement, Try, With } from "../../syntax/ast";
import { callSpecial } from "../runtime/calls";
import { classesIn } from "../runtime/classes";
import { isTruthy } from "../runtime/comparison";
import { exceptions, type Handler, PyError, raise } from "../runtime/errors";
import { type Frame, PyFunction, type Resumable, Signal } from "../runtime/frames";
import { PyGenerator } from "../runtime/generators";
import { classOf, PyClass, PyObject, Unknown, type Value } from "../runtime/objects";
import { run } from "../runtime/run";
import { compileTarget } from "./assignments";
import { compileExpression } from "./expressions";
import { endsRun } from "./forks";
import { compileStore } from "./names";
import type { CompileScope } from "./scope";

type CompileBody = (body: Statement[]) => Resumable;
type Steps = Generator<Value, Signal, Value>;

const OUT_OF_MEMORY = /out.?of.?memory|MemoryError|\boom\b|should_reduce_batch/i;

/** Runs `body` and returns a Python exception rather than throwing it. Anything else, such as a stop, passes through. */
function* catching(
  frame: Frame,
  body: Resumable,
  classes?: Handler["classes"],
  survivesOutOfMemory = false,
): Generator<Value, Signal | PyError, Value> {
  const handlers = (frame.handlers ??= []);
  if (classes)
    handlers.push({
      classes,
      enteredAtStep: run.steps,
      enteredAtEvent: run.host.eventCount(),
      survivesOutOfMemory,
    });
  try {
    return yield* body(frame);
  } catch (error) {
    if (error instanceof PyError) return error;
    throw error;
  } finally {
    if (classes) handlers.pop();
  }
}

export function compileTry(scope: CompileScope, node: Try, compileBody: CompileBody): Resumable {
  const [body, orelse, finalbody] = [node.body, node.orelse, node.finalbody].map(compileBody);
  const handlers = node.handlers.map(({ type, name, body }) => ({
    type: type && compileExpression(scope, type),
    store: name === undefined ? undefined : compileStore(scope, name),
    body: compileBody(body),
    givesUp: endsRun(body.at(-1)),
  }));
  const survivesOutOfMemory = node.handlers.some(
    (handler) =>
      OUT_OF_MEMORY.test(scope.textOf(handler)) &&
      !(endsRun(handler.body.at(-1)) && !handler.body.some(({ kind }) => kind === "If")),
  );
  const classesOf = ({ type }: (typeof handlers)[number], frame: Frame): PyClass[] | undefined =>
    type && classesIn(type(frame)).filter((cls) => cls instanceof PyClass);

  function* handled(frame: Frame): Steps {
    let isResolving = false;
    // Naming the classes can itself look for a handler, which must not come back here.
    const classes = (raised: PyClass): PyClass[] | undefined => {
      if (isResolving) return [];
      isResolving = true;
      // A handler that only complains about a missing package has no fallback to offer.
      const isImportError = raised.inherits(exceptions.ImportError);
      // Nor has one of the user's that rewords any failure.
      const catchesAll = (handler: (typeof handlers)[number]): boolean =>
        classesOf(handler, frame)?.includes(exceptions.Exception) ?? true;
      const lists = handlers
        .filter((handler) => !(handler.givesUp && (isImportError || (scope.isUserCode && catchesAll(handler)))))
        .map((handler) => classesOf(handler, frame));
      isResolving = false;
      return lists.includes(undefined) ? undefined : lists.flatMap((list) => list ?? []);
    };
    const outcome = yield* catching(frame, body, classes, survivesOutOfMemory);
    if (!(outcome instanceof PyError)) return outcome === Signal.Next ? yield* orelse(frame) : outcome;
    const { exception } = outcome;
    const handler = handlers.find(
      (candidate) => classesOf(candidate, frame)?.some((cls) => exception.cls.inherits(cls)) ?? true,
    );
    if (!handler) throw outcome;
    handler.store?.(frame, exception);
    run.handling.push(exception);
    try {
      return yield* handler.body(frame);
    } finally {
      touch(run.handling.pop());
      handler.store?.(frame, undefined);
    }
  }

  if (node.finalbody.length === 0) return handled;
  return function* (frame) {
    const outcome = yield* catching(frame, handled);
    const signal = yield* finalbody(frame);
    if (signal !== Signal.Next) return signal;
    if (outcome instanceof PyError) throw outcome;
    return outcome;
  };
}

export function compileWith(scope: CompileScope, node: With, compileBody: CompileBody): Resumable {
  return node.items.reduceRight((body: Resumable, item) => {
    const [context, assign] = [
      compileExpression(scope, item.context),
      item.target && compileTarget(scope, item.target),
    ];
    const place = scope.isUserCode ? scope.placeAt(item.context.start) : undefined;
    return function* (frame) {
      const manager = context(frame);
      const entered = enter(manager);
      assign?.(frame, entered);
      (frame.held ??= []).push(manager);
      const outcome = yield* catching(frame, body, suppressedBy(manager));
      touch(frame.held.pop());
      if (place) run.place = place;
      if (!(outcome instanceof PyError)) {
        callSpecial(manager, "__exit__", [null, null, null]);
        return outcome;
      }
      run.handling.push(outcome.exception);
      try {
        if (isTruthy(callSpecial(manager, "__exit__", [outcome.exception.cls, outcome.exception, null])))
          return Signal.Next;
      } finally {
        run.handling.pop();
      }
      throw outcome;
    };
  }, compileBody(node.body));
}

function enter(manager: Value): Value {
  const entered = callSpecial(manager, "__enter__");
  if (entered !== undefined) return entered;
  const cause = manager instanceof Unknown ? manager : classOf(manager).unknownBase;
  return cause?.derive() ?? raise("TypeError", `'${classOf(manager).name}' object is not a context manager`);
}

/** What the manager may swallow. One made from a generator swallows what the `try` around its `yield` catches. */
function suppressedBy(manager: Value): Handler["classes"] | undefined {
  const generator = manager instanceof PyObject ? manager.attrs?.get("gen") : undefined;
  if (generator instanceof PyGenerator) {
    const { handlers } = generator;
    if (handlers.length === 0) return undefined;
    return (raised) => {
      const lists = handlers.map(({ classes }) => classes(raised));
      return lists.includes(undefined) ? undefined : lists.flatMap((list) => list ?? []);
    };
  }
  const exit = classOf(manager).lookup("__exit__");
  return exit instanceof PyFunction && exit.code.canReturnTrue() ? () => undefined : undefined;
}
