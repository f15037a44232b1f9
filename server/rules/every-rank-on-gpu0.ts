import { basename } from "node:path";
import type { FileFlow, Scope } from "../flow/file";
import { deviceMovedTo } from "../flow/operations";
import type { Project } from "../flow/project";
import { sliceOf } from "../flow/slice";
import { callsSpelled } from "../flow/spelling";
import { argumentOf, guardsOf, hasOpenKeywords, scopeOf, spanOf, statementOf, textOf } from "../flow/tree";
import type { Call } from "../syntax/ast";
import type { Report, Rule } from "./rule";

const OBJECT_COLLECTIVE = /^torch\.distributed\.(all_gather_object|gather_object|(broadcast|scatter)_object_list)$/;
/** Each of these gives a process its own GPU, by itself or inside a library. */
const CHOOSES_DEVICE =
  /set_device|cuda\.device\(|CUDA_VISIBLE_DEVICES|\bdevice_id\s*=|accelerate|lightning|deepspeed|TrainingArguments/;
/** A condition on one of these may keep the other processes, or a distributed run, away. */
const PICKS_PROCESSES = /rank|(?<!__)main|master|primary|chief|gpu|distributed/i;
/** The state of these is a few plain numbers. */
const HOLDS_NO_TENSORS = /(sched|scaler|sampler)\w*\.load_state_dict$/i;
/** With more files around a script, whether one of them chooses the device counts as unknown. */
const MAX_RELATED_FILES = 80;
const MAX_CALLERS = 20;

/** In the file, in what it imports, or in what imports it. */
function mayChooseDevice({ modules }: Project, file: FileFlow): boolean {
  const name = basename(file.path, ".py");
  const importsIt = (path: string): boolean =>
    modules.flow(path)?.imports.some(({ module, member }) => module.split(".").includes(name) || member === name) ??
    false;
  const paths = new Set([file.path, ...modules.mentioning(name).slice(0, MAX_RELATED_FILES).filter(importsIt)]);
  for (const path of paths) {
    const flow = modules.flow(path);
    if (paths.size > MAX_RELATED_FILES || (flow && CHOOSES_DEVICE.test(flow.source.text))) return true;
    for (const { module, level, member } of flow?.imports ?? []) {
      const location = modules.locate(path, module, level);
      const submodule = location && member ? modules.submodule(location, member) : undefined;
      for (const imported of [location?.file, submodule?.file]) if (imported) paths.add(imported);
    }
  }
  return false;
}

function reportCollectives(project: Project, file: FileFlow, start: Call): Report[] {
  const calls = callsSpelled(file, /_object/).filter(
    (it) => project.isCallTo(it, OBJECT_COLLECTIVE) && !argumentOf(it, "group"),
  );
  const backend = argumentOf(start, "backend", 0);
  // Gloo moves objects through the CPU, and it is what a group with both backends uses for them.
  if (calls.length === 0 || project.constantOf(backend) !== "nccl" || mayChooseDevice(project, file)) return [];
  return [
    {
      at: calls[0],
      severity: "warning",
      message:
        "This sends its objects through the current GPU, which is GPU 0 in every process, since `torch.cuda.set_device` is " +
        "never called. Each process then opens a CUDA context there, of several hundred MiB, and NCCL may hang or fail.",
      detail: { variant: "device-unset", statement: spanOf(statementOf(start)) },
    },
  ];
}

/** The function, and those that lead to it. */
function pathsTo(project: Project, start: Scope): Set<Scope> {
  const scopes = new Set([start]);
  for (const scope of scopes) {
    if (scopes.size > MAX_CALLERS) break;
    for (const { call, isGuess } of project.callersOf(scope).calls) if (!isGuess) scopes.add(scopeOf(call));
  }
  return scopes;
}

/** One function, or the module, leads to both. */
function runTogether(project: Project, first: Call, second: Call): boolean {
  const others = pathsTo(project, scopeOf(second));
  return [...pathsTo(project, scopeOf(first))].some(
    (scope) => others.has(scope) || (!scope.node && scope === scopeOf(first)),
  );
}

/** Where the file's own checkpoints are saved from; undefined if it saves none. */
function savedFrom(project: Project, file: FileFlow): "gpu" | "cpu" | undefined {
  const saves = (call: Call): boolean => project.isCallTo(call, /^torch\.save$/);
  const writers = file.scopes.filter(({ name, calls }) => name === "state_dict" || calls.some(saves));
  const moves = (call: Call): boolean => deviceMovedTo(project, call) === "cpu";
  // In a whole training function, only a move beside the weights counts, and not one of a loss or a prediction.
  const isForWeights = (call: Call): boolean =>
    /save|state/.test(scopeOf(call).name) || /state_dict|save/.test(textOf(statementOf(call)));
  if (writers.some(({ calls }) => calls.some((call) => moves(call) && isForWeights(call)))) return "cpu";
  return file.calls.some(saves) ? "gpu" : undefined;
}

function reportLoad(project: Project, file: FileFlow, call: Call): Report[] {
  if (!project.isCallTo(call, /^torch\.load$/) || hasOpenKeywords(call) || call.args.length === 0) return [];
  const location = argumentOf(call, "map_location", 1);
  const device = project.constantOf(location);
  // Published weights are saved from the CPU.
  const landsOnFirst = location
    ? device === "cuda:0" || (device === "cuda" && !mayChooseDevice(project, file))
    : !/pretrain/i.test(textOf(call));
  const isRestored = file
    .methodCalls("load_state_dict")
    .filter(({ func }) => !HOLDS_NO_TENSORS.test(textOf(func)))
    .some(({ args }) => args.length > 0 && sliceOf(project, [args[0].value], true).calls.has(call));
  const isConditional = guardsOf(call).some(({ test }) => PICKS_PROCESSES.test(textOf(test)));
  const origin = location ? "gpu" : savedFrom(project, file);
  if (!landsOnFirst || !isRestored || isConditional || origin === "cpu") return [];
  const cause = location
    ? ""
    : "Without `map_location`, tensors go back to the GPU that they were saved from, which for rank 0's checkpoint is GPU 0. ";
  return [
    {
      at: call,
      severity: origin ? "warning" : "info",
      message: `${cause}Every process puts a copy of the checkpoint, and a CUDA context, on GPU 0. Load it with \`map_location="cpu"\`.`,
      detail: { variant: "load", call: spanOf(call), name: "", location: location && spanOf(location) },
    },
  ];
}

export const everyRankOnGpu0: Rule = {
  name: "every-rank-on-gpu0",
  check(file, { project }) {
    const setUp = callsSpelled(file, /init_process_group|DistributedDataParallel/);
    const start = setUp.find((call) => project.isCallTo(call, /^torch\.distributed\.init_process_group$/));
    const wrappers = setUp.filter((call) => project.isCallTo(call, /^torch\.nn\.[\w.]*DistributedDataParallel$/));
    const signs = start ? [start, ...wrappers] : wrappers;
    if (signs.length === 0 || project.constantOf(start && argumentOf(start, "backend", 0)) === "gloo") return [];
    return [
      ...(start ? reportCollectives(project, file, start) : []),
      ...callsSpelled(file, /\bload\b/).flatMap((call) =>
        signs.some((sign) => runTogether(project, sign, call)) ? reportLoad(project, file, call) : [],
      ),
    ];
  },
};
