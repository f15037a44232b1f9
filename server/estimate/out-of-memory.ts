// Follows a script that catches running out of memory, as when it searches for its largest batch.
import { context } from "../bindings/framework";
import {
  assume,
  call,
  exceptions,
  expect,
  expectsOutOfMemory,
  getAttr,
  importModule,
  Native,
  PyError,
  PyObject,
  run,
} from "../python";
import { formatBytes } from "../shared/format";
import type { RunHost } from "./host";

/** Override it with false, and no allocation is refused. */
export const REFUSES_ALLOCATIONS = "refuses-allocations";

/** Pass it to `run.state`. */
export const refusals = (): { count: number } => ({ count: 0 });

/** Only a handler that is waiting makes the limit matter while the script runs, so only then is memory counted. */
export function refuseWhereExpected(host: RunHost, budgetBytes: number): void {
  let atMostBytes = 0;
  const refuse = (bytes: number): void => {
    atMostBytes += bytes;
    if (atMostBytes <= budgetBytes || !expectsOutOfMemory()) return;
    const liveBytes = host.log.liveAllocations(host.roots()).reduce((sum, allocation) => sum + allocation.bytes, 0);
    atMostBytes = liveBytes + bytes;
    if (atMostBytes <= budgetBytes) return;
    run.state(refusals).count++;
    if (run.options.overrides?.[REFUSES_ALLOCATIONS] === false) return void (host.log.onAllocate = undefined);
    atMostBytes = liveBytes;
    assume("Memory runs out here, and the script catches that. The figures follow what it does next.");
    const cls =
      context.framework?.name === "torch" ? getAttr(importModule("torch"), "OutOfMemoryError") : exceptions.MemoryError;
    const error = expect(call(cls, [`CUDA out of memory. Tried to allocate ${formatBytes(bytes)}.`]), PyObject);
    // Its traceback keeps the variables of the failed calls for as long as it is being handled.
    const frames: unknown[] = [];
    for (let frame = run.frame; frame; frame = frame.caller) frames.push(frame);
    (error.attrs ??= new Map()).set("_frames", new Native("frames", () => null, frames));
    throw new PyError(error);
  };
  host.log.onAllocate = refuse;
}
