// Whether autograd records at a point, given the contexts, decorators and callers around it.
import type { Call, Expression, Node } from "../syntax/ast";
import type { Scope } from "./file";
import { isLightningClass, isModuleClass } from "./models";
import type { Project } from "./project";
import { ancestorsOf, argumentOf, blockContains, calledName, parentOf, scopeOf } from "./tree";
import { holdsUnitTests } from "./unit-tests";

/** "on": there is a way to get here with recording on. "unknown": it is decided at run time, or by unseen code. */
export type GradMode = "on" | "off" | "unknown";

const SWITCH = /^(torch|paddle)\.([\w.]+\.)?(no_grad_?|inference_mode|enable_grad|set_grad_enabled)(\(\))?$/;
const STATIC_GRAPH = /^paddle\.(enable_static|static\.program_guard|fluid\.program_guard)$/;
const LIGHTNING_EVALUATION = /^((validation|test|predict)_|on_(validation|test|predict)_)/;
/** Libraries whose decorators and contexts leave the mode alone. */
const NEUTRAL =
  /^(builtins|torch|paddle|contextlib|functools|abc|typing\w*|tqdm|rich|flask|fastapi|sanic|bottle|django|starlette|gradio|streamlit|celery|click|typer|hydra|pytest|unittest|warnings|tempfile|io|os|pathlib|gzip|codecs|h5py|lmdb|threading|multiprocessing|concurrent|asyncio|wandb|mlflow|visualdl|tensorboardX|PIL|accelerate)\./;

function modeOfSwitch(project: Project, name: string, call: Call | undefined): GradMode {
  const flag = call && argumentOf(call, "mode", 0);
  const value = flag && project.constantOf(flag);
  if (name.includes("enable_grad")) return "on";
  if (name.includes("no_grad") || !flag) return "off";
  if (value === undefined) return "unknown";
  return Boolean(value) === name.includes("set_grad_enabled") ? "on" : "off";
}

function mentionsSwitch(project: Project, scope: Scope): boolean {
  const reads = [...scope.calls.map((call) => call.func), ...(scope.function?.decorators ?? []), ...scope.results];
  return (
    reads.some((it) => project.namesOf(it).some((name) => SWITCH.test(name))) ||
    scope.children.some((child) => mentionsSwitch(project, child))
  );
}

/** What a context manager or decorator does to the mode; undefined if nothing. */
function effectOf(project: Project, node: Expression): GradMode | undefined {
  const makers = node.kind === "Call" ? project.of(node.func) : [];
  const bindings = project.originsOf(node);
  const effects = [...makers, ...bindings].flatMap((binding): GradMode[] => {
    if (binding.kind === "external" && SWITCH.test(binding.name) && bindings.includes(binding)) {
      return [modeOfSwitch(project, binding.name, binding.call)];
    }
    return "scope" in binding && mentionsSwitch(project, binding.scope) ? ["unknown"] : [];
  });
  if (effects.length > 0) return bindings.length === 1 ? effects[0] : "unknown";
  const isHarmless = (makers.length > 0 ? makers : bindings).every((it) =>
    it.kind === "external" ? NEUTRAL.test(it.name) : it.kind !== "unknown" && it.kind !== "parameter",
  );
  // A method of an unknown object is most likely what its name says.
  return isHarmless || (node.kind === "Call" && /^(autocast|open|route|get|post)$/.test(calledName(node) ?? ""))
    ? undefined
    : "unknown";
}

/** Switches that are called for their lasting effect, not used as a context or decorator. */
function findLastingSwitches(project: Project, scope: Scope): Call[] {
  return scope.calls.filter((call) => {
    if (project.isCallTo(call, STATIC_GRAPH)) return true;
    const name = project.namesOf(call.func).find((it) => SWITCH.test(it));
    const usage = parentOf(call)?.kind;
    if (!name || modeOfSwitch(project, name, call) === "on") return false;
    return name.includes("set_grad_enabled") ? usage === "Expr" : usage === "Attribute" || usage === "Call";
  });
}

function hasLastingSwitch(project: Project, scope: Scope, before = Infinity): boolean {
  return project.cached(findLastingSwitches, scope, []).some((call) => call.end <= before);
}

/** The mode that the node's own function sets; undefined when that is up to its callers. */
export function localGradMode(project: Project, node: Node): GradMode | undefined {
  const scope = scopeOf(node);
  const contexts = ancestorsOf(node).flatMap((above) =>
    above.kind === "With" && blockContains(above.body, node) ? above.items.map((it) => it.context).reverse() : [],
  );
  let isUncertain = false;
  for (const context of [...contexts, ...(scope.function?.decorators ?? [])]) {
    const effect = effectOf(project, context);
    if (effect === "off" || (effect === "on" && !isUncertain)) return effect;
    isUncertain ||= effect !== undefined;
  }
  if (hasLastingSwitch(project, scope, node.start)) return "off";
  if (scope.parent && hasLastingSwitch(project, scope.file.module)) return "off";
  const setUp = scope.owner?.children.find((method) => method.name === "__init__");
  if (setUp && hasLastingSwitch(project, setUp)) return "off";
  if (scope.owner && isLightningClass(project, scope.owner) && LIGHTNING_EVALUATION.test(scope.name)) return "off";
  return isUncertain ? "unknown" : undefined;
}

function findEntryMode(project: Project, scope: Scope): GradMode {
  const { node, owner } = scope;
  if (!node) return "on";
  if (node.kind !== "FunctionDef") return gradModeAt(project, node) === "off" ? "off" : "unknown";
  const { calls, references } = project.callersOf(scope);
  const sure = [...calls.filter((it) => !it.isGuess).map((it) => it.call), ...references];
  const sites = (sure.length > 0 ? sure : calls.map((it) => it.call)).filter((it) => scopeOf(it) !== scope);
  const outsideTests = sites.filter((site) => !holdsUnitTests(scopeOf(site).file));
  const modes = new Set((outsideTests.length > 0 ? outsideTests : sites).map((site) => gradModeAt(project, site)));
  if (modes.size > 0) return modes.size === 1 ? [...modes][0] : sure.length > 0 && modes.has("on") ? "on" : "unknown";
  if (!owner || scope.name === "training_step") return "on";
  // An uncalled method of a library's subclass is a hook, and the library may call it in either mode.
  const isHook = project
    .lineage(owner)
    .some((it) => typeof it === "string" && !/^(builtins|abc|typing|unittest|flask\w*)\./.test(it));
  return isHook && !isModuleClass(project, owner) ? "unknown" : "on";
}

export function gradModeAt(project: Project, node: Node): GradMode {
  return localGradMode(project, node) ?? project.cached(findEntryMode, scopeOf(node), "unknown");
}
