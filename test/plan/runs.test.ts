// How many times the planner and the light bulb interpret a script, and that the short cuts leave their figures right.
import { afterEach, expect, test, vi } from "vitest";
import { fit } from "../../server/analysis/fit";
import { offersAt } from "../../server/analysis/fix";
import { estimate } from "../../server/estimate";
import { keepResults } from "../../server/estimate/recall";
import { withRun } from "../../server/estimate/with-run";
import { applyEdits } from "../../server/fixes/edits";
import { Cancelled } from "../../server/shared/errors";
import { diskFiles, withOverlay } from "../../server/workspace/files";
import { lineOf, requestOf, stack } from "../fixes/scripts";

vi.mock("../../server/estimate/with-run", { spy: true });
afterEach(() => keepResults(false));

function runsOf(work: () => unknown): number {
  vi.mocked(withRun).mockClear();
  work();
  return vi.mocked(withRun).mock.calls.length;
}

const estimateAfter = (request, { files }) =>
  estimate(
    request,
    withOverlay(
      diskFiles,
      new Map(files.map(({ file, edits }) => [file, applyEdits(diskFiles.readText(file), edits)])),
    ),
  );

const GUESSING = stack("torch").replace(
  "    loss = model(x).mean()\n",
  `    if unread.settings["short"]:
        x = x[:8].clone().contiguous()
    else:
        x = x * 2
    loss = model(x).mean()
`,
);

test.each([
  ["2.5GiB", "amp"],
  ["1.8GiB", "checkpoint"],
  ["1.1GiB", "accumulate"],
])("the first plan for %s is %s, within eight runs", (gpu, name) => {
  const request = requestOf(stack("torch"), gpu);
  const options = { estimate: estimate(request, diskFiles), isFirstOnly: true };
  let plans;
  expect(runsOf(() => ({ plans } = fit(request, diskFiles, options)))).toBeLessThanOrEqual(8);
  expect(plans.map(({ fixes }) => fixes.join())).toEqual([name]);
});

test("an edited text takes the arm that the script's estimate chose, though its lines have moved", () => {
  const request = requestOf(`import unread\n${GUESSING}`, "h100");
  expect(estimate(request, diskFiles).settled).toHaveLength(1);
  const offers = offersAt(request, diskFiles, { file: request.file, line: lineOf(GUESSING, "backward") + 1 });
  const offer = offers.find(({ name }) => name === "checkpoint")!;
  expect(offer.peakAfterBytes).toBe(estimateAfter(request, offer).peakAllocatedBytes);
});

test("a plan holds when an arm that did not matter comes to set the peak", () => {
  const ending = "if unread.small:\n    y = torch.ones(1).cuda().abs()\nelse:\n    y = torch.ones(2**28, device=0)\n";
  const request = requestOf(`import unread\n${stack("torch")}${ending}`, "2.5GiB");
  const { plans } = fit(request, diskFiles);
  expect(plans.length).toBeGreaterThan(0);
  for (const plan of plans) expect(plan.peakAllocatedBytes).toBe(estimateAfter(request, plan).peakAllocatedBytes);
});

test("the light bulb's trials serve its next line too", () => {
  keepResults();
  const text = stack("torch");
  const request = requestOf(text);
  const at = (part: string) => () => offersAt(request, diskFiles, { file: request.file, line: lineOf(text, part) });
  expect(runsOf(at("backward"))).toBeLessThanOrEqual(10);
  expect(runsOf(at("loss ="))).toBe(0);
});

test("fit can be cancelled between its runs", () => {
  const request = requestOf(stack("torch"), "2.5GiB");
  const options = { estimate: estimate(request, diskFiles), isCancelled: () => true };
  expect(runsOf(() => expect(() => fit(request, diskFiles, options)).toThrow(Cancelled))).toBe(0);
});
