// The first recipe for an 8B model on a 24 GB card, against a GPU under that cap (bench/gpu/prepare-recipe.mjs).
import { join } from "node:path";
import { expect, test } from "vitest";
import { fit } from "../../server/analysis/fit";
import { diskFiles } from "../../server/workspace/files";
import { requestIn } from "../fixes/scripts";
import { runs } from "../fixtures/recipe/measured.json";
import { estimateCapped, percentOff } from "../support/measured";
import { python } from "../support/python";

test("it trains, and its longest sequence runs while 15% more does not", () => {
  const [first, longest, tooLong] = runs;
  const folder = join(import.meta.dirname, "../fixtures/recipe");
  const request = { ...requestIn(folder, first.script, "rtx4090", first.given), python };
  const { recipes, budgetBytes } = fit(request, diskFiles);
  expect(recipes[0]).toMatchObject({ fixes: first.fixes, maxSequenceLength: longest.length });
  expect(percentOff(recipes[0].peakAllocatedBytes, first.peakAllocatedBytes)).toBeLessThan(0.5);
  expect(tooLong.length).toBe(Math.round(longest.length * 1.15));
  expect(runs.map(({ outOfMemory }) => outOfMemory)).toEqual([false, false, true]);
  for (const { args, capBytes, outOfMemory, peakReservedBytes } of runs) {
    const ours = estimateCapped(request, { ...recipes[0], args }, capBytes, true);
    expect([budgetBytes, ours.fits]).toEqual([capBytes, !outOfMemory]);
    expect(percentOff(Math.min(ours.peakReservedBytes, capBytes), peakReservedBytes)).toBeLessThan(2);
  }
}, 300_000);
