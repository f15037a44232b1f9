// Joins tasks that share data and run over the same elements into kernels. A buffer used only inside one never exists.
import type { Op } from "./graph";
import type { Task } from "./lowering";

/** Inductor's limits: tasks in one kernel, and the distance between two that only share an input. */
const MAX_TASKS = 64;
const MAX_DISTANCE = 64;
/** A reduction of a few long rows would leave the GPU idle, so it is done in two kernels. */
const MIN_UNSPLIT_ROWS = 256;
const MAX_UNSPLIT_LENGTH = 8192;

const elementsOf = (op: Op): number => (op.kind === "reduction" ? op.inputs[0].numel : (op.traits.updates ?? op.numel));

export class Kernel {
  readonly consumers = new Set<Kernel>();
  readonly producers = new Set<Kernel>();
  /** How many elements it runs over, and for a reduction how many results it has. */
  elements: number;
  rows: number | undefined;
  isOuter: boolean;

  constructor(
    readonly tasks: Task[],
    public position: number,
  ) {
    const { kind, numel, traits } = tasks[0].op;
    this.elements = elementsOf(tasks[0].op);
    this.rows = kind === "reduction" ? numel : undefined;
    const isSplit = kind === "reduction" && numel < MIN_UNSPLIT_ROWS && this.elements > MAX_UNSPLIT_LENGTH * numel;
    this.isOuter = traits.isOuter === true || isSplit;
  }

  get isFusible(): boolean {
    const { kind, bytes, traits } = this.tasks[0].op;
    const isLoop = kind === "pointwise" || kind === "reduction" || traits.updates !== undefined;
    return isLoop && (bytes > 0 || traits.isTuple === true);
  }
}

function runsOverSame(a: Kernel, b: Kernel): boolean {
  if ((a.rows === undefined) === (b.rows === undefined)) {
    return a.elements === b.elements && a.rows === b.rows && a.isOuter === b.isOuter;
  }
  const [reduction, plain] = a.rows === undefined ? [b, a] : [a, b];
  return plain.elements === reduction.rows || (plain.elements === reduction.elements && !reduction.isOuter);
}

class Fusion {
  /** Always in an order in which they can run. Fusing leaves a gap. */
  readonly kernels: (Kernel | undefined)[];
  private readonly kernelOf = new Map<Task, Kernel>();
  private readonly writerOf = new Map<Op, Task>();

  constructor(private readonly tasks: readonly Task[]) {
    this.kernels = tasks.map((task, position) => {
      const kernel = new Kernel([task], position);
      this.kernelOf.set(task, kernel);
      for (const buffer of task.writes) this.writerOf.set(buffer, task);
      for (const buffer of task.reads.keys()) {
        const producer = this.producerOf(buffer);
        if (producer) kernel.producers.add(producer);
        producer?.consumers.add(kernel);
      }
      return kernel;
    });
    for (const [first, second] of this.pairs()) {
      const [a, b] = [this.kernelOf.get(first), this.kernelOf.get(second)];
      if (a && b && a !== b) this.tryToFuse(a.position < b.position ? a : b, a.position < b.position ? b : a);
    }
  }

  private producerOf(buffer: Op): Kernel | undefined {
    const writer = this.writerOf.get(buffer);
    return writer && this.kernelOf.get(writer);
  }

  /** Tasks that touch one buffer: those that share the most first, and then the nearest. */
  private pairs(): [Task, Task][] {
    const { tasks } = this;
    const touchers = new Map<Op, number[]>();
    const shared = new Map<number, number>();
    tasks.forEach((task, second) => {
      if (!this.kernelOf.get(task)?.isFusible) return;
      for (const buffer of [...task.writes, ...task.reads.keys()]) {
        if (task.reads.get(buffer)?.isWhole === false) continue;
        const earlier = touchers.get(buffer) ?? [];
        for (const first of earlier) {
          if (second - first > MAX_DISTANCE && this.writerOf.get(buffer) !== tasks[first]) continue;
          const pair = first * tasks.length + second;
          shared.set(pair, (shared.get(pair) ?? 0) + buffer.bytes);
        }
        earlier.push(second);
        touchers.set(buffer, earlier);
      }
    });
    const scored = Array.from(shared, ([pair, bytes]) => ({
      first: Math.floor(pair / tasks.length),
      second: pair % tasks.length,
      bytes,
    }));
    scored.sort((a, b) => b.bytes - a.bytes || a.second - a.first - (b.second - b.first));
    return scored.map(({ first, second }) => [tasks[first], tasks[second]]);
  }

  /** An element must be ready by the time that the same pass of the loop reads it. */
  private canFollow(early: Kernel, late: Kernel): boolean {
    const isPerRow = (early.rows !== undefined && !early.isOuter) || (late.rows !== undefined && !late.isOuter);
    for (const { op, reads } of late.tasks) {
      for (const [buffer, { isWhole, isAligned }] of reads) {
        if (this.producerOf(buffer) !== early) continue;
        if (buffer.kind === "scatter") return false;
        if (!isWhole || (buffer.numel !== elementsOf(op) && !(isPerRow && isAligned))) return false;
      }
    }
    return true;
  }

  private tryToFuse(early: Kernel, late: Kernel): void {
    if (early.tasks.length + late.tasks.length > MAX_TASKS) return;
    if (!runsOverSame(early, late) || !this.canFollow(early, late)) return;
    const dependent = new Set([...early.consumers].filter((kernel) => kernel.position < late.position));
    for (const kernel of dependent) {
      if (kernel.consumers.has(late)) return;
      for (const next of kernel.consumers) if (next.position < late.position) dependent.add(next);
    }
    const needed = new Set([...late.producers].filter((kernel) => kernel.position > early.position));
    for (const kernel of needed)
      for (const next of kernel.producers) if (next.position > early.position) needed.add(next);
    // The joined kernel takes the earlier place, and what the later part needs moves ahead of it.
    const start = early.position;
    const between = this.kernels.slice(start + 1, late.position);
    const isNeeded = (kernel: Kernel | undefined): boolean => kernel !== undefined && needed.has(kernel);
    [...between.filter(isNeeded), early, ...between.filter((it) => !isNeeded(it)), undefined].forEach((kernel, at) => {
      this.kernels[start + at] = kernel;
      if (kernel) kernel.position = start + at;
    });
    this.absorb(early, late);
  }

  private absorb(kernel: Kernel, other: Kernel): void {
    for (const task of other.tasks) this.kernelOf.set(task, kernel);
    kernel.tasks.push(...other.tasks);
    if (other.rows !== undefined)
      Object.assign(kernel, { elements: other.elements, rows: other.rows, isOuter: other.isOuter });
    for (const producer of other.producers) {
      producer.consumers.delete(other);
      if (producer === kernel) continue;
      producer.consumers.add(kernel);
      kernel.producers.add(producer);
    }
    for (const consumer of other.consumers) {
      consumer.producers.delete(other);
      consumer.producers.add(kernel);
      kernel.consumers.add(consumer);
    }
  }
}

export function fuse(tasks: readonly Task[]): Kernel[] {
  return new Fusion(tasks).kernels.filter((kernel) => kernel !== undefined);
}
