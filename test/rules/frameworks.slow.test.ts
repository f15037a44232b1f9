// The facts that the rules and their labelled files rest on, checked against the real frameworks.
import { join } from "node:path";
import { expect, test } from "vitest";
import { validateAllocatorConfig } from "../../server/rules/allocator/validate";
import { temporaryProject } from "../support/project";
import { runPython } from "../support/python";

const options = { env: { OMP_NUM_THREADS: "1" }, stdio: "pipe" as const, timeout: 150_000 };
const lastLineOf = (output: string): unknown => JSON.parse(output.trim().split("\n").at(-1) ?? "");

test("the Paddle files behave as they are labelled", { timeout: 160_000 }, () => {
  const output = runPython([join(import.meta.dirname, "paddle_cases.py"), temporaryProject({})], options);
  expect(lastLineOf(output)).toEqual({
    flagBeforeImport: 0.5,
    // The late file asks for 0.3.
    flagAfterImport: 0.5,
    predictHasGraph: [true],
    folderHasGraph: [true],
    validationHasGraph: [true],
    decoratedHasGraph: [false, false, false],
    rowsCollected: [6],
    flushesInThreeBatches: 3,
    totalHasGraph: true,
    rawInputTrunkTrains: false,
    embeddedInputBlockTrains: true,
    scalerWithoutUpdate: "step() has already been called since the last update().",
    scalerMinimize: "ran",
    highLevelPredictions: 3,
  });
});

// A CPU build parses the keys that every device shares, and lets the others pass.
const SETTINGS =
  `max_split_size_mb:20 max_split_size_mb:19 max_split_size_mb:128MB max_split_size_mb:-1 max_split_size_mb:big
  max_split_size_mb=512 max_split_size_mb: expandable_segments expandable_segments:True expandable_segments:true
  expandable_segments:1 expandable_segments:True, expandable_segments:True;max_split_size_mb:64 large_segment_size_mb:10
  garbage_collection_threshold:0.8 garbage_collection_threshold:1 garbage_collection_threshold:0 roundup_power2_divisions:4
  roundup_power2_divisions:3 roundup_power2_divisions:[256:1,512:2,>:4] roundup_power2_divisions:[256:3]
  max_non_split_rounding_mb:5 pinned_use_background_threads:False`.split(/\s+/);

test("an allocator setting is an error exactly when PyTorch rejects it", { timeout: 160_000 }, () => {
  const program = `
import json, sys, torch
rejected = []
for setting in sys.argv[1:]:
    try:
        torch._C._accelerator_setAllocatorSettings(setting)
    except Exception:
        rejected.append(setting)
print(json.dumps(rejected))`;
  const errors = SETTINGS.filter((text) => validateAllocatorConfig(text).some((it) => it.severity === "error"));
  expect(errors).toEqual(lastLineOf(runPython(["-c", program, ...SETTINGS], options)));
});
