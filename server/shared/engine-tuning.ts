// V8's settings for a process that ends within seconds, and for one that lasts all day. They change no result.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** How many times hotter than by default code must be before a short run pays for optimising it. */
const PATIENCE = 3;
/** The parser's lexer is one huge function, worth optimising only for far more text than a script and its imports. */
const WASM_BUDGET = 1_000_000_000;

/** V8 complains on stderr about a flag that it lacks, and this one was renamed between Node 20 and Node 22. */
function optimisingThreshold(): string[] {
  const major = Number.parseInt(process.versions.v8);
  if (major === 11 && process.versions.node.startsWith("20.") && !process.versions.electron)
    return [`--interrupt-budget=${PATIENCE * 66 * 1024}`];
  return major === 12 || major === 13 ? [`--invocation-count-for-turbofan=${PATIENCE * 3000}`] : [];
}

/** The interpreter calls the same helpers from everywhere. Inlining less cuts compiling, and costs little speed. */
const LESS_INLINING = ["--max-inlined-bytecode-size-cumulative=200", "--max-inlined-bytecode-size=100"];

/** By default, half the processor time of one estimate goes into optimising code that is never run again. */
export function tuneForShortRun(): void {
  // Most of what an estimate makes lives until its end, so a small young generation only copies it about.
  const flags = [...optimisingThreshold(), ...LESS_INLINING, "--semi-space-growth-factor=16"];
  for (const flag of [...flags, `--wasm-tiering-budget=${WASM_BUDGET}`]) setFlagsFromString(flag);
}

export function tuneForServer(): void {
  // V8 lets a heap grow fourfold between collections, which suits a short run and not one that lasts all day.
  setFlagsFromString("--heap-growing-percent=20");
  for (const flag of LESS_INLINING) setFlagsFromString(flag);
  // The workers' young generations are small, so waiting for helper threads takes longer than the work they share.
  setFlagsFromString("--no-parallel-scavenge");
  // One array of a run that is made in the old generation keeps all of that run alive until a full collection.
  setFlagsFromString("--no-allocation-site-pretenuring");
}

let collect: ((options: { type: "minor" }) => void) | undefined;

/** For a thread that makes run after run. See `emptyYoungGeneration`. */
export function collectBetweenRuns(): void {
  setFlagsFromString("--expose-gc");
  collect = runInNewContext("globalThis.gc") as typeof collect;
}

/** Between two runs nearly all young objects are dead, so this is quick, and it spares a small run any collection. */
export function emptyYoungGeneration(): void {
  collect?.({ type: "minor" });
}
