// Compiled regions.
//
// A region runs as eager code while its operators are recorded. At its end, and at each graph break, the eager
// allocations are taken back, and those of the compiled program take their place:
//
//   recording ─ joint graph ─ minimum cut ─ lowering ─ fusion ─ ordering ─ buffers ─ launch
//
// Everything up to the launch is done once for each form of recording, and once more if its sizes change.
import { Traced, type Visit } from "../../memory/lifetimes";
import { Allocation, type Cache, type Deferred, type Mark } from "../../memory/log";
import { type Session, session } from "../session";
import { TensorError } from "../shape";
import { Family } from "./dynamic-shapes";
import { launch } from "./launch";
import { compile, type Program } from "./program";
import { Recording } from "./recording";
import { survivorsOf } from "./survivors";
import { watch } from "./watching";

export interface CompileOptions {
  /** `activation_memory_budget`. */
  memoryBudget: number;
  /** Where CUDA graphs keep their memory, if they are used. */
  graphCache: Cache | undefined;
  /** `fullgraph=True`: what would break the graph is either captured or an error. */
  isWhole: boolean;
  /** It runs as eager code, but what it calls may be compiled. */
  isSkipped?: boolean;
  /** What the program can reach just now. */
  roots(): unknown[];
  /** Told of a stretch that is left as eager code. */
  onFailure(): void;
  onBreak(): void;
}

/** By the form of a recording. */
const families = new WeakMap<Session, Map<string, Family>>();

/** Eager state that compiled code does not see. It is set aside while a stretch is recorded. */
class Suspended extends Traced {
  private readonly hooks = session.savedTensorHooks.splice(0);
  private readonly casts = [...session.autocastCache];
  private readonly onAllocate = session.log.onAllocate;

  constructor() {
    super();
    session.autocastCache.clear();
    session.log.onAllocate = undefined;
    session.running.push(this);
  }

  restore(): void {
    session.running.splice(session.running.indexOf(this), 1);
    session.savedTensorHooks.unshift(...this.hooks);
    session.clearAutocastCache();
    for (const [weight, cast] of this.casts) session.autocastCache.set(weight, cast);
    session.log.onAllocate = this.onAllocate;
  }

  trace(visit: Visit): void {
    for (const held of [...this.hooks, ...this.casts.flat()]) visit(held);
  }
}

class Region implements Deferred {
  checkpoint = 0;
  checkpoints = 0;
  private open: { recording: Recording; stop: () => void; suspended: Suspended } | undefined;
  /** How many backward passes and uncompiled functions are running. */
  private pauses = 0;

  constructor(private readonly options: CompileOptions) {}

  get isRecording(): boolean {
    return this.open !== undefined;
  }

  get isSkipping(): boolean {
    return this.options.isSkipped === true && this.pauses === 0;
  }

  settle(before?: Mark): void {
    if (before === "backwardStart") this.pause();
    else if (before === "backwardEnd") this.resume();
    else if (before || !this.options.isWhole) {
      this.pause();
      this.resume();
    }
  }

  pause(): void {
    if (this.open || this.isSkipping) this.options.onBreak();
    this.pauses++;
    this.close();
  }

  resume(): void {
    if (--this.pauses === 0) this.begin();
  }

  begin(): void {
    if (this.options.isSkipped) return;
    const recording = new Recording();
    this.open = { recording, stop: watch(recording, () => this.checkpoint), suspended: new Suspended() };
  }

  /** `results` are given only where a call ends, and not at a break in the middle of one. */
  close(results?: unknown[]): void {
    if (!this.open) return;
    const { recording, stop, suspended } = this.open;
    this.open = undefined;
    stop();
    const eager = recording.allocations();
    let program: Program | undefined;
    try {
      session.autocastCache.clear();
      if (eager.length > 0) program = this.programFor(recording, results);
    } finally {
      suspended.restore();
    }
    if (!program) return;
    const kept = new Set(program.survivors.untouched.map((at) => eager[at]));
    session.log.retract(recording.firstEvent, (it) => !(it instanceof Allocation) || isLasting(it) || kept.has(it));
    const { edges } = recording.historyOf(program.survivors.differentiable.map((slot) => recording.tensors[slot]));
    launch(program, recording, edges, { graphCache: this.options.graphCache, fillsGradients: results !== undefined });
  }

  private programFor(recording: Recording, results: unknown[] | undefined): Program | undefined {
    const known = families.get(session) ?? new Map<string, Family>();
    const key = `${recording.form()} ${this.options.memoryBudget} ${results === undefined}`;
    const family = known.get(key) ?? new Family();
    families.set(session, known.set(key, family));
    const program = family.programFor(recording, () => this.compile(recording, results));
    if (!program) this.options.onFailure();
    return program;
  }

  private compile(recording: Recording, results: unknown[] | undefined): Program | undefined {
    const { log } = session;
    const { digest, events } = log;
    const eventCount = events.length;
    const survivors = survivorsOf(recording, [...this.options.roots(), ...(results ?? [])], results === undefined);
    try {
      return survivors && compile(recording, survivors, this.options.memoryBudget);
    } catch (error) {
      // Part of the history is gone, as after `autograd.grad` inside the region.
      if (error instanceof TensorError) return undefined;
      throw error;
    } finally {
      log.retract(eventCount, (it) => it instanceof Allocation && isLasting(it));
      log.digest = digest;
    }
  }
}

const isLasting = (allocation: Allocation): boolean => allocation.role === "workspace";

function currentRegion(): Region | undefined {
  const { deferred } = session.log;
  return deferred instanceof Region ? deferred : undefined;
}

export function isCompiling(): boolean {
  return currentRegion()?.isRecording === true;
}

export function isSkipping(): boolean {
  return currentRegion()?.isSkipping === true;
}

export function runCompiled<Result>(options: CompileOptions, body: () => Result): Result {
  const { log } = session;
  const outer = log.deferred;
  const region = (log.deferred = new Region(options));
  const results: Result[] = [];
  region.begin();
  try {
    results.push(body());
    return results[0];
  } finally {
    log.deferred = outer;
    region.close(results);
  }
}

export function runUncompiled<Result>(body: () => Result): Result {
  const region = currentRegion();
  region?.pause();
  try {
    return body();
  } finally {
    region?.resume();
  }
}

/** Checkpointing inside a region: what `body` computes is computed again in the backward pass. */
export function runRecomputed<Result>(body: () => Result): Result {
  const region = currentRegion();
  if (!region || region.checkpoint > 0) return body();
  region.checkpoint = ++region.checkpoints;
  try {
    return body();
  } finally {
    region.checkpoint = 0;
  }
}
