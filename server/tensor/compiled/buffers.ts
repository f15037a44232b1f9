// When each buffer of one pass is allocated and freed.
//
// Inductor often gives a dead buffer to a later result. Here the first is freed just as the second is allocated, which
// takes the same memory, and leaves each its own line and role.
import { fuse } from "./fusion";
import { filledFor, type LibraryCall, type Op } from "./graph";
import { lower } from "./lowering";
import { highest, lastUses, type Launch, launchesOf, levelsOf, reorder } from "./ordering";

export interface Step {
  op: Op;
  library: LibraryCall | undefined;
  /** Buffers whose memory the step's results take over. */
  replaces: Op[];
  allocates: Op[];
  /** The bytes of each of those. */
  sizes: number[];
  frees: Op[];
  /** For a kernel that is timed on its first run: the sizes of the buffers that are copied meanwhile. */
  tuningCopies: number[] | undefined;
}

/** The input that a result can be written over: one of its own size that is read in order, here for the last time. */
function overwritable(launch: Launch, result: Op, dying: readonly Op[]): Op | undefined {
  const { tasks } = launch.kernel;
  if (result.kind !== "pointwise") return dying.find((buffer) => buffer === filledFor(result));
  const sources = new Set([result]);
  for (const source of sources) {
    const task = tasks.find(({ op }) => op === source);
    if (task?.op.kind === "pointwise") for (const buffer of task.reads.keys()) sources.add(buffer);
  }
  return dying.find(
    (buffer) =>
      sources.has(buffer) &&
      launch.reads.includes(buffer) &&
      buffer.bytes === result.bytes &&
      buffer.dtype === result.dtype &&
      tasks.every(({ op, reads }) => op.traits.writesPart || reads.get(buffer)?.isAligned !== false),
  );
}

/** A buffer that only its own kernel needs may hand its memory to a result, which then counts as written over. */
function isWrittenOverInner({ kernel }: Launch, result: Op, inner: readonly Op[]): boolean {
  const reads = kernel.tasks.find(({ op }) => op === result)?.reads;
  return inner.some((buffer) => reads?.has(buffer) && buffer.bytes === result.bytes && buffer.dtype === result.dtype);
}

/** A reduction along rows has only one setting to try, and like layers share their kernels. */
function isTuned({ kernel, reads, writes }: Launch, tuned: Set<string>): boolean {
  if (!kernel.isFusible || (kernel.rows !== undefined && !kernel.isOuter)) return false;
  const code = [...reads, ...writes].map(({ bytes }) => bytes).join();
  return !tuned.has(code) && !!tuned.add(code);
}

/** A dead buffer waits for a later result of its type and size, unless waiting would raise the pass's peak. */
function reuseBuffers(steps: readonly Step[], levels: number[]): void {
  const peak = highest(levels);
  const keyOf = ({ dtype, bytes }: Op): string => `${dtype.name} ${bytes}`;
  const own = new Set(steps.flatMap((step) => step.allocates));
  const spare = new Map<string, { buffer: Op; at: number }[]>();
  steps.forEach((step, at) => {
    // Library calls other than matrix products allocate their results themselves.
    const takesBuffers = !step.library || step.library.usesBlas;
    for (const result of takesBuffers ? step.allocates : []) {
      if (step.replaces.some((buffer) => keyOf(buffer) === keyOf(result))) continue;
      const stack = spare.get(keyOf(result));
      const latest = stack?.at(-1);
      if (!latest || highest(levels.slice(latest.at + 1, at).map((level) => level + result.bytes)) > peak) continue;
      stack?.pop();
      for (let between = latest.at + 1; between < at; between++) levels[between] += result.bytes;
      steps[latest.at].frees = steps[latest.at].frees.filter((buffer) => buffer !== latest.buffer);
      step.replaces.push(latest.buffer);
    }
    for (const buffer of step.frees) {
      if (!own.has(buffer)) continue;
      if (!spare.has(keyOf(buffer))) spare.set(keyOf(buffer), []);
      spare.get(keyOf(buffer))?.push({ buffer, at });
    }
  });
}

/** `shared` are buffers that others may hold, so the pass only lets go of them and never writes over them. */
export function planBuffers(ops: readonly Op[], results: readonly Op[], shared: ReadonlySet<Op>): Step[] {
  const outputs = new Set(results.map((op) => op.root));
  const frees = (buffer: Op): boolean => !outputs.has(buffer) && buffer.kind !== "input" && buffer.kind !== "tangent";
  const launches = reorder(launchesOf(fuse(lower(ops, outputs)), outputs), frees);
  const tuned = new Set<string>();
  const steps = lastUses(launches).map((last, at): Step => {
    const launch = launches[at];
    const { op } = launch.kernel.tasks[0];
    const allocates = launch.writes.filter((buffer) => buffer.bytes > 0 && !buffer.traits.overwrites);
    const dying = last.filter((buffer) => !outputs.has(buffer) && buffer.bytes > 0);
    const replaces: Op[] = [];
    const overwritten: Op[] = [];
    // A result that is needed only inside the kernel still writes over an input, if it can.
    const inner = launch.kernel.tasks.flatMap(({ writes }) =>
      writes.filter((buffer) => !launch.writes.includes(buffer)),
    );
    let spare = dying.filter((buffer) => frees(buffer) && !shared.has(buffer) && !buffer.traits.overwrites);
    for (const result of [...allocates, ...inner]) {
      const taken = overwritable(launch, result, spare);
      if (!taken && allocates.includes(result) && isWrittenOverInner(launch, result, inner)) overwritten.push(result);
      if (!taken) continue;
      overwritten.push(taken);
      spare = spare.filter((buffer) => buffer !== taken);
      if (allocates.includes(result)) replaces.push(taken);
    }
    const tuningCopies = isTuned(launch, tuned) ? overwritten.map(({ bytes }) => bytes) : undefined;
    const released = dying.filter((buffer) => !replaces.includes(buffer));
    const sizes = allocates.map(({ bytes }) => bytes);
    return { op, library: op.traits.library, replaces, allocates, sizes, frees: released, tuningCopies };
  });
  reuseBuffers(steps, levelsOf(launches, frees));
  return steps;
}
