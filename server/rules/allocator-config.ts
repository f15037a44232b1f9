import type { FileFlow } from "../flow/file";
import type { Project } from "../flow/project";
import { argumentOf, fileOf, placeSeenFrom, scopeOf, spanOf, statementOf, textOf } from "../flow/tree";
import { CONFIG_VARIABLES } from "../memory/caching-config";
import type { Expression, Node } from "../syntax/ast";
import { mentionsAllocatorSetting } from "../workspace/relevance";
import { type Assignment, frameworkOfVariable, type Located, reportAssignment } from "./allocator/assignment";
import { PADDLE_FLAGS } from "./allocator/catalog";
import { cudaUseBefore, importBefore } from "./allocator/timing";
import { UNKNOWN_PART } from "./allocator/validate";
import { callsSpelled } from "../flow/spelling";
import type { Report, Rule } from "./rule";

const STARTS_PROCESS =
  /^(subprocess\.|os\.(system|exec|spawn)|(torch\.)?multiprocessing\.(spawn|Process|Pool|get_context)|paddle\.distributed\.(spawn|launch)|torch\.distributed\.(run|launch))/;

interface PythonAssignment extends Assignment {
  site: Node;
  /** It goes to this process's environment, and not through `paddle.set_flags`. */
  isEnvironment: boolean;
}

function textValueOf(project: Project, node: Expression, depth = 0): string {
  const [only, ...others] = project.of(node);
  const value = only?.kind === "expression" && others.length === 0 && depth < 8 ? only.node : undefined;
  const of = (inner: Expression) => textValueOf(project, inner, depth + 1);
  if (value?.kind === "FString")
    return value.parts.map((part) => (typeof part === "string" ? part : UNKNOWN_PART)).join("");
  if (value?.kind === "BinOp" && value.op === "+") return of(value.left) + of(value.right);
  return value && project.constantOf(value) !== undefined ? String(project.constantOf(value)) : UNKNOWN_PART;
}

function locate(project: Project, node: Expression): Located {
  const text = textValueOf(project, node);
  const isVerbatim = node.kind === "Str" && textOf(node).slice(1, -1) === text;
  // An empty span for the odd text that is as long as its expression keeps it from passing for verbatim.
  const end = !isVerbatim && node.end - node.start === text.length ? node.start : node.end;
  return { text, at: isVerbatim ? { start: node.start + 1, end: node.end - 1 } : { start: node.start, end } };
}

function assignmentsIn(project: Project, file: FileFlow): PythonAssignment[] {
  const make = (name: Expression, value: Expression, site: Node, isEnvironment = true): PythonAssignment => ({
    name: locate(project, name),
    value: locate(project, value),
    site,
    isEnvironment,
  });
  const stores = file.itemStores.filter(
    ({ target, site }) =>
      site.kind === "Assign" && project.namesOf(target.value).some((it) => it.startsWith("os.environ")),
  );
  const fromCalls = callsSpelled(file, /putenv|setdefault|update|set_flags/).flatMap((call) => {
    const [first, second] = call.args.map((it) => it.value);
    if (project.isCallTo(call, /^os\.(putenv|environ\.setdefault)$/)) return second ? [make(first, second, call)] : [];
    const isUpdate = project.isCallTo(call, /^os\.environ\.update$/);
    if (!isUpdate && !project.isCallTo(call, /^paddle\.([\w.]+\.)?set_flags$/)) return [];
    const table = argumentOf(call, "flags", 0);
    const entries = (table ? project.of(table) : []).flatMap((it) =>
      it.kind === "expression" && it.node.kind === "Dict" && fileOf(it.node) === file ? it.node.entries : [],
    );
    const keywords = call.args.flatMap(({ name, start, value }) =>
      name && isUpdate
        ? {
            name: { text: name, at: { start, end: start + name.length } },
            value: locate(project, value),
            site: call,
            isEnvironment: true,
          }
        : [],
    );
    return [...entries.flatMap(({ key, value }) => (key ? make(key, value, call, isUpdate) : [])), ...keywords];
  });
  return [
    ...stores.map(({ target, value, site }) =>
      make(target.index, value, site, project.namesOf(target.value).includes("os.environ")),
    ),
    ...fromCalls,
  ];
}

interface Lateness {
  severity: Report["severity"];
  message: string;
}

function paddleLateness(project: Project, { name, value, site }: PythonAssignment): Lateness | undefined {
  const loaded = PADDLE_FLAGS.has(name.text) && importBefore(project, site, "paddle");
  if (!loaded) return undefined;
  const isDefault =
    value.text === "auto_growth" || (name.text === "FLAGS_eager_delete_tensor_gb" && Number(value.text) === 0);
  return {
    severity: isDefault ? "hint" : "warning",
    message: `Paddle reads its flags from the environment when it is imported (${placeSeenFrom(fileOf(site), loaded)}), so this has no effect. Set it before the import.`,
  };
}

function torchLateness(project: Project, { name, value, site }: PythonAssignment): Lateness | undefined {
  if (!CONFIG_VARIABLES.includes(name.text)) return undefined;
  const started = cudaUseBefore(project, site);
  if (started) {
    return {
      severity: "warning",
      message: `The allocator read its settings at the first use of CUDA (${placeSeenFrom(fileOf(site), started)}), so this has no effect. Set it before that.`,
    };
  }
  const loaded = /backend\s*:\s*\w+MallocAsync/.test(value.text) && importBefore(project, site, "torch");
  if (!loaded) return undefined;
  return {
    severity: "error",
    message: `The backend is chosen when torch is imported (${placeSeenFrom(fileOf(site), loaded)}). Changing it later raises a RuntimeError at the first use of CUDA.`,
  };
}

function reportLateness(project: Project, file: FileFlow, assignment: PythonAssignment): Report[] {
  const { name, site } = assignment;
  const framework = frameworkOfVariable(name.text);
  const lateness = (framework === "paddle" ? paddleLateness : torchLateness)(project, assignment);
  if (!lateness) return [];
  const first = importBefore(project, site, framework);
  const before = first && scopeOf(first) === file.module ? spanOf(first) : undefined;
  const statement = spanOf(statementOf(site));
  return [{ ...lateness, at: site, framework, detail: { variant: "allocator-late", statement, before } }];
}

export const allocatorConfig: Rule = {
  name: "allocator-config",
  check(file, { project }) {
    if (!mentionsAllocatorSetting(file.source.text)) return [];
    const assignments = assignmentsIn(project, file);
    // A child process reads the environment afresh.
    const isForChild = ({ site }: PythonAssignment) =>
      file.calls.some((call) => call.start > site.start && project.isCallTo(call, STARTS_PROCESS));
    return assignments.flatMap((assignment) => {
      const problems = reportAssignment(assignment, assignments);
      if (!assignment.isEnvironment || problems.some((it) => it.severity === "error") || isForChild(assignment))
        return problems;
      const late = reportLateness(project, file, assignment);
      return late.length > 0 ? [...late, ...problems.filter((it) => it.severity !== "hint")] : problems;
    });
  },
};
