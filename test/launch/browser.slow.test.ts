// From a shell script's launch line to an applied recipe, and the what-if chart, in a real VS Code.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { temporaryProject } from "../support/project";
import { python } from "../support/python";
import { startVsCode, type VsCode } from "../support/vscode/code-server";
import type { Workbench } from "../support/vscode/workbench";
import { TUNING } from "./project";

const SLOWLY = { timeout: 150_000 };
const folder = temporaryProject(TUNING, "tuning");
let vscode: VsCode;
let window: Workbench;

beforeAll(async () => {
  const settings = { "vramlens.python": python, "vramlens.gpu": "rtx3070", "workbench.activityBar.location": "hidden" };
  vscode = await startVsCode({ viewport: { width: 1300, height: 1000 }, settings });
  window = await vscode.open(folder, "run.sh");
  await window.page.keyboard.press("Control+B");
});
afterEach(({ task }) => (task.result?.state === "fail" ? window.screenshot(`failed ${task.name}`) : undefined));
afterAll(() => vscode?.close());

test("a launch line's lens leads to a recipe", { timeout: 400_000 }, async () => {
  await window.codeLens(/GiB peak, does not fit RTX 3070/).waitFor(SLOWLY);
  await window.codeLens("Make it fit").click();
  await window.page.locator(".quick-input-list .monaco-list-row", { hasText: "Train LoRA" }).first().waitFor(SLOWLY);
  await window.screenshot("recipes");
  await window.pick("Train LoRA adapters");
  await window.codeLens(/GiB peak, fits RTX 3070/).waitFor(SLOWLY);
  await window.runCommand("File: Save All");
  await expect
    .poll(() => readFileSync(join(folder, "train.py"), "utf8"))
    .toContain("get_peft_model(model, LoraConfig(");
  expect(readFileSync(join(folder, "run.sh"), "utf8")).toMatch(/^BATCH=[124]\n[^]*--gradient_accumulation_steps/m);
});

test("the what-if chart follows that launch line, and a click previews the edit", { timeout: 400_000 }, async () => {
  await window.codeLens(/GiB peak, fits RTX 3070/).click();
  await window.statusBarItem(/GiB peak, fits RTX 3070/).waitFor(SLOWLY);
  await window.runCommand("VRAM Lens: Show Memory Panel");
  const page = window.webview();
  await page.getByRole("button", { name: "Show where it fits" }).click(SLOWLY);
  await page.getByRole("button", { name: /sequence length 2048 \(now\): fits/ }).waitFor(SLOWLY);
  await page.locator("table.what-if").scrollIntoViewIfNeeded();
  const isInsideCell = (cell) => cell.scrollWidth <= cell.clientWidth;
  expect(await page.getByRole("button", { name: /\(now\)/ }).evaluate(isInsideCell)).toBe(true);
  expect(await page.getByRole("button", { name: /Train LoRA|Checkpoint activations/ }).count()).toBe(0);
  await window.screenshot("what-if dark");
  await window.runCommand("Preferences: Toggle between Light/Dark Themes");
  await page.locator("body.vscode-light").waitFor();
  await window.screenshot("what-if light");
  await page.getByRole("button", { name: "Batch size 1, sequence length 512: fits" }).click();
  await window.page.locator(".tab", { hasText: /Preview: Set .*the sequence length to 512/ }).waitFor(SLOWLY);
});
