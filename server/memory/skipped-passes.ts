// Replays the passes of a loop that were skipped while its tensors grew, as a cache does in generation.
//
// Each such pass asks for a little more than the blocks that it frees, so it leaves segments behind. They never add to
// allocated memory, whose peak is at the end, but they can be most of what is reserved.
import type { Allocator, Block } from "./allocator";
import type { Allocation, Skip } from "./log";
import { positionsBetween, type Schedule, Step } from "./schedule";

/** Past this many requests, passes are sampled evenly. Neighbouring ones mostly fit the same segments anyway. */
const MAX_REQUESTS = 200_000;
/** Smaller blocks share segments of 2 MiB, and leave next to nothing behind. */
const MIN_BYTES = 2 ** 20;

interface Request {
  /** As made in the first pass after the skip. */
  allocation: Allocation;
  growthBytes: number;
}

/** A free is of this pass's block for the request, or else of that of the pass before. */
type Action = { request: Request; kind: "allocate" | "free" | "freeEarlier" };

export interface SkippedPasses {
  count: number;
  actions: Action[];
  /** The steps that stand in for the passes: they drop the tensors from before, and make the grown ones. */
  from: number;
  to: number;
}

/** Undefined unless the two passes after the skip are alike, and something grew between them. */
export function skippedPassesOf(
  { allocations, steps, subjects }: Schedule,
  { count, ticks }: Skip,
): SkippedPasses | undefined {
  const [from, to, second, end] = ticks.map((tick) => {
    const at = steps.findIndex(
      (step, position) => step === Step.Allocate && allocations[subjects[position]].allocatedAt > tick,
    );
    return at < 0 ? steps.length : at;
  });
  const madeBetween = (start: number, stop: number): number[] =>
    positionsBetween(start, stop).flatMap((position) => (steps[position] === Step.Allocate ? subjects[position] : []));
  const [earlier, later] = [madeBetween(to, second), madeBetween(second, end)];
  if (earlier.length !== later.length) return undefined;
  const requests = new Map<number, Request>();
  earlier.forEach((index, at) => {
    const allocation = allocations[index];
    // What outlives the next pass piles up, and the steps that stand in for the passes make all of it.
    if (allocation.bytes <= MIN_BYTES || allocation.freedAt > ticks[3]) return;
    const request = { allocation, growthBytes: allocations[later[at]].bytes - allocation.bytes };
    requests.set(index, request).set(later[at], request);
  });
  const actions = positionsBetween(second, end).flatMap((position): Action[] => {
    const [step, index] = [steps[position], subjects[position]];
    if (step === Step.Mark) return [];
    const request = requests.get(index);
    const isEarlier = request?.allocation === allocations[index];
    const isCarried = request && request.allocation.freedAt > ticks[2];
    if (!request || (step === Step.Free && isCarried !== isEarlier)) return [];
    const kind = step === Step.Free ? "free" : "allocate";
    return [{ request, kind: isEarlier ? "freeEarlier" : kind }];
  });
  return actions.some(({ request }) => request.growthBytes > 0) ? { count, actions, from, to } : undefined;
}

export interface Aftermath {
  /** The last pass's blocks that the next one frees, with the sizes that were asked for. */
  carried: { block: Block; bytes: number }[];
  peakReservedBytes: number;
  refused: { allocation: Allocation; bytes: number } | undefined;
}

export function replayPasses({ count, actions }: SkippedPasses, allocator: Allocator): Aftermath {
  const stride = Math.ceil((count * actions.length) / MAX_REQUESTS);
  let held = new Map<Request, Aftermath["carried"][number]>();
  let peakReservedBytes = 0;
  for (let passesLeft = count - ((count - 1) % stride); passesLeft > 0; passesLeft -= stride) {
    const before = held;
    held = new Map();
    for (const { request, kind } of actions) {
      const { allocation, growthBytes } = request;
      if (kind === "allocate") {
        const bytes = Math.max(1, allocation.bytes - passesLeft * growthBytes);
        const block = allocator.allocate(bytes, allocation.cache);
        if (block) held.set(request, { block, bytes });
        else if (allocation.role !== "scratch")
          return { carried: [], peakReservedBytes, refused: { allocation, bytes } };
        peakReservedBytes = Math.max(peakReservedBytes, allocator.reservedBytes);
        continue;
      }
      const owner = kind === "free" ? held : before;
      const block = owner.get(request)?.block;
      if (block) allocator.free(block);
      owner.delete(request);
    }
    for (const { block } of before.values()) allocator.free(block);
  }
  return { carried: [...held.values()], peakReservedBytes, refused: undefined };
}
