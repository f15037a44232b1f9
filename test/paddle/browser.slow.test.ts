// A Paddle script in a real VS Code, with no Python environment chosen.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { root } from "../../scripts/tools.mjs";
import { temporaryProject } from "../support/project";
import { startVsCode } from "../support/vscode/code-server";

const script = readFileSync(join(root, "examples/train_paddle.py"), "utf8");
const lineOf = (text) => script.slice(0, script.indexOf(text)).split("\n").length;

let vscode, window;
const peakGib = async () =>
  Number(/([\d.]+) GiB peak/.exec(await window.page.locator('[id$="vramlens.status"]').innerText())?.[1]);

beforeAll(async () => {
  vscode = await startVsCode({ settings: { "editor.stickyScroll.enabled": false } });
  window = await vscode.open(temporaryProject({ "train.py": script }), "train.py");
});
afterEach(({ task }) => (task.result?.state === "fail" ? window.screenshot(`failed ${task.name}`) : undefined));
afterAll(() => vscode?.close());

test("shows a Paddle estimate, which the recompute fix lowers to what it promises", async () => {
  await window.statusBarItem("does not fit RTX 4090").waitFor();
  const before = await peakGib();
  await window.goToLine(lineOf("x = block(x)"), 16);
  await window.codeLens(/M parameters/).waitFor();
  await window.screenshot("paddle");

  const title = await window.applyCodeAction(/(checkpoint|recompute).*→/i);
  const promised = Number(/→\s([\d.]+)\sGiB/.exec(title)[1]);
  expect(promised).toBeLessThan(before / 2);
  await window.page.locator(".view-line", { hasText: /recompute\(block/ }).waitFor();
  await expect.poll(peakGib, { timeout: 90_000, interval: 200 }).toBe(promised);
  await window.statusBarItem("fits RTX 4090").waitFor();
});
