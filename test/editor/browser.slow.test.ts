// The packaged extension in a real VS Code, used as a person would.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { root } from "../../scripts/tools.mjs";
import { temporaryProject } from "../support/project";
import { python } from "../support/python";
import { MODEL, TRAIN } from "../support/scripts";
import { startVsCode, type VsCode } from "../support/vscode/code-server";
import type { Workbench } from "../support/vscode/workbench";
import { startHub } from "./hub";

const script = readFileSync(join(root, "examples/train_gpt.py"), "utf8");
const lineOf = (text) => script.slice(0, script.indexOf(text)).split("\n").length;
const SLOWLY = { timeout: 90_000, interval: 200 };

const fixture = (path) => readFileSync(join(root, "test/fixtures/estimate", path), "utf8");
const hub = await startHub(fixture("hub/small-llama/config.json"));
const asking = TRAIN.replace("default=16384", "required=True");
const folder = temporaryProject(
  {
    "train.py": script,
    "ask.py": asking,
    "model.py": MODEL,
    "alone.py": MODEL,
    "hub.py": fixture("hf_causal_lm.py").replace("hub/small-llama", "org/model"),
  },
  "gpt",
);

let vscode: VsCode;
let window: Workbench;

const status = () => window.page.locator('[id$="vramlens.status"]');
const squiggle = () => window.page.locator(".squiggly-error").first();
const peakGib = async () => Number(/([\d.]+) GiB peak/.exec(await status().innerText())?.[1]);

beforeAll(async () => {
  vscode = await startVsCode({
    viewport: { width: 1000, height: 1000 },
    env: { HF_ENDPOINT: hub.endpoint, HF_HOME: temporaryProject({}) },
    settings: {
      "vramlens.python": python,
      "editor.stickyScroll.enabled": false,
      "workbench.activityBar.location": "hidden",
    },
  });
  window = await vscode.open(folder, "train.py");
  await window.page.keyboard.press("Control+B");
});
afterEach(({ task }) => (task.result?.state === "fail" ? window.screenshot(`failed ${task.name}`) : undefined));
afterAll(() => vscode?.close());

test("shows the figure, and follows the batch size", async () => {
  await window.statusBarItem(/GiB peak, fits RTX 4090/).waitFor();
  const before = await peakGib();
  await window.goToLine(lineOf("return self.head"));
  await window.codeLens(`${before.toFixed(1)} GiB peak, fits RTX 4090`).waitFor();
  await window.codeLens(/^1\d\dM parameters · \d+ MiB weights/).waitFor();
  await window.page.locator(".view-line", { hasText: /cross_entropy.*keeps\s[\d.]+\sGiB/ }).waitFor();
  await status().hover();
  await window.page.locator(".monaco-hover", { hasText: "Optimizer state" }).waitFor();
  await window.screenshot("estimate");

  await window.replaceLine(lineOf("BATCH_SIZE ="), "BATCH_SIZE = 8");
  await expect.poll(peakGib, SLOWLY).toBeLessThan(before * 0.7);
});

test("keeps the figure, marked stale, while a line is half typed", async () => {
  const before = await peakGib();
  await window.replaceLine(lineOf("BATCH_SIZE ="), "BATCH_SIZE = 8 *");
  await window.statusBarItem("(stale)").waitFor();
  expect(await peakGib()).toBe(before);
});

test("a diagnostic comes when the run no longer fits", async () => {
  await window.replaceLine(lineOf("BATCH_SIZE ="), "BATCH_SIZE = 32");
  await window.statusBarItem("does not fit RTX 4090").waitFor();
  await window.goToLine(lineOf("logits ="));
  await squiggle().waitFor({ state: "attached" });
});

test("mixed precision and checkpointing, from the light bulb, lower the estimate to what they promise", async () => {
  const promised = (title) => Number(/→\s([\d.]+)\sGiB/.exec(title)[1]);
  const before = await peakGib();
  await window.goToLine(1);
  await window.goToLine(lineOf("return self.head"), 8);
  for (let line = lineOf("return self.head"); line < lineOf("loss ="); line++)
    await window.page.keyboard.press("ArrowDown");
  await window.openLightBulb(/bfloat16 autocast/);
  await window.screenshot("light-bulb");
  const withAmp = promised(await window.applyCodeAction(/bfloat16 autocast/));
  expect(withAmp).toBeLessThan(before);
  await expect.poll(peakGib, SLOWLY).toBe(withAmp);

  await window.goToLine(lineOf("x = block(x)"), 16);
  const withBoth = promised(await window.applyCodeAction(/(checkpoint|recompute).*→/i));
  expect(withBoth).toBeLessThan(withAmp);
  await expect.poll(peakGib, SLOWLY).toBe(withBoth);
  await window.page.locator(".view-line", { hasText: "use_reentrant=False" }).waitFor();
});

test("the diagnostic goes once the run fits again", async () => {
  await window.statusBarItem("fits RTX 4090").waitFor();
  await window.codeLens("fits RTX 4090").waitFor();
  await squiggle().waitFor({ state: "detached" });
});

test("Make it fit previews a plan and applies it", async () => {
  await status().click();
  await window.pick("Select GPU");
  await window.fillQuickInput("12GiB");
  await window.pick("12 GiB GPU");
  await window.goToLine(lineOf("loss.backward"));
  await window.codeLens("Make it fit").click();
  await window.page.locator(".monaco-diff-editor .line-insert").first().waitFor({ state: "attached" });
  await window.screenshot("make-it-fit");
  await window.page.keyboard.press("Enter");
  await window.statusBarItem("fits 12 GiB GPU").waitFor();
  expect(await window.page.locator(".tab", { hasText: "Preview" }).count()).toBe(0);
});

test("a missing argument is asked for and saved as a profile", async () => {
  await window.openFile("ask.py");
  await window.codeLens("Set --batch-size").click();
  await window.page.locator(".quick-input-title", { hasText: "Arguments of ask.py" }).waitFor();
  await window.page.keyboard.type("16384");
  await window.page.keyboard.press("Enter");
  await window.statusBarItem(/^\s*\d+ MiB peak, fits/).waitFor();
  expect(JSON.parse(readFileSync(join(folder, ".vscode/settings.json"), "utf8"))["vramlens.profiles"]).toEqual({
    "ask.py": { script: "ask.py", args: ["--batch-size", "16384"] },
  });
});

test("one click inserts the comment that gives a model's input shape", async () => {
  await window.openFile("alone.py");
  await window.codeLens("Give the input shape").click();
  await window.page.locator(".view-line", { hasText: /#\svramlens:\sshape=/ }).waitFor();
  await window.page.keyboard.type("16384, 1024");
  await window.codeLens("576 MiB activations").waitFor();
  await window.screenshot("model-file");
});

test("a missing configuration is downloaded when asked for, and not before", async () => {
  await window.openFile("hub.py");
  await window.codeLens("Download the configuration of org/model").waitFor();
  expect(hub.requests).toEqual([]);
  await window.codeLens("Download the configuration").click();
  await window.statusBarItem(/^\s*[\d.]+ GiB peak/).waitFor();
});

test("Restricted Mode still gives the estimate", async () => {
  await vscode.close();
  vscode = await startVsCode({ isRestricted: true });
  window = await vscode.open(folder, "train.py");
  await window.statusBarItem("Restricted Mode").waitFor();
  await window.statusBarItem(/GiB peak/).waitFor();
  expect(await peakGib()).toBeGreaterThan(1);
});
