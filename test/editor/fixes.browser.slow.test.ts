// Fixes that land outside the file in view, in a real VS Code.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { lineOf, stack } from "../fixes/scripts";
import { temporaryProject } from "../support/project";
import { startVsCode, type VsCode } from "../support/vscode/code-server";
import type { Workbench } from "../support/vscode/workbench";

const [model, loop] = stack("torch").split("model = Net()");
const script = `import sys\nimport torch\nfrom model import Net\n\nBATCH = 16384\nmodel = Net()${loop}`;
const launched = script.replace(
  "BATCH = 16384",
  'import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument("--batch-size", type=int)\nBATCH = parser.parse_args().batch_size',
);
const LAUNCH = `{
  "configurations": [
    // the usual run
    { "name": "big", "type": "debugpy", "request": "launch", "program": "launched.py", "args": ["--batch-size", "32768"] }
  ]
}
`;
const WASTEFUL = `import torch
from torch import nn

attention = nn.MultiheadAttention(256, 8, batch_first=True).cuda()
optimizer = torch.optim.SGD(attention.parameters(), lr=0.1)
for step in range(100):
    x = torch.randn(8, 2048, 256).cuda()
    out, weights = attention(x, x, x)
    out.mean().backward()
    optimizer.step()
    optimizer.zero_grad()
`;
const cellOf = (source) => ({ cell_type: "code", metadata: {}, outputs: [], execution_count: null, source });
const NOTEBOOK = JSON.stringify({
  cells: [model.trim().replace(/\n\n+/g, "\n"), `model = Net()${loop}`.trim()].map(cellOf),
  metadata: { language_info: { name: "python" } },
  nbformat: 4,
  nbformat_minor: 4,
});
const folder = temporaryProject({
  "model.py": model,
  "run.py": script,
  "train.py": script.replace("16384", "2"),
  "launched.py": launched,
  "wasteful.py": WASTEFUL,
  "cells.ipynb": NOTEBOOK,
  ".vscode/launch.json": LAUNCH,
});

let vscode: VsCode;
let window: Workbench;

const status = () => window.page.locator('[id$="vramlens.status"]');
const shownLine = (text) => window.page.locator(".view-line", { hasText: text });

beforeAll(async () => {
  vscode = await startVsCode({ settings: { "vramlens.gpu": "3GiB" } });
  window = await vscode.open(folder, "run.py");
});
afterEach(({ task }) => (task.result?.state === "fail" ? window.screenshot(`failed ${task.name}`) : undefined));
afterAll(() => vscode?.close());

test("a fix in another file is named and shown, and one undo takes it back", async () => {
  await window.statusBarItem("does not fit").waitFor();
  const before = (await status().innerText()).trim();
  await window.goToLine(lineOf(script, "loss = "), 8);
  await window.applyCodeAction(/Checkpoint the blocks of Net \(in model.py\): /);
  await window.page.locator(".tab.active.dirty", { hasText: "model.py" }).waitFor();
  await shownLine("use_reentrant=False").waitFor();
  // train.py builds the model too, and would come first by its name.
  await window.statusBarItem(/, fits .*\(for run.py\)/).waitFor();

  await window.openFile("run.py");
  await window.statusBarItem(/, fits .*\(with model.py unsaved\)/).waitFor();
  await window.screenshot("fix-in-another-file");

  await window.openFile("model.py");
  await window.page.keyboard.press("Control+Z");
  await shownLine("use_reentrant=False").waitFor({ state: "detached" });
  await window.page.locator(".tab.active:not(.dirty)", { hasText: "model.py" }).waitFor();
  await window.statusBarItem(`${before} (for run.py)`).waitFor();
  await window.codeLens(/parameters.* in run.py/).waitFor();
  await window.screenshot("fix-undone");
});

test("a waste finding gives its saving in its hover and on its light bulb, and the remedy makes it fit", async () => {
  await window.openFile("wasteful.py");
  await window.page.locator(".squiggly-warning").first().waitFor();
  await window.goToLine(lineOf(WASTEFUL, "weights ="), 22);
  await window.runCommand("Show or Focus Hover");
  await window.page.locator(".monaco-hover", { hasText: /attention weights.*The peak would fall from/ }).waitFor();
  await window.screenshot("waste-hover");
  // The light bulb comes back once the cursor moves.
  await window.page.keyboard.press("Escape");
  await window.goToLine(lineOf(WASTEFUL, "weights ="), 24);
  await window.openLightBulb(/need_weights=False.* → /);
  await window.screenshot("waste-light-bulb");
  await window.applyCodeAction(/need_weights=False.* → /);
  await window.codeLens(/peak, fits 3 GiB GPU$/).waitFor();
});

test("a fix in another cell is named and shown, and one undo takes it back", async () => {
  await window.openFile("cells.ipynb");
  await window.statusBarItem("does not fit").waitFor();
  await window.page.locator(".cell-editor-container .view-line", { hasText: "loss = model" }).click();
  await window.applyCodeAction(/Checkpoint the blocks of Net \(in code cell 1\): /);
  await shownLine("use_reentrant=False").waitFor();
  await window.statusBarItem(/, fits /).waitFor();
  await window.screenshot("fix-in-another-cell");
  await window.page.keyboard.press("Control+Z");
  await shownLine("use_reentrant=False").waitFor({ state: "detached" });
  await window.statusBarItem("does not fit").waitFor();
  expect(await window.page.locator(".tab", { hasText: "cells.ipynb" }).count()).toBe(1);
});

test("a batch size from launch.json is changed there", async () => {
  await window.openFile("launched.py");
  await window.goToLine(lineOf(launched, "for step"));
  await window.codeLens("Make it fit").click();
  await window.pick("Lower the batch size from 32768");
  await window.page.locator(".tab.active.dirty", { hasText: "launch.json" }).waitFor();
  await window.screenshot("fix-in-launch-json");
  await window.page.keyboard.press("Control+S");
  const saved = () => readFileSync(join(folder, ".vscode/launch.json"), "utf8");
  await expect.poll(saved, { timeout: 30_000 }).not.toBe(LAUNCH);
  expect(saved().replace(/"\d+"/, '"32768"')).toBe(LAUNCH);
  await window.openFile("launched.py");
  await window.statusBarItem(/peak, fits 3 GiB GPU\s*$/).waitFor();
});

test("with a syntax error, Make it fit says so", async () => {
  await window.replaceLine(1, "import (");
  await window.statusBarItem("(stale)").waitFor();
  await window.runCommand("VRAM Lens: Make It Fit");
  await window.page
    .locator(".notification-list-item", { hasText: "launched.py has a syntax error on line 1" })
    .waitFor();
});
