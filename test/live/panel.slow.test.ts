// The panel and the debug type in a real VS Code.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { temporaryProject } from "../support/project";
import { python, runPython } from "../support/python";
import { startVsCode, type VsCode } from "../support/vscode/code-server";
import type { Workbench } from "../support/vscode/workbench";
import { writeMillionSamples } from "./support/large";
import { fixture, load, PATIENTLY, program } from "./support/programs";

const optedIn = {
  name: "Opted in",
  type: "debugpy",
  request: "launch",
  program: "${workspaceFolder}/workers.py",
  vramlens: true,
};
const bare = { ...optedIn, name: "Bare environment", python: "${workspaceFolder}/bare/bin/python" };
const folder = temporaryProject(
  {
    "convnet_with_validation.py": readFileSync(program("../../estimate/convnet_with_validation.py")),
    "stops.py": readFileSync(program("stops.py")),
    "workers.py": "import torch\nfor _ in torch.utils.data.DataLoader(range(2), num_workers=1): pass",
    "convnet.jsonl": readFileSync(fixture("healthy.jsonl")),
    "fragmented.jsonl": readFileSync(fixture("fragmented.jsonl")),
    "unfragmented.jsonl": readFileSync(fixture("unfragmented.jsonl")),
  },
  "convnet",
);

let vscode: VsCode;
let window: Workbench;

const panel = (selector, hasText?) => window.webview().locator(selector, { hasText }).first();
const mebibytes = async (figure) =>
  Number(/([\d.]+) MiB/.exec(await panel(`[data-figure="${figure}"] .value`).innerText())?.[1]);

/** The panel hears of a stop before VS Code has a frame to step from, and a key pressed in between is lost. */
async function resume(action) {
  await window.page.locator(".debug-top-stack-frame-line").first().waitFor({ state: "attached" });
  await window.page.locator(`.debug-toolbar .codicon-debug-${action}:not(.disabled)`).click();
}

async function choosePath(name) {
  await window.page.locator(".quick-input-list .monaco-list-row", { hasText: "convnet.jsonl" }).first().waitFor();
  await window.fillQuickInput(join(folder, name));
  await window.page.locator(".quick-input-widget .monaco-button", { hasText: "OK" }).click();
}

async function openRecording(name) {
  await window.runCommand("VRAM Lens: Open Memory Recording");
  await choosePath(name);
  await panel("h1", name).waitFor();
}

beforeAll(async () => {
  const settings = {
    "vramlens.python": python,
    "vramlens.gpu": "h100",
    "debug.openDebug": "neverOpen",
    "window.autoDetectColorScheme": true,
    launch: { version: "0.2.0", configurations: [optedIn, bare] },
  };
  vscode = await startVsCode({ settings, env: { OMP_NUM_THREADS: "1" }, viewport: { width: 1440, height: 960 } });
  window = await vscode.open(folder, "convnet_with_validation.py");
  await window.page.keyboard.press("Control+B");
});
afterEach(({ task }) => (task.result?.state === "fail" ? window.screenshot(`failed ${task.name}`) : undefined));
afterAll(() => vscode?.close());

async function screenshots(name) {
  await window.page.mouse.move(300, 900);
  for (const colorScheme of ["dark", "light"] as const) {
    await window.page.emulateMedia({ colorScheme });
    await panel(`body.vscode-${colorScheme}`).waitFor();
    await window.screenshot(`panel-${name}-${colorScheme}`);
  }
}

test("shows the estimate, whose lines lead to the source", async () => {
  await window.runCommand("VRAM Lens: Show Memory Panel");
  await panel('[data-figure="Estimated peak"]', /GiB/).waitFor();
  await panel(".shares li", "Activations").waitFor();
  await screenshots("estimate");
  const link = panel('[aria-label="Heaviest lines"] .link');
  const line = (await link.innerText()).split(":")[1];
  await link.press("Enter");
  await window.statusBarItem(`Ln ${line},`).waitFor();
});

test("opens recordings, draws the estimate beside them, and compares two", async () => {
  await openRecording("convnet.jsonl");
  await panel(".shares li", "Context").waitFor();
  await panel('[data-figure="Peak"] .note', /estimated/).waitFor();
  await screenshots("measured");
  await openRecording("fragmented.jsonl");
  await panel(".finding.error", "expandable_segments:True").waitFor();
  expect(await window.webview().locator(".segment").count()).toBe(70);
  await panel("button", "Compare…").click();
  await choosePath("unfragmented.jsonl");
  await panel(".legend", "Other run").waitFor();
  await screenshots("fragmented");
  await panel("button", "Stop comparing").click();
});

test("zooms a million samples by keyboard", async () => {
  writeMillionSamples(join(folder, "long.jsonl"));
  await openRecording("long.jsonl");
  const chart = panel("[data-range]");
  await expect.poll(() => chart.getAttribute("data-range"), PATIENTLY).toBe("0 s to 13:53:19.95");
  for (let count = 0; count < 15; count++) await chart.press("+");
  await expect.poll(() => chart.getAttribute("data-range"), PATIENTLY).toBe("6:56:39.21 to 6:56:40.74");
});

test("debugs a script, reads live values at a breakpoint, and saves the run", async () => {
  // The panel has the focus, and the file must not open on top of it.
  await window.openFile("stops.py");
  await window.page.locator(".view-line", { hasText: "float16" }).click();
  await window.page.keyboard.press("F9");
  await window.runCommand("VRAM Lens: Debug with Memory Panel");
  await panel(".change", /allocated, at stops\.py:13/).waitFor();
  await panel(".subtitle", "Host memory").waitFor();
  const before = await mebibytes("Allocated");
  await resume("step-over");
  await panel(".change", /\+12[89] MiB since the last stop/).waitFor();
  expect((await mebibytes("Allocated")) - before).toBeCloseTo(128, -1);
  const hints = () =>
    window.page.$$eval(".view-line span", (spans) =>
      spans.map((span) => getComputedStyle(span, "::after").content).join(),
    );
  await expect.poll(hints, PATIENTLY).toMatch(/\+12[89] MiB since line 13/);

  await panel("button", "List largest tensors").click();
  await panel("tr", /cache\['<img src=x>'\].*64 × 1024 × 1024.*float16.*128 MiB/).waitFor();
  expect(await window.webview().locator("img").count()).toBe(0);
  await screenshots("breakpoint");
  await panel("button", "Track lines").click();
  await panel("button", "Stop tracking").waitFor();
  await resume("continue");
  await panel(".status", "Finished").waitFor();

  await panel("button", "Save…").click();
  await choosePath("saved.jsonl");
  const saved = () => load(join(folder, "saved.jsonl")).then(({ run }) => run.end?.exitCode, String);
  await expect.poll(saved, PATIENTLY).toBe(0);
});

test("a debugpy configuration opts in with one key, and its workers finish", async () => {
  await window.runCommand("Debug: Select and Start Debugging");
  await window.pick("Opted in");
  await panel("h1", "Opted in").waitFor();
  await panel(".status", "Finished").waitFor();
  expect(await mebibytes("Highest sample")).toBeGreaterThan(0);
  await window.page.locator(".debug-toolbar").waitFor({ state: "hidden" });
});

test("offers to install debugpy where it is missing", async () => {
  runPython(["-m", "venv", "--without-pip", join(folder, "bare")]);
  await window.runCommand("Debug: Select and Start Debugging");
  await window.pick("Bare environment");
  await window.page.locator(".monaco-dialog-box .monaco-button", { hasText: "Install debugpy" }).click();
  // This environment has no pip either, so nothing is downloaded.
  await window.page.locator(".notification-toast", { hasText: "debugpy could not be installed" }).waitFor();
});
