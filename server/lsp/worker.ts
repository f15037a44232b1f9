// A thread that runs analysis jobs, one at a time, keeping its caches between them.
import { parentPort, workerData } from "node:worker_threads";
import { forgetListings } from "../analysis/check";
import { releaseRun } from "../analysis/estimate";
import { keepResults, startAnalysis } from "../analysis/start";
import { collectBetweenRuns } from "../shared/engine-tuning";
import { InputError } from "../shared/errors";
import { cancellable } from "../shared/watchdog";
import { diskFiles, UnreadableFile, withOverlay } from "../workspace/files";
import type { JobMessage, JobReply } from "./job-queue";
import { type JobContext, JOBS } from "./jobs";

/** The protocol thread writes here the id of the job that it no longer wants. */
const cancelledId = workerData as Int32Array;
let listingsVersion = 0;

function runJob(message: JobMessage): JobReply {
  const isCancelled = (): boolean => Atomics.load(cancelledId, 0) === message.id;
  if (message.listingsVersion !== listingsVersion) forgetListings();
  listingsVersion = message.listingsVersion;
  const report = (progress: number): void => parentPort?.postMessage({ progress } satisfies JobReply);
  const job = JOBS[message.name] as (input: unknown, context: JobContext) => unknown;
  try {
    const files = withOverlay(diskFiles, message.overlay);
    return { output: cancellable(isCancelled, () => job(message.input, { files, isCancelled, report })) };
  } catch (error) {
    const isInputError = error instanceof InputError || error instanceof UnreadableFile;
    const text = error instanceof Error ? (isInputError ? error.message : error.stack) : undefined;
    return { error: text ?? String(error), isInputError };
  } finally {
    releaseRun();
  }
}

keepResults();
collectBetweenRuns();
void startAnalysis().then(() =>
  parentPort?.on("message", (message: JobMessage) => parentPort?.postMessage(runJob(message))),
);
