// Hands jobs to one worker thread, which is started when first needed and replaced if it dies.
import { Worker } from "node:worker_threads";
import { InputError } from "../shared/errors";
import type { JOBS } from "./jobs";

type Jobs = typeof JOBS;

export interface WorkspaceState {
  overlay: Map<string, string>;
  /** Changes when files are created or deleted. */
  listingsVersion: number;
}

export interface JobMessage extends WorkspaceState {
  id: number;
  name: keyof Jobs;
  input: unknown;
}

export type JobReply = { output: unknown } | { progress: number } | { error: string; isInputError: boolean };

/** A job that ignores cancellation for this long costs the worker its life, and so its caches. */
const CANCEL_GRACE_MS = 5000;
const RESOURCE_LIMITS = { maxOldGenerationSizeMb: 2048, stackSizeMb: 8 };

interface QueueOptions {
  /** A third of it is filled between two collections, and two thirds stay resident. */
  youngGenerationMb?: number;
  cancelGraceMs?: number;
}

interface Job extends Pick<JobMessage, "id" | "name" | "input"> {
  resolve(output: unknown): void;
  reject(error: unknown): void;
  onProgress: ((progress: number) => void) | undefined;
}

export class JobQueue {
  private worker: Worker | undefined;
  private running: Job | undefined;
  private waiting: Job[] = [];
  private lastId = 0;
  private graceTimer: NodeJS.Timeout | undefined;
  private readonly cancelledId = new Int32Array(new SharedArrayBuffer(4));

  constructor(
    private readonly workerPath: string,
    private readonly workspaceState: () => WorkspaceState,
    private readonly options: QueueOptions = {},
  ) {}

  /** Rejects as soon as `signal` aborts. An urgent job goes ahead of those that wait. */
  run<Name extends keyof Jobs>(
    name: Name,
    input: Parameters<Jobs[Name]>[0],
    signal: AbortSignal,
    isUrgent = false,
    onProgress?: Job["onProgress"],
  ): Promise<ReturnType<Jobs[Name]>> {
    let cancel = (): void => {};
    const result = new Promise<ReturnType<Jobs[Name]>>((resolve, reject) => {
      signal.throwIfAborted();
      const job: Job = { id: ++this.lastId, name, input, resolve, reject, onProgress };
      cancel = () => this.cancel(job, signal.reason);
      signal.addEventListener("abort", cancel);
      this.waiting = isUrgent ? [job, ...this.waiting] : [...this.waiting, job];
      this.startNext();
    });
    return result.finally(() => signal.removeEventListener("abort", cancel));
  }

  /** Ends the worker, with its caches. A later job starts another. */
  stop(): void {
    this.replaceWorker(new Error("the analysis was stopped"));
  }

  private cancel(job: Job, reason: unknown): void {
    job.reject(reason);
    this.waiting = this.waiting.filter((other) => other !== job);
    if (job !== this.running) return;
    Atomics.store(this.cancelledId, 0, job.id);
    this.graceTimer = setTimeout(() => this.replaceWorker(reason), this.options.cancelGraceMs ?? CANCEL_GRACE_MS);
  }

  private startNext(): void {
    if (this.running) return;
    this.running = this.waiting.shift();
    if (!this.running) return;
    const { id, name, input } = this.running;
    this.worker ??= this.startWorker();
    this.worker.postMessage({ id, name, input, ...this.workspaceState() } satisfies JobMessage);
  }

  private startWorker(): Worker {
    const resourceLimits = { ...RESOURCE_LIMITS, maxYoungGenerationSizeMb: this.options.youngGenerationMb ?? 12 };
    // The worker's stdout is kept apart, as ours carries the protocol.
    const options = { workerData: this.cancelledId, resourceLimits, stdout: true };
    const worker = new Worker(this.workerPath, options);
    worker.stdout.pipe(process.stderr);
    worker.on("message", (reply: JobReply) => {
      if (worker !== this.worker) return;
      if ("progress" in reply) return this.running?.onProgress?.(reply.progress);
      if ("output" in reply) this.running?.resolve(reply.output);
      else this.running?.reject(reply.isInputError ? new InputError(reply.error) : new Error(reply.error));
      this.finishJob();
    });
    const onDeath = (cause: Error): void => {
      if (worker === this.worker) this.replaceWorker(cause);
    };
    worker.on("error", onDeath);
    worker.on("exit", (code) => onDeath(new Error(`the analysis stopped with status ${code}`)));
    return worker;
  }

  private replaceWorker(cause: unknown): void {
    void this.worker?.terminate();
    this.worker = undefined;
    this.running?.reject(cause);
    this.finishJob();
  }

  private finishJob(): void {
    clearTimeout(this.graceTimer);
    this.running = undefined;
    this.startNext();
  }
}
