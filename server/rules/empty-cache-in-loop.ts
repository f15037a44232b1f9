import type { Scope } from "../flow/file";
import type { Project } from "../flow/project";
import { activityOfScope, batchDriverOf, does } from "../flow/training";
import {
  ancestorsOf,
  encloses,
  fileOf,
  guardsOf,
  isInHandler,
  type Loop,
  loopsOf,
  parentOf,
  placeSeenFrom,
  scopeOf,
  siblingsOf,
  someNode,
  spanOf,
  statementOf,
  textOf,
} from "../flow/tree";
import type { Call, Expression, Node } from "../syntax/ast";
import type { Report, Rule } from "./rule";

const EMPTY_CACHE = /^(torch\.(cuda|xpu|accelerator)(\.memory)?|paddle(\.device)?(\.cuda)?)\.empty_cache$/;
const DEVICE_QUERY = /\.(is_available|is_compiled_with_cuda|device_count|is_initialized)\(\)$/;

/** The condition holds on every batch of a run that has a GPU. */
function onlyAsksForGpu(project: Project, test: Expression): boolean {
  if (test.kind === "BoolOp") return [test.left, test.right].every((it) => onlyAsksForGpu(project, it));
  if (test.kind === "Compare") return /^[^%]*(==|\bin\b)/.test(textOf(test)) && /["'](cuda|gpu)/.test(textOf(test));
  return project.namesOf(test).some((name) => DEVICE_QUERY.test(name));
}

/** It runs each time that the loop's body, or with no loop its function, does. */
function isUnconditional(project: Project, site: Node, loop?: Loop): boolean {
  const isInside = (node: Node) => !loop || (node !== loop && encloses(loop, node));
  if (isInHandler(site)) return false;
  if (guardsOf(site).some(({ owner, test, holds }) => isInside(owner) && !(holds && onlyAsksForGpu(project, test))))
    return false;
  const statements = [site, ...ancestorsOf(site)]
    .filter((it) => statementOf(it) === it && isInside(it))
    .map(statementOf);
  return !statements.some((statement) =>
    siblingsOf(statement).some((other) => {
      if (other.start > statement.start) return other.kind === "Break" || other.kind === "Raise";
      const skipsSome = other.kind === "If" && someNode(other.test, (it) => it.kind === "BinOp" && it.op === "%");
      return skipsSome && /^(Continue|Return)$/.test(other.body.at(-1)?.kind ?? "");
    }),
  );
}

/** A helper that does no model work of its own, and empties the cache whenever it is called. */
function isFlushHelper(project: Project, scope: Scope): boolean {
  if (!scope.file.source.text.includes("empty_cache")) return false;
  const flushesAlways = scope.calls.some((call) => flushes(project, call) && isUnconditional(project, call));
  const hasLoop = scope.function?.body.some((it) => it.kind === "For" || it.kind === "While");
  return flushesAlways && !hasLoop && !does(activityOfScope(project, scope), "forward");
}

function flushes(project: Project, call: Call): boolean {
  return (
    project.isCallTo(call, EMPTY_CACHE) ||
    project.calleesOf(call).some(({ scope }) => project.cached(isFlushHelper, scope, false))
  );
}

function report(call: Call, driver: Loop | Scope, how: string): Report {
  const loop = "file" in driver || scopeOf(driver) !== scopeOf(call) ? undefined : driver;
  const elsewhere = "file" in driver || loop ? "" : ` of the loop at ${placeSeenFrom(fileOf(call), driver)}`;
  return {
    at: call,
    severity: "warning",
    message:
      `${how} on every batch${elsewhere}. It frees no live tensor, only cached blocks that the next batch must get ` +
      "from the driver again, which is slow. The allocator does the same by itself before it runs out.",
    detail: { variant: "empty-cache", statement: spanOf(statementOf(call)), loop: loop && spanOf(loop) },
  };
}

export const emptyCacheInLoop: Rule = {
  name: "empty-cache-in-loop",
  check(file, { project }) {
    const namesIt = file.source.text.includes("empty_cache");
    return file.calls.flatMap((call) => {
      if (namesIt && project.isCallTo(call, EMPTY_CACHE)) {
        // A general helper is not at fault for one caller in another file: that caller is reported instead.
        const isHelper = () => project.cached(isFlushHelper, scopeOf(call), false);
        const isOpen = (site: Node, loop?: Loop) =>
          (fileOf(site) === file || !isHelper()) && isUnconditional(project, site, loop);
        const driver = batchDriverOf(project, call, isOpen);
        return driver ? report(call, driver, "`empty_cache()` runs") : [];
      }
      if (parentOf(call)?.kind !== "Expr" || (loopsOf(call).length === 0 && !scopeOf(call).name.endsWith("step")))
        return [];
      const isForeignHelper = ({ scope }: { scope: Scope }) =>
        scope.file !== file && project.cached(isFlushHelper, scope, false);
      if (!project.calleesOf(call).some(isForeignHelper)) return [];
      const driver = batchDriverOf(project, call, (site, loop) => isUnconditional(project, site, loop));
      return driver ? report(call, driver, `\`${textOf(call.func)}()\` calls \`empty_cache()\``) : [];
    });
  },
};
