import { expect, test } from "vitest";
import { fit } from "../../server/analysis/fit";
import { diskFiles } from "../../server/workspace/files";
import { FIXTURES, requestIn } from "../fixes/scripts";
import { python } from "../support/python";

test.each([
  [
    "vision_zoo.py",
    ["--arch", "vit_l_16", "-b", "16"],
    ["Turn on mixed precision with --amp", "Checkpoint each EncoderBlock"],
  ],
  ["hf_trainer.py", [], ["Turn on the Trainer's gradient checkpointing", "Accumulate gradients over 8 micro-batches"]],
])("an installed model in %s is made to fit by editing the script alone", (script, args, titles) => {
  const request = { ...requestIn(FIXTURES, script, "rtx3070", args), python };
  const { fits, plans, budgetBytes } = fit(request, diskFiles);
  expect(fits).toBe(false);
  expect(plans.slice(0, 2)).toMatchObject(
    titles.map((title) => ({ title, args: null, files: [{ file: request.file }] })),
  );
  for (const { peakAllocatedBytes } of plans) expect(peakAllocatedBytes).toBeLessThan(budgetBytes);
});
