// Remedies against a real GPU. bench/gpu/prepare-remedies.mjs says how the figures were measured.
import { join } from "node:path";
import { expect, test } from "vitest";
import { fix } from "../../server/analysis/fix";
import { diskFiles } from "../../server/workspace/files";
import { requestIn } from "../fixes/scripts";
import { cases } from "../fixtures/waste/measured/measured.json";
import { estimateChanged, percentOff } from "../support/measured";
import { python } from "../support/python";

const folder = join(import.meta.dirname, "../fixtures/waste/measured");

test.each(cases)("$rule on $script keeps its promise within 1%", (run) => {
  const { script, rule, measuredBefore, measuredAfter, reservedBefore, reservedAfter } = run;
  const request = { ...requestIn(folder, script, "h200"), python };
  const { applied, ...change } = fix(request, diskFiles, [rule]);
  expect(applied).toHaveLength(1);
  expect(Math.abs(applied[0].peakBeforeBytes! / measuredBefore - 1)).toBeLessThan(0.01);
  expect(Math.abs(applied[0].peakAfterBytes! / measuredAfter - 1)).toBeLessThan(0.01);
  const reservedWith = (edits) => estimateChanged(request, edits).peakReservedBytes;
  expect(percentOff(reservedWith({ files: [] }), reservedBefore)).toBeLessThan(2);
  expect(percentOff(reservedWith(change), reservedAfter)).toBeLessThan(2);
});
