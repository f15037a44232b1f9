import { expect, test } from "vitest";
import { fit } from "../../server/analysis/fit";
import { diskFiles } from "../../server/workspace/files";
import { FIXTURES, requestIn } from "../fixes/scripts";
import { python } from "../support/python";

test("a Trainer script is made to fit through its own arguments", () => {
  const request = { ...requestIn(FIXTURES, "hf_trainer.py", "rtx3070"), python };
  const { fits, plans, budgetBytes } = fit(request, diskFiles);
  const titles = ["Turn on the Trainer's gradient checkpointing", "Accumulate gradients over 8 micro-batches"];
  expect(fits).toBe(false);
  expect(plans.slice(0, 2)).toMatchObject(
    titles.map((title) => ({ title, args: null, files: [{ file: request.file }] })),
  );
  for (const { peakAllocatedBytes } of plans) expect(peakAllocatedBytes).toBeLessThan(budgetBytes);
});
