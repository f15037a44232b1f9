// Compiles calls.
import type { Argument, Call } from "../../syntax/ast";
import { findPlainMethod, getAttr } from "../runtime/attributes";
import { call } from "../runtime/calls";
import { PyDict } from "../runtime/dicts";
import type { Evaluate, Frame } from "../runtime/frames";
import { toList } from "../runtime/iteration";
import { asString } from "../runtime/natives";
import { type Kwargs, PyClass, PyObject, PyTuple, Super, types, Unknown, type Value } from "../runtime/objects";
import { assume, run } from "../runtime/run";
import { compileExpression, mappingEntries, siteOf } from "./expressions";
import { compileLoad } from "./names";
import { type CompileScope, interned } from "./scope";

/** Appends the positional arguments to `args`, and returns the keyword ones. */
export type FillArguments = (frame: Frame, args: Value[]) => Kwargs | undefined;

export function compileArguments(scope: CompileScope, nodes: Argument[]): FillArguments {
  const parts = nodes.map(({ name, star, value }) => ({
    name: name === undefined ? undefined : interned(name),
    star,
    evaluate: compileExpression(scope, value),
  }));
  return (frame, args) => {
    let kwargs: Kwargs | undefined;
    for (let index = 0; index < parts.length; index++) {
      const { name, star, evaluate } = parts[index];
      const value = evaluate(frame);
      if (name !== undefined) (kwargs ??= new Map()).set(name, value);
      else if (star === 0) args.push(value);
      else if (star === 1) spread(value, args);
      else kwargs = spreadKeywords(value, kwargs);
    }
    return kwargs;
  };
}

function spread(iterable: Value, args: Value[]): void {
  const { items, unknownSize } =
    iterable instanceof PyTuple && iterable.cls === types.tuple ? iterable : toList(iterable);
  for (const item of items) args.push(item);
  // Layers built in a loop of unknown length would otherwise pass for the whole model.
  if (unknownSize && !unknownSize.isInert && items.some((item) => item instanceof PyObject && item.cls.definition)) {
    assume(`The number of items here is taken to be ${items.length}: ${unknownSize.reason}.`, unknownSize.remedy);
  }
}

function spreadKeywords(mapping: Value, kwargs: Kwargs | undefined): Kwargs | undefined {
  if (mapping instanceof Unknown && !mapping.isInert) {
    assume(`The keyword arguments here are taken to be none: ${mapping.reason}.`, mapping.remedy);
  }
  const add = (value: Value, key: Value): void => {
    if (!(key instanceof Unknown)) (kwargs ??= new Map()).set(asString(key), value);
  };
  if (mapping instanceof PyDict) mapping.forEach(add);
  else for (const [key, value] of mappingEntries(mapping)) add(value, key);
  return kwargs;
}

/** For a call with neither keywords nor stars. An array of the right length is far cheaper than one that grows. */
function compilePlainArguments(values: Evaluate[]): (frame: Frame, self: Value | undefined) => Value[] {
  const [a, b, c] = values;
  if (values.length === 0) return (_, self) => (self === undefined ? [] : [self]);
  if (values.length === 1) return (frame, self) => (self === undefined ? [a(frame)] : [self, a(frame)]);
  if (values.length === 2)
    return (frame, self) => (self === undefined ? [a(frame), b(frame)] : [self, a(frame), b(frame)]);
  return (frame, self) => {
    const args = self === undefined ? [a(frame), b(frame), c(frame)] : [self, a(frame), b(frame), c(frame)];
    for (let index = 3; index < values.length; index++) args.push(values[index](frame));
    return args;
  };
}

/** Evaluates the arguments and calls `callee`, with `self` in front if there is one. */
type Invoke = (frame: Frame, callee: Value, self: Value | undefined) => Value;

function compileInvocation(scope: CompileScope, { func, args: nodes }: Call): Invoke {
  const place = scope.isUserCode ? scope.placeAt(siteOf(scope, func).start) : undefined;
  if (nodes.every((node) => node.star === 0 && node.name === undefined)) {
    const evaluate = compilePlainArguments(nodes.map((node) => compileExpression(scope, node.value)));
    return (frame, callee, self) => {
      const args = evaluate(frame, self);
      if (place) run.place = place;
      return call(callee, args, undefined);
    };
  }
  const fill = compileArguments(scope, nodes);
  return (frame, callee, self) => {
    const args = self === undefined ? [] : [self];
    const kwargs = fill(frame, args);
    if (place) run.place = place;
    return call(callee, args, kwargs);
  };
}

export function compileCall(scope: CompileScope, node: Call): Evaluate {
  const { func } = node;
  if (func.kind === "Name" && func.id === "super" && node.args.length === 0) return compileBareSuper(scope);
  const invoke = compileInvocation(scope, node);
  if (func.kind !== "Attribute") {
    const callee = compileExpression(scope, func);
    return (frame) => invoke(frame, callee(frame), undefined);
  }
  const [owner, name] = [compileExpression(scope, func.value), scope.mangle(func.attr)];
  return (frame) => {
    const object = owner(frame);
    const method = findPlainMethod(object, name);
    return method ? invoke(frame, method, object) : invoke(frame, getAttr(object, name), undefined);
  };
}

function compileBareSuper(scope: CompileScope): Evaluate {
  const [cls, self] = ["__class__", scope.options.parameters?.[0] ?? "self"].map((name) => compileLoad(scope, name));
  return (frame) => {
    const after = cls(frame);
    return after instanceof PyClass ? new Super(after, self(frame)) : call(types.super, [after, self(frame)]);
  };
}
