import { expect, test } from "vitest";
import { allocatorCompletions, allocatorHover } from "../../server/rules/allocator/assist";
import { validateAllocatorConfig } from "../../server/rules/allocator/validate";
import { findingsIn } from "./harness";

test.each([
  ["max_split_size_mb=512;expandable_segments=True", "max_split_size_mb:512,expandable_segments:True"],
  ["expandable_segments:true", "expandable_segments:True"],
  ["backend:native, expandable_segment:True", "backend:native, expandable_segments:True"],
  ["max_split_size_mb:128MB", "max_split_size_mb:128"],
])("%s is repaired in place", (value, repaired) => {
  const line = (text: string) => `import os\nos.environ["PYTORCH_CUDA_ALLOC_CONF"] = "${text}"\n`;
  const [{ detail }] = findingsIn(line(value));
  const repair = detail.variant === "allocator-value" ? detail.repair : undefined;
  expect(repair && line(value).slice(0, repair.start) + repair.text + line(value).slice(repair.end)).toBe(
    line(repaired),
  );
  expect(validateAllocatorConfig(repaired)).toEqual([]);
});

const labelsAt = (text: string) => allocatorCompletions(text.replace("|", ""), text.indexOf("|")).map((it) => it.label);

test.each([
  ['os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "exp|"', "expandable_segments"],
  ["export PYTORCH_ALLOC_CONF=backend:native,|", "max_split_size_mb"],
  ['"PYTORCH_CUDA_ALLOC_CONF": "backend:|"', "cudaMallocAsync"],
  ["ENV PYTORCH_CUDA_ALLOC_CONF expandable_segments:|", "True"],
  ["export FLAGS_al|", "FLAGS_allocator_strategy"],
  ['paddle.set_flags({"FLAGS_allocator_strategy": "|"})', "naive_best_fit"],
])("completion at %s offers %s", (text, label) => {
  expect(labelsAt(text)).toContain(label);
});

test("nothing is offered or explained outside a setting", () => {
  expect(labelsAt('os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "backend:native"  # |')).toEqual([]);
  expect(allocatorHover("backend = 'nccl'", 2)).toBeUndefined();
});

test("a hover explains the key under the cursor", () => {
  const text = "PYTORCH_CUDA_ALLOC_CONF=garbage_collection_threshold:0.8";
  expect(allocatorHover(text, 30)).toEqual({
    start: 24,
    end: 52,
    markdown: expect.stringContaining("does nothing unless"),
  });
});
