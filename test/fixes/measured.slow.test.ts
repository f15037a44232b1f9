// What fixes and plans promise today, against what the same edits measured on a GPU (bench/gpu/prepare-fixes.mjs).
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fit } from "../../server/analysis/fit";
import { fix } from "../../server/analysis/fix";
import { estimate } from "../../server/estimate";
import { diskFiles } from "../../server/workspace/files";
import { estimateCapped, estimateChanged, percentOff } from "../support/measured";
import { python } from "../support/python";
import { FIXTURES, requestIn } from "./scripts";

const { runs } = JSON.parse(readFileSync(join(import.meta.dirname, "../fixtures/fixes/measured.json"), "utf8"));
const ofKind = (wanted: string) => runs.filter(({ kind }) => kind === wanted);
const requestFor = ({ script, gpu, args }) => ({ ...requestIn(FIXTURES, script, gpu, args), python });

function expectReserved(run, change) {
  const isExpandable = run.fixes?.includes("expandable-segments");
  const { peakReservedBytes, fits } = estimateCapped(requestFor(run), change, run.capBytes, isExpandable);
  // A run that died had not reserved all that it would have.
  if (run.outOfMemory) expect(peakReservedBytes).toBeGreaterThanOrEqual(0.99 * run.peakReservedBytes);
  else expect([fits, percentOff(peakReservedBytes, run.peakReservedBytes) < 4]).toEqual([true, true]);
}

const withBatch = ({ args, batchSize }) => ({ files: [], args: [...args, "--batch-size", String(batchSize)] });

test.each(ofKind("fix"))("$script $args with $fixes peaks within 0.3% of the promise", (run) => {
  const result = fix(requestFor(run), diskFiles, run.fixes);
  expect(Math.abs(result.applied.at(-1)!.peakAfterBytes! / run.peakAllocatedBytes - 1)).toBeLessThan(0.003);
  const { peakReservedBytes } = estimateChanged(requestFor(run), result);
  // cuDNN's scratch space is predicted to a few percent, which can change the segments of a convolutional network.
  expect(percentOff(peakReservedBytes, run.peakReservedBytes)).toBeLessThan(run.script === "vision_zoo.py" ? 11 : 4);
});

test.each(ofKind("largest"))("the largest batch of $script $args runs under the cap", (run) => {
  const { maxBatchSize, budgetBytes } = fit(requestFor(run), diskFiles);
  expect([budgetBytes, run.outOfMemory]).toEqual([run.capBytes, false]);
  expect(Math.abs(maxBatchSize! / run.batchSize - 1)).toBeLessThan(0.015);
  expectReserved(run, withBatch(run));
});

test.each(ofKind("tooLarge"))("a batch of $batchSize for $script $args is said not to fit, and did not", (run) => {
  const request = requestFor({ ...run, ...withBatch(run) });
  expect([estimate(request, diskFiles).fits, run.outOfMemory]).toEqual([false, true]);
  expectReserved(run, withBatch(run));
});

test.each(ofKind("plan"))("the first plan for $script $args trains under the cap", (run) => {
  const { plans, budgetBytes } = fit(requestFor(run), diskFiles);
  expect(plans[0]).toMatchObject({ fixes: run.fixes, args: null });
  expect([budgetBytes, run.outOfMemory]).toEqual([run.capBytes, false]);
  expectReserved(run, plans[0]);
});

test("an edit that replays under the cap but ran out of memory there is not offered", () => {
  const failed = ofKind("tight").find(({ outOfMemory }) => outOfMemory);
  const { plans } = fit(requestFor(failed), diskFiles);
  expect(plans.map(({ fixes }) => fixes)).not.toContainEqual(failed.fixes);
});

test.each(ofKind("tight"))("$script $args with $fixes reserves what it did under the cap", (run) => {
  expectReserved(run, fix(requestFor(run), diskFiles, run.fixes));
});
