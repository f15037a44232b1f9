// Statements that add a value to something that already exists: a sum, a list, a dict or a concatenation.
import type { Expression, Node } from "../syntax/ast";
import { dottedName } from "../syntax/walk";
import type { FileFlow, Scope } from "./file";
import { isInsideForward } from "./models";
import { STORES } from "./operations";
import type { Project } from "./project";
import { homeOf } from "./reaching";
import {
  calledName,
  callsIn,
  encloses,
  fileOf,
  type Loop,
  loopsOf,
  parentOf,
  receiverOf,
  scopeOf,
  someNode,
  textOf,
} from "./tree";
import { batchDriverOf, isBatchLoop } from "./training";

export interface Accumulation {
  /** A "sum" stays one tensor; a "collection" keeps every value. */
  kind: "sum" | "collection";
  site: Node;
  /** The variable that holds it. */
  holder: Expression;
  value: Expression;
}

const CONCATENATION = /^(torch\.(cat|concat|concatenate|[vh]stack)|paddle\.concat)$/;

function holderOf(target: Expression): Expression {
  if (target.kind === "Call" && target.func.kind === "Attribute") return holderOf(target.func.value);
  return target.kind === "Subscript" ? holderOf(target.value) : target;
}

/** The operand that is not `target`, when the value is `target` joined with something. */
function joined(
  project: Project,
  target: Expression,
  value: Expression,
): Omit<Accumulation, "site" | "holder"> | undefined {
  const name = dottedName(holderOf(target));
  const mentionsTarget = (node: Node) =>
    someNode(node, (it) => (it.kind === "Name" || it.kind === "Attribute") && dottedName(it) === name);
  if (value.kind === "IfExp") return joined(project, target, value.orelse) ?? joined(project, target, value.body);
  let operands: Expression[] = [];
  if (value.kind === "BinOp" && value.op === "+") operands = [value.left, value.right];
  else if (value.kind === "BinOp" && value.op === "/") return joined(project, target, value.left);
  else if (
    value.kind === "Call" &&
    /cat|stack/.test(calledName(value) ?? "") &&
    project.isCallTo(value, CONCATENATION)
  ) {
    const parts = value.args[0]?.value;
    if (parts?.kind === "Tuple" || parts?.kind === "List") operands = parts.items;
  }
  if (!name || operands.length !== 2 || mentionsTarget(operands[0]) === mentionsTarget(operands[1])) return undefined;
  const added = operands[Number(mentionsTarget(operands[0]))];
  return { kind: value.kind === "Call" || added.kind === "List" ? "collection" : "sum", value: added };
}

function findAccumulations(project: Project, file: FileFlow): Accumulation[] {
  const found: Accumulation[] = [];
  // What a forward pass collects is its own business, and skipping it spares most of a model library.
  const isRelevant = (scope: Scope) => !isInsideForward(project, scope) && !(scope.owner && scope.name === "__init__");
  const sites = new Set(file.itemStores.map((it) => it.site).filter((it) => isRelevant(scopeOf(it))));
  for (const scope of file.scopes.filter(isRelevant)) {
    for (const definitions of scope.definitions.values()) for (const { site } of definitions) sites.add(site);
  }
  for (const site of sites) {
    if (site.kind === "AugAssign" && site.op === "+") {
      const kind = site.value.kind === "List" ? "collection" : "sum";
      found.push({ kind, site, holder: holderOf(site.target), value: site.value });
    } else if (site.kind === "Assign") {
      const [target] = site.targets;
      const holder = holderOf(target);
      const join = joined(project, target, site.value);
      if (join) found.push({ ...join, site, holder });
      else if (target.kind === "Subscript" && target.index.kind !== "Str" && isDict(project, holder)) {
        found.push({ kind: "collection", site, holder, value: site.value });
      }
    }
  }
  for (const call of [...STORES].flatMap((method) => file.methodCalls(method))) {
    const [receiver, value] = [receiverOf(call), call.args.at(-1)?.value];
    const isGrowth = /^(append|extend|insert|appendleft)$/.test(calledName(call) ?? "");
    if (isGrowth && receiver && value && isRelevant(scopeOf(call)))
      found.push({ kind: "collection", site: call, holder: holderOf(receiver), value });
  }
  return found;
}

const isDict = (project: Project, node: Expression): boolean =>
  project.of(node).some((it) => it.kind === "expression" && it.node.kind === "Dict" && it.node.entries.length === 0);

export const accumulationsIn = (project: Project, file: FileFlow): Accumulation[] =>
  project.cached(findAccumulations, file, []);

/** A quick test that spares the others: it is in a loop, or its holder outlives the call. */
export function mayPileUp({ site, holder }: Accumulation): boolean {
  return loopsOf(site).length > 0 || holder.kind !== "Name" || homeOf(holder.id, scopeOf(site)) !== scopeOf(site);
}

/** Whether the holder is made anew, emptied or trimmed inside `region`, other than by accumulating. */
function isResetIn(project: Project, holder: Expression, region: Node | Scope): boolean {
  const name = dottedName(holder);
  const scope = "file" in region ? region : scopeOf(region);
  const isInside = (node: Node) => "file" in region || encloses(region, node);
  const own = new Set(accumulationsIn(project, scope.file).map((it) => it.site));
  const isSeed = (site: Node) => {
    // `if total is None: total = value` starts it, and does not reset it.
    const guard = parentOf(site);
    return guard?.kind === "If" && [...guard.body, ...guard.orelse].some((it) => own.has(it));
  };
  const root = name?.split(".", 1)[0] ?? "";
  const definitions = [...new Set([name ?? "", root])].flatMap((it) => scope.definitions.get(it) ?? []);
  if (
    definitions.some(
      ({ kind, site }) =>
        kind !== "parameter" && kind !== "update" && !own.has(site) && !isSeed(site) && isInside(site),
    )
  )
    return true;
  return ("file" in region ? scope.calls : callsIn(region)).some((call) => {
    const receiver = receiverOf(call);
    if (receiver && /^(clear|pop|popleft|reset)$/.test(calledName(call) ?? "") && name?.startsWith(textOf(receiver)))
      return true;
    return (
      !!name?.includes(".") &&
      project.calleesOf(call).some(({ scope: callee }) => {
        const writes = callee.definitions.get(`${callee.selfName}.${name.slice(name.lastIndexOf(".") + 1)}`) ?? [];
        return writes.some((it) => it.kind === "value" && !own.has(it.site));
      })
    );
  });
}

/** The batch loop, or per-batch hook, over whose iterations what `site` adds to `holder` piles up. */
export function driverOutlived(project: Project, site: Node, holder: Expression): Loop | Scope | undefined {
  const name = dottedName(holder);
  const isBounded = project.of(holder).some((it) => it.kind === "external" && it.name === "collections.deque()");
  if (!name || isBounded) return undefined;
  const outlived = loopsOf(site).filter((loop) => !isResetIn(project, holder, loop));
  const local = outlived.find((loop) => isBatchLoop(project, loop));
  const scope = scopeOf(site);
  const isLasting = holder.kind === "Attribute" || homeOf(name, scope) !== scope;
  if (local || !isLasting || isResetIn(project, holder, scope)) return local;
  const driver = batchDriverOf(project, site);
  if (!driver || "file" in driver) return driver;
  return isResetIn(project, holder, driver) || (holder.kind === "Name" && fileOf(driver) !== scope.file)
    ? undefined
    : driver;
}
