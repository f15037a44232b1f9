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
