// One interpretation of a script, from the request to its figures.
import { basename } from "node:path";
import { context } from "../bindings/framework";
import { gradientsSeen, modelFacts } from "../bindings/layers";
import { CachingAllocator } from "../memory/caching-allocator";
import { replay } from "../memory/replay";
import { assume, run } from "../python";
import { environmentVariables, untilStopped } from "../python/interpreter";
import type { Doubts } from "../python/runtime/guesses";
import { type Estimate, type EstimateRequest, SCHEMA_VERSION, type Status } from "../shared/estimate";
import { budgetOf } from "../shared/gpus";
import type { Place } from "../shared/place";
import type { RunHost } from "./host";
import { refusals } from "./out-of-memory";
import { finishNotes } from "./root-causes";
import { type Job, withRun } from "./with-run";

/** Drives the interpreter. */
export type Program = () => void;

/** One run with one value for each guess. Its range and its doubt are still those of a run with no guesses. */
export interface Trial {
  estimate: Estimate;
  doubts: Doubts;
  /** What it cost, in steps. */
  work: number;
  /** The guesses came after the last parameter was made, so the weights are right whatever they are. */
  hasSureWeights: boolean;
  /** The script was ready for memory to run out, and it did. */
  catchesOutOfMemory: boolean;
}

/** Learns something from a run as it happens, usually through `session.watchers`. What it returns is plain data. */
export type Inspector<Facts> = (host: RunHost) => (estimate: Estimate) => Facts;

export function inspectRun<Facts>(job: Job, program: Program, inspector: Inspector<Facts>): Facts {
  return withRun(job, (host) => {
    const finish = inspector(host);
    const stopReason = untilStopped(program);
    auditGradients();
    finishNotes();
    host.closeLog();
    return finish(summarise(job.request, host, stopReason));
  });
}

/** How much of a run went wrong, for comparing it with another. */
export const troubleIn = ({ estimate }: Trial): number =>
  estimate.assumptions.filter(({ kind }) => kind === "skipped").length + estimate.possibleErrors.length;

export function runTrial(job: Job, program: Program): Trial {
  return inspectRun(job, program, (host) => (estimate) => ({
    estimate,
    doubts: run.doubts,
    work: run.work,
    hasSureWeights: run.doubts.sureParameters >= host.parametersMade(),
    catchesOutOfMemory: run.state(refusals).count > 0,
  }));
}

/** Parameters that go unused are common. After a guess inside the model, the guess may be why. */
function auditGradients(): void {
  const unused = [...run.state(gradientsSeen).values()].filter((hadGradient) => !hadGradient).length;
  if (unused === 0 || !run.doubts.guessInLayer) return;
  assume(
    `After a guess on this line, ${unused} of the optimizer's parameters never get a gradient.`,
    undefined,
    run.doubts.guessInLayer,
  );
}

function summarise(request: EstimateRequest, host: RunHost, stopReason: string | undefined): Estimate {
  const { framework, gpu, platform, torchVersion } = context;
  const allocator = framework?.chooseAllocator(environmentVariables());
  const budgetBytes = Math.floor(Math.min(budgetOf(gpu), allocator?.limitBytes ?? Infinity));
  const makeAllocator = allocator?.makeAllocator ?? ((limit: number) => new CachingAllocator(limit));
  const report = replay(host.log, { makeAllocator, budgetBytes: request.device === "cpu" ? Infinity : budgetBytes });
  const assumptions = [...run.notes.values()];
  const hasSkipped = assumptions.some(({ kind }) => kind === "skipped");
  const status: Status = !report.peak
    ? "none"
    : hasSkipped
      ? "partial"
      : assumptions.length > 0
        ? "assumed"
        : "complete";
  const isWhole = status === "complete" || status === "assumed";
  const canTell = request.device === "gpu" && (report.outOfMemory !== null || (isWhole && run.errors.length === 0));
  const { id, name, totalBytes, contextBytes, heldBytes, hasBfloat16 } = gpu;
  return {
    schemaVersion: SCHEMA_VERSION,
    file: request.file,
    status,
    reason: status === "none" ? whyNothing(host, stopReason) : null,
    framework: framework?.name ?? null,
    gpu: { id, name, totalBytes, contextBytes, heldBytes, hasBfloat16 },
    gpuCount: request.gpuCount,
    platform,
    torchVersion: framework?.name === "torch" ? torchVersion : null,
    budgetBytes,
    fits: canTell ? report.outOfMemory === null : null,
    peakRangeBytes: [report.peakAllocatedBytes, report.peakAllocatedBytes],
    isTentative: false,
    ...report,
    growthBytesPerStep: host.growth.training || host.growth.other,
    batch: host.batch,
    isModelOnly: false,
    assumptions,
    guesses: [...run.doubts.sizes.values(), ...run.doubts.choices.values()],
    errors: run.errors,
    possibleErrors: [...run.possibleErrors.values()],
    trainingLoops: [...host.trainingLoops],
    models: modelFacts(report.modules),
    arguments: run.arguments,
    tensors: host.tensorFacts,
    inputFiles: [...run.inputFiles],
    syntaxErrors: run.syntaxErrors,
  };
}

const lineIn = ({ file, line }: Place): string => `Line ${line} of ${basename(file)}`;

function whyNothing({ missingLibrary, log }: RunHost, stopReason: string | undefined): string {
  const skipped = [...run.notes.values()].find(({ kind }) => kind === "skipped");
  if (missingLibrary) return `Nothing could be sized: ${missingLibrary.reason}.`;
  if (skipped) return `Nothing could be sized. ${lineIn(skipped)}: ${skipped.message}`;
  if (stopReason) return `Nothing reaches the GPU. ${stopReason}`;
  const [failure] = [...run.errors, ...run.possibleErrors.values()];
  if (failure) return `Nothing reaches the GPU. ${lineIn(failure)} would raise ${failure.message}.`;
  if (!context.framework) return "The script does not use PyTorch or Paddle.";
  const reason =
    log.backwardCount > 0
      ? "The script trains on the CPU: it never moves its model or data to the GPU."
      : "The script never puts a model or a tensor on the GPU.";
  const flag = run.arguments.flatMap(({ flags }) => flags).find((each) => /device|cuda|gpu|accel/i.test(each));
  // The editor's menu shows about 80 characters of it.
  return flag ? `${reason.replace(/:.*/, ".")} Its ${flag} argument may choose the GPU.` : reason;
}
