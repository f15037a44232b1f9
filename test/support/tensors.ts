import { FRAMEWORK_NATIVES } from "../../server/frameworks";
import { startContext } from "../../server/frameworks/framework";
import { findGpu } from "../../server/memory/gpus";
import { Allocation, AllocationLog } from "../../server/memory/log";
import { assume, run } from "../../server/python";
import { startSession } from "../../server/tensor";
import { interpret } from "./interpret";

/** Interprets straight-line tensor code on an H100, and returns its closed log beside what it printed and noted. */
export function interpretTensors(text, natives = {}, measureHost = false) {
  const log = new AllocationLog(() => run.place);
  const context = startContext({ gpu: findGpu("h100"), gpuCount: 1, device: "gpu", log });
  const session = startSession({ log, assume, measureHost });
  const result = interpret(text, {}, { natives: { ...FRAMEWORK_NATIVES, ...natives } });
  log.close([session, ...context.roots]);
  return { ...result, log };
}

/** Every allocation (+) and free (-) in order, with the tick at which it happens. */
export function timeline(log) {
  return log.events
    .filter((event) => event instanceof Allocation)
    .flatMap((allocation) => [
      { at: allocation.allocatedAt, bytes: allocation.bytes, allocation },
      { at: allocation.freedAt + 0.5, bytes: -allocation.bytes, allocation },
    ])
    .filter((change) => change.at < Infinity)
    .sort((a, b) => a.at - b.at);
}
