import { expect, test } from "vitest";
import { fit } from "../../server/analysis/fit";
import { estimate } from "../../server/estimate";
import { applyEdits } from "../../server/fixes/edits";
import { largestBatch } from "../../server/plan/largest-batch";
import { diskFiles, withOverlay } from "../../server/workspace/files";
import { FIXTURES, requestIn, requestOf, stack } from "../fixes/scripts";

test.each(["torch", "paddle"])("in %s, each plan fits once applied, least intrusive first", (framework) => {
  const request = requestOf(stack(framework), "2.5GiB");
  const { fits, plans, maxBatchSize } = fit(request, diskFiles);
  expect(fits).toBe(false);
  expect(plans.map(({ fixes }) => fixes.join())).toEqual(["amp", "checkpoint", "accumulate", "batch-size"]);
  for (const { files, peakAllocatedBytes, costs } of plans) {
    const texts = new Map(files.map(({ file, edits }) => [file, applyEdits(diskFiles.readText(file), edits)]));
    expect(estimate(request, withOverlay(diskFiles, texts))).toMatchObject({ fits: true, peakAllocatedBytes });
    expect(costs).not.toEqual([]);
  }
  const fitsAt = (batch: number) => estimate(requestOf(stack(framework, { batch }), "2.5GiB"), diskFiles).fits;
  expect([fitsAt(maxBatchSize!), fitsAt(Math.ceil(maxBatchSize! * 1.1))]).toEqual([true, false]);
});

test.each([
  ["mlp.py", [], "the default of --batch-size at mlp.py:8"],
  ["mlp.py", ["--batch-size=4096"], "--batch-size in the script's arguments"],
  ["lstm_language_model.py", [], "BATCH = 128 at lstm_language_model.py:4"],
  ["segmentation/train.py", [], "batch_size at config.yaml:7"],
  ["adversarial_pair.py", [], "size = 128 at adversarial_pair.py:29"],
  ["convnet_with_validation.py", [], "batch_size = 256 at convnet_with_validation.py:50"],
])("the batch size of %s %j is traced to its source", (script, args, description) => {
  const result = fit(requestIn(FIXTURES, script, "8GiB", args), diskFiles);
  expect(result.batchSources).toMatchObject([{ description }]);
  expect(result.maxBatchSize).toBeGreaterThan(result.batchSize!);
  expect(result.plans).toEqual([]);
});

test("a batch size that depends on the machine is traced to the arm that is taken", () => {
  const text = stack("torch").replace("BATCH = 16384", "BATCH = 16384 if torch.cuda.is_available() else 4");
  expect(fit(requestOf(text, "8GiB"), diskFiles).batchSources).toMatchObject([
    { description: "BATCH = 16384 at train.py:4" },
  ]);
});

test.each([
  ["divides a total", "assert 2**20 % BATCH == 0", (size) => 2 ** 20 % size],
  ["is a multiple of 8", 'if BATCH % 8: raise ValueError("uneven")', (size) => size % 8],
])("a script that asks for a batch size that %s is offered one", (_, check, remainderOf) => {
  const text = stack("torch");
  const unchecked = fit(requestOf(text, "2.4GiB"), diskFiles).maxBatchSize!;
  const checked = text.replace("BATCH = 16384", `BATCH = 16384\n${check}`);
  const { maxBatchSize, plans, advice } = fit(requestOf(checked, "2.4GiB"), diskFiles);
  expect([remainderOf(unchecked) > 0, remainderOf(maxBatchSize)]).toEqual([true, 0]);
  expect(maxBatchSize).toBeGreaterThan(unchecked / 2);
  expect(plans.at(-1)?.title).toMatch(new RegExp(`from 16384 to ${maxBatchSize}$`));
  expect(advice[0]).toMatch(new RegExp(`^A batch size of ${unchecked} would fit, but train.py:5 would raise `));
});

test("an ambiguous batch size is left for the user to choose", () => {
  const request = requestOf(
    stack("torch").replace("BATCH = 16384", "scene_batch = 64\nray_batch = 256\nBATCH = scene_batch * ray_batch"),
    "8GiB",
  );
  const { maxBatchSize, batchSources } = fit(request, diskFiles);
  expect([maxBatchSize, batchSources.map(({ id }) => id)]).toEqual([null, ["train.py:4", "train.py:5"]]);
  expect(fit(request, diskFiles, { batchSource: "train.py:4" }).maxBatchSize).toBeGreaterThan(64);
  expect(() => fit(request, diskFiles, { batchSource: "train.py:1" })).toThrow("try train.py:4 or train.py:5");
});

test("a forgotten no_grad is mended before anything that has a cost", () => {
  const validation =
    "model.eval()\nfor step in range(10):\n    print(model(torch.randn(32768, 512).cuda()).mean().item())\n";
  const { plans } = fit(requestOf(stack("torch", { batch: 1024 }) + validation, "3GiB"), diskFiles);
  expect(plans).toMatchObject([{ fixes: expect.arrayContaining(["missing-no-grad"]), changesNumerics: false }]);
});

test("when weights and optimizer state are too large, no batch size fits", () => {
  const { maxBatchSize, plans, advice } = fit(requestIn(FIXTURES, "rotary_decoder.py", "4GiB"), diskFiles);
  expect([maxBatchSize, plans]).toEqual([0, []]);
  expect(advice.join("\n")).toMatch(/^No batch size fits: weights 1.3 GiB.*8-bit Adam.*LoRA.*at least 2 such GPUs/s);
});

test("a small dataset caps the batch size", () => {
  const { maxBatchSize, advice } = fit(requestIn(FIXTURES, "convnet_with_validation.py", "h100"), diskFiles);
  expect(maxBatchSize).toBe(1024);
  expect(advice[0]).toContain("takes no more memory");
});

test("a script that never reaches the GPU gets the reason and no figure", () => {
  const result = fit(requestOf(stack("torch").replaceAll(".cuda()", "")), diskFiles);
  expect(result).toMatchObject({ fits: null, maxBatchSize: null, plans: [] });
  expect(result.advice[0]).toMatch(/^There is no estimate to plan with: .*GPU/);
});

test.each([1, 7, 64, 5000, 90_000])("the search from a batch of %i needs few estimates", (start) => {
  let count = 0;
  const { size } = largestBatch(start, (batch) => {
    count++;
    const peakAllocatedBytes = 2e9 + batch * 1e6;
    // Fragmentation makes it fail at 95% of the budget, which is a batch of 5600.
    return {
      peakAllocatedBytes,
      activationBytes: batch * 1e6,
      budgetBytes: 8e9,
      fits: peakAllocatedBytes <= 7.6e9,
      peak: null,
      errors: [],
      possibleErrors: [],
    } as never;
  })!;
  expect(size).toBeGreaterThan(5600 * 0.96);
  expect(size).toBeLessThan(5600 * 0.98);
  expect(count).toBeLessThanOrEqual(13);
});
