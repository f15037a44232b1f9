import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chartWhatIfs, editForWhatIf, fit } from "../../server/analysis/fit";
import { modelTable } from "../../server/analysis/model";
import { writeEdits } from "../../server/analysis/write";
import { estimate } from "../../server/estimate";
import { diskFiles } from "../../server/workspace/files";
import { isFound, launchesIn } from "../../server/workspace/launchers";
import { launchSourceFor, requestForLaunch } from "../../server/workspace/launchers/requests";
import { loadSettings } from "../../server/workspace/settings";
import { temporaryProject } from "../support/project";
import { python } from "../support/python";
import { CONFIG, TUNING } from "./project";

function launchedIn(folder, gpu = "8GiB") {
  const settings = loadSettings(diskFiles, folder, { gpu, python });
  const source = launchSourceFor(settings, join(folder, "run.sh"), folder);
  const [launch] = launchesIn(diskFiles, readFileSync(join(folder, "run.sh"), "utf8"), source).filter(isFound);
  return requestForLaunch(settings, launch, source, 0);
}

test("each recipe, once written, gives the peak that was promised", () => {
  const folder = temporaryProject(TUNING);
  const { plans, recipes, advice, minGpuCount } = fit(launchedIn(folder, "11GiB"), diskFiles);
  expect(plans).toEqual([]);
  expect(advice).toHaveLength(1);
  expect(recipes.map(({ fixes, changesTraining }) => [fixes[0], changesTraining])).toEqual([
    ["lora", true],
    ["lora", true],
    ["shard", false],
  ]);
  expect(recipes[1].fixes).toContain("4bit-weights");
  expect(recipes[0].maxSequenceLength).toBeGreaterThanOrEqual(2048);
  for (const { files, args, peakAllocatedBytes, gpuCount } of recipes) {
    const copy = temporaryProject(TUNING);
    writeEdits(
      diskFiles,
      files.map((edit) => ({ ...edit, file: edit.file.replace(folder, copy) })),
    );
    const request = launchedIn(copy, "11GiB");
    const valueOf = (flag) => Number(request.args[request.args.indexOf(flag) + 1]);
    expect(args).toBeNull();
    expect(estimate(request, diskFiles)).toMatchObject({ fits: true, peakAllocatedBytes, gpuCount: gpuCount ?? 1 });
    if (!gpuCount)
      expect(valueOf("--per_device_train_batch_size") * (valueOf("--gradient_accumulation_steps") || 1)).toBe(8);
  }
  expect(recipes[2].gpuCount).toBe(minGpuCount);
  const first = fit(launchedIn(folder, "11GiB"), diskFiles, { isFirstOnly: true });
  expect(first.recipes).toEqual([{ ...recipes[0], maxSequenceLength: null }]);
});

test("the what-if chart's cells agree with estimates of their edits", () => {
  const folder = temporaryProject(TUNING);
  const choice = { gpu: "rtx4090", levers: ["lora", "16bit-weights"] };
  const chart = chartWhatIfs(launchedIn(folder), diskFiles, choice, {});
  expect(chart).toMatchObject({ sizeName: "Sequence length", current: { batchSize: 8, size: 2048 } });
  expect(chart.notes[0]).toMatch(/16 bits" is off/);
  // The script loads 16-bit weights and passes --bf16 already.
  expect(chart.levers.map(({ name, isOn }) => [name, isOn])).toEqual([
    ["lora", true],
    ["4bit-weights", false],
    ["8bit-optimizer", false],
    ["checkpoint", false],
    ["fused-loss", false],
  ]);
  const verdicts = chart.cells.map((row) => row.map(({ fits }) => fits));
  expect([verdicts[0][0], verdicts.at(-1)?.at(-1)]).toEqual([true, false]);
  const cell = chart.cells.flat().find(({ fits, peakAllocatedBytes }) => fits && peakAllocatedBytes)!;
  writeEdits(diskFiles, editForWhatIf(launchedIn(folder), diskFiles, { ...choice, ...cell }, {}).files);
  expect(estimate(launchedIn(folder, "rtx4090"), diskFiles).peakAllocatedBytes).toBe(cell.peakAllocatedBytes);
});

test("a model's table has each way to use it", () => {
  const base = launchedIn(temporaryProject(TUNING));
  const { uses, budgetBytes } = modelTable("model", base, diskFiles);
  expect(uses.map(({ name, fits, longestSequence }) => [name, fits, longestSequence])).toEqual([
    ["full", false, 0],
    ["lora", true, expect.any(Number)],
    ["qlora", true, 4096],
    ["inference", true, 4096],
  ]);
  const bytesPerToken = CONFIG.num_hidden_layers * 2 * CONFIG.num_key_value_heads * 128 * 2;
  const room = budgetBytes - uses[3].peakAllocatedBytes!;
  // One layer's cache is held twice as it grows, and there are two layers.
  expect(uses[3].cacheTokens! * bytesPerToken).toBeGreaterThan(room / 2);
  expect(uses[3].cacheTokens! * bytesPerToken).toBeLessThan(room * 1.2);
  expect(() => modelTable("nobody/nothing", base, diskFiles)).toThrow(/neither a folder/);
});
