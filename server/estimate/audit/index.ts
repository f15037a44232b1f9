// Reruns a script to learn why its memory is where it is. Plain estimates record none of this.
import { currentTick, ticksIntoRun } from "../../memory/lifetimes";
import { Allocation } from "../../memory/log";
import type { Audit } from "../../shared/audit";
import type { Estimate, EstimateRequest } from "../../shared/estimate";
import { session } from "../../tensor";
import type { Files } from "../../workspace/files";
import { inspect } from "..";
import type { Inspector } from "../trial";
import { watchBroadcasts } from "./broadcasts";
import { watchChains } from "./chains";
import { findHolders, type Holders } from "./holders";
import { heldTensors, idleMemory, type Peak } from "./peak";
import { watchPiles } from "./piles";
import { watchResults } from "./results";
import { watchTraining } from "./training";
import { Uses } from "./uses";

/** `known` is the estimate that `request` gives. */
export function audit(request: EstimateRequest, files: Files, known: Estimate, isCancelled?: () => boolean): Audit {
  const first = inspect(request, files, known, auditorAt(known.peakTick), isCancelled);
  // A guess that leaves the peak as it is may still move it in time.
  if (first.peakTick === known.peakTick) return first.audit;
  return inspect(request, files, known, auditorAt(first.peakTick), isCancelled).audit;
}

function auditorAt(peakTick: number): Inspector<{ audit: Audit; peakTick: number }> {
  return (host) => {
    const { log } = host;
    const uses = new Uses(host);
    const [results, training] = [watchResults(uses), watchTraining(host, uses)];
    const [broadcasts, chains, piles] = [watchBroadcasts(), watchChains(), watchPiles(log, uses)];
    let holders: Holders | undefined;
    let [tick, peaksInEvaluation] = [Infinity, false];
    const refuse = log.onAllocate;
    const stopAtPeak: typeof refuse = (bytes) => {
      refuse?.(bytes);
      if (holders || ticksIntoRun(currentTick()) + 1 < peakTick) return;
      tick = currentTick() + 1;
      holders = findHolders(host.roots());
      peaksInEvaluation = !session.gradEnabled && session.backwardDepth === 0 && log.scope !== undefined;
    };
    log.onAllocate = stopAtPeak;
    return (estimate) => {
      const live = log.events.filter(
        (event): event is Allocation =>
          event instanceof Allocation && event.allocatedAt <= tick && event.freedAt >= tick,
      );
      const peak: Peak = { tick, live, holders: holders ?? findHolders([]) };
      return {
        peakTick: estimate.peakTick,
        audit: {
          held: heldTensors(peak, uses),
          idle: idleMemory(peak, uses),
          results: results(),
          ...training(),
          broadcasts: broadcasts(),
          piles: piles(peak),
          chains: chains(),
          peaksInEvaluation,
        },
      };
    };
  };
}
