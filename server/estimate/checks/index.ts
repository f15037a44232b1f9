// The inspectors that check an edit by watching its run.
import type { CheckFacts } from "../../shared/checks";
import type { Inspector } from "../trial";
import { watchConsumers } from "./consumers";
import { inspectGraphs } from "./graphs";
import { inspectBatchDependence, inspectStepInputs } from "./probes";
import { inspectRecomputation } from "./recomputation";
import { watchScaling } from "./scaling";
import { inspectUpdate } from "./update";
import { watchWeightCache } from "./weight-cache";

export const CHECKS: { [Name in keyof CheckFacts]: Inspector<CheckFacts[Name]> } = {
  precision(host) {
    const [consumers, scaling, isCacheReused] = [watchConsumers(host), watchScaling(), watchWeightCache()];
    return () => ({ consumers, scaling, reusesWeightCache: isCacheReused() });
  },
  graphs: inspectGraphs,
  recomputation: inspectRecomputation,
  stepInputs: inspectStepInputs,
  batchDependence: inspectBatchDependence,
  update: inspectUpdate,
};
