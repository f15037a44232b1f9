// Puts the kernels of one pass in the order that needs the least memory, of the few orders that Inductor tries.
import type { Kernel } from "./fusion";
import { filledFor, type Op } from "./graph";

/** A kernel, as far as memory goes. */
export interface Launch {
  kernel: Kernel;
  /** Buffers from outside the kernel. */
  reads: Op[];
  /** Buffers that outlive it. */
  writes: Op[];
  writtenBytes: number;
  /** Of those, what its scatters take over from the buffers that were filled for them. */
  filledBytes: number;
}

/** Whether the pass frees a buffer after its last use. */
export type Frees = (buffer: Op) => boolean;

const ownBytes = (buffer: Op): number => (buffer.traits.overwrites ? 0 : buffer.bytes);

export function launchesOf(kernels: readonly Kernel[], outputs: ReadonlySet<Op>): Launch[] {
  const launches = kernels.map((kernel): Launch => {
    const writes = kernel.tasks.flatMap((task) => task.writes);
    const reads = new Set(kernel.tasks.flatMap((task) => [...task.reads.keys()]));
    for (const buffer of writes) reads.delete(buffer);
    return { kernel, reads: [...reads], writes, writtenBytes: 0, filledBytes: 0 };
  });
  const needed = new Set([...outputs, ...launches.flatMap((launch) => launch.reads)]);
  for (const launch of launches) {
    if (launch.kernel.isFusible) launch.writes = launch.writes.filter((buffer) => needed.has(buffer));
    launch.writtenBytes = launch.writes.reduce((sum, buffer) => sum + ownBytes(buffer), 0);
    launch.filledBytes = launch.writes.reduce((sum, buffer) => sum + (filledFor(buffer)?.bytes ?? 0), 0);
  }
  return launches;
}

/** For each launch, the buffers that nothing after it uses. */
export function lastUses(launches: readonly Launch[]): Op[][] {
  const later = new Set<Op>();
  const isLast = (buffer: Op): boolean => !later.has(buffer) && !!later.add(buffer);
  return launches
    .toReversed()
    .map(({ reads, writes }) => [...reads, ...writes].filter(isLast))
    .reverse();
}

/** The bytes in use during each launch, beyond those in use at the start. */
export function levelsOf(launches: readonly Launch[], frees: Frees): number[] {
  const dying = lastUses(launches);
  let level = 0;
  return launches.map((launch, at) => {
    const during = (level += launch.writtenBytes) - launch.filledBytes;
    for (const buffer of dying[at]) if (frees(buffer)) level -= ownBytes(buffer);
    return during;
  });
}

export const highest = (levels: readonly number[]): number => levels.reduce((a, b) => Math.max(a, b), 0);

/** Takes a launch that stays under the peak so far if there is one, and of those the one that adds the least. */
function leastPeakFirst(launches: readonly Launch[], frees: Frees): Launch[] {
  const byKernel = new Map(launches.map((launch) => [launch.kernel, launch]));
  const waiting = new Map(launches.map(({ kernel }) => [kernel, kernel.producers.size]));
  const readersLeft = new Map<Op, number>();
  for (const { reads } of launches)
    for (const buffer of reads) readersLeft.set(buffer, (readersLeft.get(buffer) ?? 0) + 1);
  const written = new Set(launches.flatMap((launch) => launch.writes));
  const bytesOf = (buffers: Iterable<Op>): number => [...buffers].reduce((sum, buffer) => sum + ownBytes(buffer), 0);
  const growth = ({ reads, writtenBytes }: Launch): number => {
    let bytes = writtenBytes;
    for (const buffer of reads) if (readersLeft.get(buffer) === 1 && frees(buffer)) bytes -= ownBytes(buffer);
    return bytes;
  };
  let level = bytesOf([...readersLeft.keys()].filter((buffer) => !written.has(buffer) && frees(buffer)));
  let peak = Math.max(level, bytesOf([...written].filter((buffer) => !frees(buffer))));
  const ready = new Set(launches.filter(({ kernel }) => kernel.producers.size === 0));
  const order: Launch[] = [];
  while (order.length < launches.length) {
    let [best, bestExcess, bestGrowth] = [launches[0], Infinity, Infinity];
    for (const launch of ready) {
      const taken = launch.writtenBytes - launch.filledBytes;
      const excess = taken > peak - level ? taken : 0;
      if (excess > bestExcess) continue;
      const grows = growth(launch);
      const isBetter = excess - bestExcess || grows - bestGrowth || launch.kernel.position - best.kernel.position;
      if (isBetter < 0) [best, bestExcess, bestGrowth] = [launch, excess, grows];
    }
    ready.delete(best);
    order.push(best);
    peak = Math.max(peak, level + best.writtenBytes - best.filledBytes);
    level += bestGrowth;
    for (const buffer of best.reads) readersLeft.set(buffer, (readersLeft.get(buffer) ?? 0) - 1);
    for (const consumer of best.kernel.consumers) {
      const [left, launch] = [(waiting.get(consumer) ?? 0) - 1, byKernel.get(consumer)];
      waiting.set(consumer, left);
      if (left === 0 && launch) ready.add(launch);
    }
  }
  return order;
}

const producersOf = (launches: readonly Launch[]): ((launch: Launch) => Launch[]) => {
  const byKernel = new Map(launches.map((launch) => [launch.kernel, launch]));
  return ({ kernel }) => [...kernel.producers].flatMap((producer) => byKernel.get(producer) ?? []);
};

/** Goes through the launches from the one that touches the least memory, each after what it needs. */
function smallestFirst(launches: readonly Launch[]): Launch[] {
  const producers = producersOf(launches);
  const touched = ({ reads, writtenBytes, filledBytes }: Launch): number =>
    reads.reduce((sum, buffer) => sum + (buffer.kind === "input" ? 0 : ownBytes(buffer)), writtenBytes - filledBytes);
  const sizes = new Map(launches.map((launch) => [launch, touched(launch)]));
  const larger = (a: Launch, b: Launch): number =>
    (sizes.get(b) ?? 0) - (sizes.get(a) ?? 0) || b.kernel.position - a.kernel.position;
  const [opened, order] = [new Set<Launch>(), new Set<Launch>()];
  const pending = launches.toSorted(larger);
  for (let launch = pending.pop(); launch; launch = pending.pop()) {
    if (opened.has(launch)) order.add(launch);
    else
      pending.push(
        launch,
        ...producers(launch)
          .filter((producer) => !order.has(producer))
          .sort(larger),
      );
    opened.add(launch);
  }
  return [...order];
}

/** Of the launches that are ready, takes the one whose earliest producer ran longest ago. */
function longestWaitingFirst(launches: readonly Launch[]): Launch[] {
  const producers = producersOf(launches);
  const byKernel = new Map(launches.map((launch) => [launch.kernel, launch]));
  const turns = new Map<Launch, number>();
  const isEarlier = (a: { launch: Launch; since: number[] }, b: typeof a): boolean => {
    const differs = a.since.findIndex((turn, at) => turn !== b.since[at]);
    if (differs >= 0) return a.since[differs] < (b.since[differs] ?? -1);
    return (a.since.length - b.since.length || a.launch.kernel.position - b.launch.kernel.position) < 0;
  };
  const ready = launches
    .filter(({ kernel }) => kernel.producers.size === 0)
    .map((launch) => ({ launch, since: [] as number[] }));
  while (ready.length > 0) {
    const next = ready.reduce((best, each) => (isEarlier(each, best) ? each : best));
    ready.splice(ready.indexOf(next), 1);
    turns.set(next.launch, turns.size);
    for (const consumer of next.launch.kernel.consumers) {
      const launch = byKernel.get(consumer);
      const since = launch ? producers(launch).map((producer) => turns.get(producer) ?? -1) : [-1];
      if (launch && !since.includes(-1)) ready.push({ launch, since: since.sort((a, b) => a - b) });
    }
  }
  return [...turns.keys()];
}

export function reorder(launches: readonly Launch[], frees: Frees): readonly Launch[] {
  const orders = [launches, leastPeakFirst(launches, frees), longestWaitingFirst(launches), smallestFirst(launches)];
  const peaks = orders.map((order) => highest(levelsOf(order, frees)));
  return orders[peaks.indexOf(Math.min(...peaks))];
}
