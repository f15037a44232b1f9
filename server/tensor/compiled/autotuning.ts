// The first time that a fused kernel runs, Inductor times its launch settings. That takes memory for a moment.
import type { Device } from "../device";
import { session } from "../session";
import { keep, scratch } from "../tensor";

const MIB = 2 ** 20;

/** The L2 cache of a large card of each generation, by the lowest compute capability that it stands for. */
const L2_MIB: [number, number][] = [
  [12, 96],
  [10, 126],
  [9, 60],
  [8.9, 72],
  [8.6, 6],
  [8, 40],
  [0, 6],
];

/** The fewest settings that a kernel is timed with. */
const SETTINGS = 2;

/**
 * It copies the buffers that the kernel writes over, and flushes the L2 cache with a buffer of that size. Only a
 * training run's forward pass makes every copy on the GPU. Other passes make those that fit under the peak so far,
 * which is `spareBytes` away, and which each setting's own trial raises for the next.
 */
export function autotune(overwrittenBytes: readonly number[], spareBytes: number, device: Device): void {
  const [, mebibytes] = L2_MIB.find(([capability]) => session.gpu.capability >= capability) ?? [0, 0];
  const flushBytes = mebibytes * MIB;
  let taken: number[] = [];
  for (let setting = 0, spare = spareBytes; setting < SETTINGS; setting++) {
    let copied = 0;
    taken = overwrittenBytes.filter((bytes) => copied + bytes <= spare && (copied += bytes) > 0);
    spare = Math.max(spare, copied + flushBytes);
  }
  keep(...[flushBytes, ...taken].map((bytes) => scratch(bytes, device)));
}
