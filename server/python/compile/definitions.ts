// Compiles `def`, `lambda` and `class`.
import type { ClassDef, Expression, FunctionDef, Lambda, Statement } from "../../syntax/ast";
import { walk } from "../../syntax/walk";
import { call } from "../runtime/calls";
import { buildClass } from "../runtime/classes";
import { PyDict } from "../runtime/dicts";
import { attempt } from "../runtime/errors";
import {
  type Body,
  type Code,
  type Evaluate,
  type Execute,
  type Frame,
  makeFrame,
  PyFunction,
  runFrame,
  Signal,
} from "../runtime/frames";
import { Cell, PyClass, type PyModule, Unknown, type Value } from "../runtime/objects";
import { run } from "../runtime/run";
import { compileArguments } from "./calls";
import { compileDeclaredParameters, parameterDirective } from "./directives";
import { compileExpression } from "./expressions";
import { compileStore } from "./names";
import { noteReached } from "./reached";
import { compileResumableBlock } from "./resumable";
import { CompileScope, interned } from "./scope";
import { compileBlock } from "./statements";

function once<Result>(compute: () => Result): () => Result {
  let result: Result | undefined;
  return () => (result ??= compute());
}

export function docstringOf([first]: Statement[]): string | null {
  return first?.kind === "Expr" && first.value.kind === "Str" ? first.value.value : null;
}

export function compileFunction(outer: CompileScope, node: FunctionDef | Lambda): Evaluate {
  const cells = outer.cellsFor(node);
  const code = makeCode(outer, node, cells.names);
  const evaluateDefaults = compileDefaults(outer, node);
  const closeOver = compileClosure(cells.slots);
  return (frame) => new PyFunction(code, frame.module, evaluateDefaults(frame), closeOver(frame));
}

const LITERALS = new Set(["None", "Bool", "Int", "Float", "Str"]);

/** Every run defines thousands of library functions, so what is the same each time is made once. */
function compileDefaults(
  outer: CompileScope,
  { params }: FunctionDef | Lambda,
): (frame: Frame) => PyFunction["defaults"] {
  const defaults = params.map((parameter) => parameter.default && compileExpression(outer, parameter.default));
  const evaluate = (frame: Frame): PyFunction["defaults"] => defaults.map((value) => value?.(frame));
  if (params.some((parameter) => parameter.default && !LITERALS.has(parameter.default.kind))) return evaluate;
  let constants: PyFunction["defaults"] | undefined;
  return (frame) => (constants ??= evaluate(frame));
}

const NO_CELLS: readonly Cell[] = [];

function compileClosure(slots: number[]): (frame: Frame) => readonly Cell[] {
  if (slots.length === 0) return () => NO_CELLS;
  if (slots.length === 1) return (frame) => [frame.slots[slots[0]] as Cell];
  return (frame) => slots.map((slot) => frame.slots[slot] as Cell);
}

function makeCode(outer: CompileScope, node: FunctionDef | Lambda, free: string[]): Code {
  const { params } = node;
  const name = node.kind === "Lambda" ? "<lambda>" : node.name;
  const qualifiedName = outer.qualify(name);
  const statementsOf = (): Statement[] => {
    if (node.kind === "Lambda") return [{ kind: "Return", start: node.body.start, end: node.end, value: node.body }];
    if (outer.isUserCode) noteReached(outer.unit.file, qualifiedName);
    return node.body;
  };
  const byKeyword = params.filter(({ role }) => role === "ordinary" || role === "keywordOnly");

  function compileBody(): Body {
    const statements = statementsOf();
    const parameters = params.map((parameter) => parameter.name);
    const options = { ...outer.options, qualifier: `${qualifiedName}.<locals>.`, parameters, free };
    const scope = new CompileScope(outer.unit, "function", statements, options);
    if (scope.bindings.yields) return { resume: compileResumableBlock(scope, statements), ...scope.layout };
    const execute = compileDeclaredParameters(scope, node, compileBlock(scope, statements));
    return { execute, ...scope.layout };
  }

  return {
    name,
    qualifiedName,
    ...outer.placeAt(node.kind === "Lambda" ? node.start : node.nameSpan.start),
    params,
    // Only decorators read a library's docstrings, and building the body just for that would be wasted.
    doc: () => (outer.isUserCode ? docstringOf(statementsOf()) : null),
    closesOverVariables: free.some((variable) => variable !== "__class__"),
    positionalCount: params.filter(({ role }) => role === "ordinary" || role === "positionalOnly").length,
    restIndex: params.findIndex(({ role }) => role === "rest"),
    keywordRestIndex: params.findIndex(({ role }) => role === "keywordRest"),
    keywordIndex: new Map(byKeyword.map((parameter) => [interned(parameter.name), params.indexOf(parameter)])),
    body: once(compileBody),
    canReturnTrue: once(() => canReturnTrue(statementsOf())),
    names: once(() => namesIn(statementsOf())),
    declaresShapes: () => parameterDirective(outer, node) !== undefined,
    annotations: (module) => {
      const returns = node.kind === "FunctionDef" ? node.returns : undefined;
      const written = [...params, { name: "return", annotation: returns }];
      return PyDict.of(
        written.flatMap(({ name, annotation }) => (annotation ? [[name, annotate(outer, annotation, module)]] : [])),
      );
    },
  };
}

function namesIn(body: Statement[]): Set<string> {
  const names = new Set<string>();
  walk(body, (node) => {
    if (node.kind === "Name") names.add(node.id);
    else if (node.kind === "Attribute") names.add(`.${node.attr}`);
  });
  return names;
}

function canReturnTrue(body: Statement[]): boolean {
  let found = false;
  walk(body, (node) => {
    const value = node.kind === "Return" ? node.value : undefined;
    found ||= value !== undefined && value.kind !== "None" && !(value.kind === "Bool" && !value.value);
  });
  return found;
}

/** Annotations are evaluated only when asked for, among the module's globals: most would pull in whole libraries. */
function annotate(outer: CompileScope, node: Expression, module: PyModule, namespace?: PyDict): Value {
  const scope = new CompileScope(outer.unit, "namespace", [node]);
  const evaluate = compileExpression(scope, node);
  const frame = makeFrame(module, scope.layout, [], []);
  frame.namespace = namespace;
  const value = attempt("Exception", () => evaluate(frame));
  return value === undefined || value instanceof Unknown ? outer.textOf(node) : value;
}

function compileClass(outer: CompileScope, node: ClassDef): Evaluate {
  const cells = outer.cellsFor(node, ["__class__"]);
  const qualifiedName = outer.qualify(node.name);
  const options = { qualifier: `${qualifiedName}.`, className: node.name, free: [...cells.names, "__class__"] };
  const scope = new CompileScope(outer.unit, "namespace", node.body, options);
  const body = compileBlock(scope, node.body);
  const fillBases = compileArguments(outer, node.bases);
  const definition = { ...outer.placeAt(node.nameSpan.start), origin: outer.unit.origin };
  const fields = node.body.flatMap((statement) =>
    statement.kind === "AnnAssign" && statement.target.kind === "Name"
      ? [[statement.target.id, statement.annotation] as const]
      : [],
  );
  return (frame) => {
    const bases: Value[] = [];
    const keywords = fillBases(frame, bases);
    const fill = (namespace: PyDict, classCell: Cell): void => {
      const closure = [...cells.slots.map((slot) => frame.slots[slot] as Cell), classCell];
      const inner = makeFrame(frame.module, scope.layout, [], closure);
      inner.namespace = namespace;
      namespace.map.set("__module__", frame.module.attrs.get("__name__") ?? null).set("__qualname__", qualifiedName);
      namespace.map.set("__doc__", docstringOf(node.body));
      runFrame(inner, body);
      if (fields.length === 0) return;
      const annotations = fields.map(
        ([name, type]) => [name, annotate(outer, type, frame.module, typesIn(namespace))] as const,
      );
      namespace.map.set("__annotations__", PyDict.of(annotations));
    };
    return buildClass({ name: node.name, bases, keywords, definition, fill });
  };
}

/** A field's default must not hide the type it is named after, but a nested class is a type. */
function typesIn(namespace: PyDict): PyDict {
  return PyDict.of(namespace.entries().filter(([, value]) => value instanceof PyClass));
}

export function compileDefinition(scope: CompileScope, node: FunctionDef | ClassDef): Execute {
  const make = node.kind === "ClassDef" ? compileClass(scope, node) : compileFunction(scope, node);
  const decorators = node.decorators.map((decorator) => compileExpression(scope, decorator));
  const store = compileStore(scope, node.name);
  return (frame: Frame) => {
    const wrappers = decorators.length > 0 ? decorators.map((decorator) => decorator(frame)) : undefined;
    store(frame, wrappers ? wrappers.reduceRight(decorate, make(frame)) : make(frame));
    return Signal.Next;
  };
}

/** An unknown decorator is taken to leave the definition as it is. */
function decorate(definition: Value, decorator: Value): Value {
  if (decorator instanceof Unknown) run.hasGap ||= !decorator.isInert;
  const result = decorator instanceof Unknown ? decorator : call(decorator, [definition]);
  return result instanceof Unknown ? definition : result;
}
