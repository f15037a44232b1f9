// Owns the state of one run: the log and its clock, the bindings' context, the tensor session and the interpreter.
// An estimate is synchronous, so each layer keeps its part in a module variable. Only this file starts them.
import { FRAMEWORK_NATIVES } from "../bindings";
import { endContext, startContext } from "../bindings/framework";
import { endLifetimes } from "../memory/lifetimes";
import { assume, type NativeModules } from "../python";
import { launcherVariables } from "../python/builtins/launcher";
import { startInterpreter } from "../python/interpreter";
import { endRun } from "../python/runtime/run";
import { emptyYoungGeneration } from "../shared/engine-tuning";
import type { EstimateRequest } from "../shared/estimate";
import { budgetOf, type Gpu, residentThreadsPerSm } from "../shared/gpus";
import { cancellable, withBackstop } from "../shared/watchdog";
import { endSession, startSession } from "../tensor";
import type { Files } from "../workspace/files";
import { machineFor } from "../workspace/machine";
import { reportFirstStep } from "./first-step";
import { RunHost } from "./host";
import { influenceOfWrite } from "./loop-memory";
import { refuseWhereExpected } from "./out-of-memory";

export interface Job {
  request: EstimateRequest;
  gpu: Gpu;
  files: Files;
  isCancelled?: () => boolean;
  /** Receives what the script prints. */
  output?: (text: string) => void;
  /** Receives the peak of the first optimizer step, if the run is a slow one. */
  onFirstStep?: (peakBytes: number) => void;
  /** Native modules beside those of the frameworks. */
  natives?: NativeModules;
  /** See `RunOptions`. */
  runsEveryPass?: boolean;
}

const debugOutput = process.env.VRAMLENS_DEBUG ? (text: string) => process.stderr.write(text) : undefined;

let isRunning = false;

/** The state is valid only inside `body`. Runs do not nest. */
export function withRun<Result>(job: Job, body: (host: RunHost) => Result): Result {
  if (isRunning) throw new Error("A run was started inside another.");
  isRunning = true;
  releaseRun();
  emptyYoungGeneration();
  try {
    return cancellable(job.isCancelled, () => withBackstop(() => body(start(job))));
  } finally {
    isRunning = false;
  }
}

/** Lets the latest run's objects die, so that the collector does not copy them and an idle server does not keep them. */
export function releaseRun(): void {
  endRun();
  endSession();
  endContext();
  endLifetimes();
}

function start({ request, gpu: card, files, output = debugOutput, natives, runsEveryPass, onFirstStep }: Job): RunHost {
  const { file: script, args, env, cwd, gpuCount, device, steps = Infinity } = request;
  const { gpu, platform, torchVersion, environment } = machineFor(files, request, card);
  const host = new RunHost(steps);
  const { log } = host;
  if (onFirstStep) reportFirstStep(host, onFirstStep);
  const [major, minor] = gpu.computeCapability;
  startContext({ gpu, gpuCount, device, log, platform, torchVersion });
  const session = startSession({
    log,
    gpu: {
      capability: major + minor / 10,
      multiprocessors: gpu.smCount,
      threadsPerMultiprocessor: residentThreadsPerSm(major, minor),
    },
    measureHost: device === "cpu",
    assume,
  });
  session.influenceOfWrite = influenceOfWrite;
  startInterpreter({
    files,
    script,
    args,
    env: gpuCount > 1 ? { ...Object.fromEntries(launcherVariables(gpuCount)), ...env } : env,
    cwd,
    platform,
    packageRoots: () => environment?.roots ?? [],
    natives: { ...FRAMEWORK_NATIVES, ...natives },
    host,
    output,
    runsEveryPass,
    overrides: request.overrides,
  });
  if (device === "cpu") return host;
  if (gpu.kind === "amd" || gpu.kind === "apple")
    assume(`The figures for ${gpu.name} are those of CUDA's kernels and allocator.`, undefined, {
      file: script,
      line: 1,
    });
  for (const { file, line, message } of request.launch?.unread ?? []) assume(message, undefined, { file, line });
  refuseWhereExpected(host, budgetOf(gpu));
  return host;
}
