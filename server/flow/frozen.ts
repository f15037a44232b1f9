// Whether a model's weights may have been stopped from requiring gradients.
import type { Expression } from "../syntax/ast";
import type { Scope } from "./file";
import { identityOf, maybeSame } from "./identity";
import { methodsOf } from "./models";
import type { Project } from "./project";
import { usesOf } from "./reaching";
import { argumentOf, calledName, fileOf, iterableOf, loopsOf, parentOf, receiverOf, textOf } from "./tree";

/** The models some of whose weights the scope stops from requiring gradients. */
function findFreezes(project: Project, scope: Scope): Expression[] {
  const weights: Expression[] = [];
  for (const [name, definitions] of scope.definitions) {
    const flag = /\.(requires_grad|trainable|stop_gradient)$/.exec(name)?.[1];
    for (const definition of flag ? definitions : []) {
      if (definition.kind !== "value" || definition.site.kind !== "Assign") continue;
      const [target] = definition.site.targets;
      const keepsGradient = project.constantOf(definition.value) === (flag !== "stop_gradient");
      if (target.kind === "Attribute" && !keepsGradient) weights.push(target.value);
    }
  }
  for (const call of scope.calls) {
    const name = calledName(call);
    const flag = argumentOf(call, "requires_grad", 0);
    const freezes =
      name === "requires_grad_" ? flag && project.constantOf(flag) !== true : name === "freeze" || name === "detach_";
    const receiver = freezes && receiverOf(call);
    if (receiver) weights.push(receiver);
  }
  return weights.flatMap((weight) => [
    weight,
    ...loopsOf(weight).flatMap((loop) => {
      const iterable = iterableOf(loop);
      const listed = iterable?.kind === "Call" ? receiverOf(iterable) : iterable;
      return listed ?? [];
    }),
  ]);
}

const freezesIn = (project: Project, scope: Scope): Expression[] => project.cached(findFreezes, scope, []);

/** Something may have switched off its weights' gradients, in which case its forward pass records nothing. */
export function mayBeFrozen(project: Project, model: Expression): boolean {
  const { files, definitions } = identityOf(project, model);
  const isWhole = (frozen: Expression) =>
    maybeSame(project, model, frozen) || (model.kind === "Attribute" && maybeSame(project, model.value, frozen));
  if ([...files].some((file) => file.scopes.some((scope) => freezesIn(project, scope).some(isWhole)))) return true;
  const freezesItself = (method: Scope) =>
    freezesIn(project, method).some((it) => textOf(it).startsWith(`${method.selfName}`));
  const classes = project.originsOf(model).flatMap((it) => (it.kind === "instance" ? it.scope : []));
  if (classes.some((cls) => methodsOf(project, cls).some((it) => it.name === "__init__" && freezesItself(it))))
    return true;
  return [...definitions].flatMap(usesOf).some((use) => {
    const call = parentOf(use);
    if (call?.kind !== "Call" || call.func === use) return false;
    return project
      .calleesOf(call)
      .some(({ scope }) => scope.file !== fileOf(call) && freezesIn(project, scope).length > 0);
  });
}
