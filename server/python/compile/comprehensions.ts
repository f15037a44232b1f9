import { touch } from "../../memory/lifetimes";
import type { Comprehension, ForClause } from "../../syntax/ast";
import { LoopDriver } from "../loops/driver";
import { peek } from "../loops/varying";
import { PyDict, PySet } from "../runtime/dicts";
import { type Evaluate, type Frame, makeFrame, Signal } from "../runtime/frames";
import { PyGenerator } from "../runtime/generators";
import { iterate } from "../runtime/iteration";
import { Cell, PyList, Unknown, type Value } from "../runtime/objects";
import { run } from "../runtime/run";
import { appendToList, checkSize } from "../runtime/sequences";
import { type Assign, compileTarget } from "./assignments";
import { targetNames } from "./bindings";
import { compileCondition } from "./conditions";
import { compileExpression } from "./expressions";
import { CompileScope } from "./scope";

interface Clause {
  iterable: Evaluate;
  assign: Assign;
  /** An unknown filter lets the item through, which gives the upper bound. */
  accepts: (frame: Frame) => boolean;
}

function compileClause(scope: CompileScope, node: ForClause): Clause {
  const conditions = node.conditions.map((condition) => compileCondition(scope, condition));
  return {
    iterable: compileExpression(scope, node.iterable),
    assign: compileTarget(scope, node.target),
    accepts: (frame) => conditions.every((condition) => condition(frame) !== false),
  };
}

function repeatLast(list: PyList, times: number): void {
  checkSize(list.items.length + times);
  const last = peek(list.items.at(-1) ?? null);
  for (let count = 0; count < times; count++) list.items.push(last);
}

function unbind(frame: Frame, slots: readonly number[]): void {
  for (const slot of slots) {
    touch(frame.slots[slot]);
    frame.slots[slot] = frame.slots[slot] instanceof Cell ? new Cell(undefined) : undefined;
  }
}

export function compileComprehension(scope: CompileScope, node: Comprehension): Evaluate {
  const outermost = compileExpression(scope, node.clauses[0].iterable);
  const names = [...new Set(node.clauses.flatMap((clause) => targetNames(clause.target)))];
  if (node.type === "generator") return compileGenerator(scope, node, names, outermost);
  const place = scope.placeAt(node.start);
  return scope.withPrivateNames(names, (slots) => {
    const clauses = node.clauses.map((clause) => compileClause(scope, clause));
    const element = compileExpression(scope, node.element);
    const value = node.value && compileExpression(scope, node.value);

    const isMapping = node.type === "list" && clauses.length === 1 && node.clauses[0].conditions.length === 0;

    function collect(frame: Frame, depth: number, iterable: Value, result: PyList | PyDict): void {
      const { assign, accepts } = clauses[depth];
      const driver = new LoopDriver(frame, place, iterate(iterable));
      if (isMapping && result instanceof PyList) driver.fillsIn = repeatLast.bind(undefined, result);
      try {
        for (let item = driver.nextItem(); item !== undefined; item = driver.nextItem()) {
          assign(frame, item);
          if (!accepts(frame)) continue;
          if (depth + 1 < clauses.length) collect(frame, depth + 1, clauses[depth + 1].iterable(frame), result);
          else if (result instanceof PyList) appendToList(result, element(frame));
          else result.set(element(frame), value ? value(frame) : null);
        }
      } finally {
        driver.finish();
      }
      result.unknownSize ??= driver.unknownTripCount;
    }

    return (frame) => {
      const iterable = outermost(frame);
      const result = value ? new PyDict() : new PyList();
      (frame.held ??= []).push(result);
      // A cell from an earlier pass of a loop around it would count as a new part of that loop's state, each time.
      unbind(frame, slots);
      try {
        collect(frame, 0, iterable, result);
      } finally {
        touch(frame.held.pop());
        unbind(frame, slots);
      }
      if (iterable instanceof Unknown && result instanceof PyDict) return iterable.derive();
      if (node.type !== "set" || result instanceof PyDict) return result;
      const set = new PySet(result.items);
      set.members.unknownSize ??= result.unknownSize?.derive();
      return set;
    };
  });
}

function compileGenerator(outer: CompileScope, node: Comprehension, names: string[], outermost: Evaluate): Evaluate {
  const cells = outer.cellsFor(node, names);
  const parts = [node.element, ...node.clauses.flatMap((clause) => [clause.iterable, ...clause.conditions])];
  const scope = new CompileScope(outer.unit, "function", parts, {
    ...outer.options,
    parameters: [".0", ...names],
    free: cells.names,
  });
  const clauses = node.clauses.map((clause) => compileClause(scope, clause));
  const element = compileExpression(scope, node.element);

  function* produce(frame: Frame, depth: number, iterable: Value): Generator<Value, Signal, Value> {
    const { assign, accepts } = clauses[depth];
    const iterator = iterate(iterable);
    const isSample = depth > 0 && iterator.remaining() instanceof Unknown;
    for (let item = iterator.next(); item !== undefined; item = isSample ? undefined : iterator.next()) {
      run.spend();
      assign(frame, item);
      if (!accepts(frame)) {
        if (iterator.remaining() instanceof Unknown) break;
      } else if (depth + 1 < clauses.length) yield* produce(frame, depth + 1, clauses[depth + 1].iterable(frame));
      else yield element(frame);
    }
    return Signal.Next;
  }

  return (frame) => {
    const source = iterate(outermost(frame));
    const closure = cells.slots.map((slot) => frame.slots[slot] as Cell);
    const inner = makeFrame(frame.module, scope.layout, [source], closure);
    const generator = new PyGenerator(inner, produce(inner, 0, source));
    const count = source.remaining();
    if (count instanceof Unknown) generator.unknownCount = count;
    return generator;
  };
}
