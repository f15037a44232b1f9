import { expect, test } from "vitest";
import { PROJECT } from "../support/scripts";
import { eventually, startServer } from "./client";

test("just after an edit, a lens does not pass the earlier verdict off as the present one", async () => {
  const lsp = await startServer(PROJECT, { gpu: "1GiB" });
  await lsp.open("train.py");
  await eventually(() => lsp.lensTitles("train.py")).toContainEqual(expect.stringMatching(/does not fit 1 GiB GPU$/));
  await lsp.replace("train.py", "16384", "16");
  expect((await lsp.lensTitles("train.py"))[0]).toMatch(/\(stale\)$|, fits 1 GiB GPU$/);
  await eventually(() => lsp.lensTitles("train.py")).toEqual([expect.stringMatching(/, fits 1 GiB GPU$/)]);
});

test("new arguments are those of the next run before their estimate is in", async () => {
  const lsp = await startServer(PROJECT, { gpu: "1GiB" });
  await lsp.open("train.py");
  await eventually(() => lsp.peak("train.py")).toBeGreaterThan(0);
  const before = lsp.peak("train.py");
  await lsp.configure({ args: ["--batch-size", "16"] });
  await eventually(() => lsp.peak("train.py")).toBeLessThan(before);
  expect(lsp.history.find(({ run }) => run?.args.length > 0).estimate.peakAllocatedBytes).toBe(before);
});
