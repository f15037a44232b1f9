// The panel and the debug type in a real VS Code.
import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { temporaryProject } from "../support/project";
import { python, runPython } from "../support/python";
import { startVsCode, type VsCode } from "../support/vscode/code-server";
import type { Workbench } from "../support/vscode/workbench";
import { writeMillionSamples } from "./support/large";
import { paddleEnv } from "./support/paddle";
import { fixture, load, PATIENTLY, program, snapshot } from "./support/programs";

const optedIn = {
  name: "Opted in",
  type: "debugpy",
  request: "launch",
  program: "${workspaceFolder}/workers.py",
  vramlens: true,
};
const bare = { ...optedIn, name: "Bare environment", python: "${workspaceFolder}/bare/bin/python" };
const paddle = { ...optedIn, name: "Paddle", program: "${workspaceFolder}/slice.py", env: paddleEnv };
const MAIN = `import torch
from net import Net
model = Net().to("cuda" if torch.cuda.is_available() else "cpu")
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in range(3):
    model(torch.ones(4096, 64).to(model.layer.weight.device)).sum().backward()
    optimizer.step()
`;
const NET = `import torch
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(64, 512)
    def forward(self, x):
        return self.layer(x).tanh()
`;
const SCANS = readFileSync(program("scans.py"), "utf8");
const REFUSED = `import os, time, torch
kept = [torch.ones(8192, 1024)[3]]
while not os.path.exists("enough"):
    kept.append(torch.ones(1 << 12))
    time.sleep(0.05)
torch.empty(1 << 50)
`;
const SLICE = `import paddle
row = paddle.ones([8192, 1024])[3]
whole = paddle.ones([4096, 1024])
print()
`;
const folder = temporaryProject(
  {
    "convnet_with_validation.py": readFileSync(program("../../estimate/convnet_with_validation.py")),
    "stops.py": readFileSync(program("stops.py")),
    "workers.py": "import torch\nfor _ in torch.utils.data.DataLoader(range(2), num_workers=1): pass",
    "main.py": MAIN,
    "net.py": NET,
    "scans.py": SCANS,
    "learner.py": SCANS,
    "refused.py": REFUSED,
    "slice.py": SLICE,
    "slow_start.py": readFileSync(program("slow_start.py"), "utf8").replace("input()", "breakpoint()"),
    // This is from another machine, where the script had the same name.
    "convnet.jsonl": readFileSync(fixture("healthy.jsonl")),
    "gpu_fragmented.py": MAIN,
    "scans.jsonl": readFileSync(fixture("scans.jsonl")),
    "whole.pickle": readFileSync(snapshot("whole.pickle")),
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
  await window.page.locator(".quick-input-widget .monaco-button", { hasText: "OK" }).waitFor();
  await window.page.locator(".quick-input-list .monaco-list-row", { hasText: ".." }).first().waitFor();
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
    "vramlens.gpu": "a100",
    "debug.openDebug": "neverOpen",
    "window.autoDetectColorScheme": true,
    launch: { version: "0.2.0", configurations: [optedIn, bare, paddle] },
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

const tab = (name) => panel("button.tab", name).click();
const dialogButton = (name) => window.page.locator(".monaco-dialog-box .monaco-button", { hasText: name });
const editorLine = (text) => window.page.locator(".view-line", { hasText: text }).first();

test("a link into another file leaves the page on its script, which Debug then runs", async () => {
  await window.openFile("main.py");
  await panel("h1", "main.py").waitFor();
  await panel('[aria-label="Heaviest lines"] .link', "net.py").click();
  await window.page.locator(".tab.active", { hasText: "net.py" }).waitFor();
  await panel("button", "Debug with memory panel").click();
  await panel(".status", "Finished").waitFor();
  expect(await panel("h1").innerText()).toBe("main.py");
  await panel('[data-figure="Steps"] .value', "3").waitFor();
  await window.page.locator(".debug-toolbar").waitFor({ state: "hidden" });
});

test("explains a GPU run that left its estimate, and passes its shapes and its card on", async () => {
  await openRecording("scans.jsonl");
  await panel(".shares li", "Context").waitFor();
  await panel('[data-kind="lesson"]', /peak is .* above the estimate/).waitFor();
  await panel('[data-reason="shape"]', "shape=(batch_size, 3, 384, 384)").waitFor();
  await tab("Estimated");
  expect(await panel("h1").innerText()).toBe("scans.py");
  await tab("Measured");
  await panel('[data-reason="shape"] .link').click();
  await window.page.locator(".tab.active", { hasText: "scans.py" }).waitFor();
  await window.codeLens(/peak/).waitFor();
  // The dark one is docs/images/panel.png, when this runs with no debugging test before it.
  await screenshots("measured");
  await panel("button", "Add 1 comment").click();
  await panel('[data-reason="shape"]').waitFor({ state: "detached" });
  // What is left is this card's larger workspaces.
  await panel("button", "Use it for estimates").click();
  await panel('[data-kind="card"]').waitFor({ state: "detached" });
  await panel('[data-kind="lesson"]').waitFor({ state: "detached" });
  expect(readFileSync(join(folder, ".vscode/settings.json"), "utf8")).toMatch(/NVIDIA H\d00.*, \d+MiB, context \d+MiB/);
});

test("the light bulb reads the shapes from a run", async () => {
  await window.openFile("learner.py");
  await editorLine("DataLoader").click();
  await window.statusBarItem(/about .* peak/).waitFor();
  await window.applyCodeAction("Read the shapes from a run");
  await dialogButton("Add 1 Comment").waitFor();
  await window.screenshot("learn-offer");
  await dialogButton("Add 1 Comment").click();
  await editorLine(/shape=\(batch_size,\s3,\s384,\s384\)/).waitFor();
});

test("opens a snapshot, with its timeline, lines and map", async () => {
  await openRecording("whole.pickle");
  await panel(".status", "Snapshot").waitFor();
  await panel('[aria-label="Live bytes by line"]', /gpu_snapshots\.py:\d+.*at the peak/).waitFor();
  await panel(".segment").waitFor();
  await screenshots("snapshot");
});

test("takes nothing from a local file that only has a recording's name, and compares two recordings", async () => {
  await openRecording("fragmented.jsonl");
  await panel('[aria-label="Live bytes by line"] tr', "17.5 GiB").waitFor();
  await panel(".finding.error .link").click();
  await window.page.locator(".monaco-dialog-box", { hasText: "one of the same name" }).waitFor();
  await dialogButton("Cancel").click();
  await tab("Estimated");
  await panel(".hint", "There is no estimate for this run").waitFor();
  await tab("Measured");
  await panel(".finding.error", "expandable_segments:True").waitFor();
  expect(await window.webview().locator(".segment").count()).toBe(70);
  await panel("button", "Compare…").click();
  await choosePath("unfragmented.jsonl");
  await panel(".legend", "Other run").waitFor();
  await screenshots("fragmented");
  // The comparison does not follow to the next file, which stops short and is long since written.
  writeFileSync(join(folder, "cut.jsonl"), readFileSync(fixture("leak.jsonl")).subarray(0, 50_000));
  utimesSync(join(folder, "cut.jsonl"), 1000, 1000);
  await openRecording("cut.jsonl");
  await panel(".status", "Cut short").waitFor();
  expect(await panel(".legend").innerText()).not.toContain("Other run");
});

test("a leak keeps its line through a pause of 45 seconds", async () => {
  const lines = readFileSync(fixture("leak.jsonl"), "utf8").trim().split("\n");
  const events = lines.map((line) => JSON.parse(line)).filter(({ type }) => type !== "exit");
  const [sample, byLine] = ["sample", "lines"].map((wanted) => events.findLast(({ type }) => type === wanted));
  events.push({ ...sample, type: "stop", time: sample.time + 0.1 });
  for (let tick = 1; tick <= 180; tick++)
    events.push(...[sample, byLine].map((event) => ({ ...event, time: sample.time + tick / 4 })));
  writeFileSync(join(folder, "paused.jsonl"), events.map((event) => `${JSON.stringify(event)}\n`).join(""));
  await openRecording("paused.jsonl");
  expect(await panel('[data-kind="growth"]').innerText()).toMatch(/grows by 32 MiB per step.*gpu_leak\.py:31/s);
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
  const bottom = await panel('[aria-label="At the breakpoint"] tbody tr').evaluate(
    (row) => row.getBoundingClientRect().bottom + scrollY - innerHeight,
  );
  expect(bottom).toBeLessThan(0);
  await screenshots("breakpoint");
  // The run goes on behind a recording.
  await openRecording("convnet.jsonl");
  await tab("Runs");
  await panel("tr", /stops\.py.*Paused/).waitFor();
  await screenshots("runs");
  await panel('[aria-label="Show stops.py"]').click();
  await panel("button", "Track lines").click();
  await panel("button", "Stop tracking").waitFor();
  await resume("continue");
  await panel(".status", "Finished").waitFor();

  await panel("button", "Save…").click();
  await choosePath("saved");
  await window.page.locator(".notification-toast", { hasText: "Saved the run to saved.jsonl" }).waitFor();
  const saved = () => load(join(folder, "saved.jsonl")).then(({ run }) => run.end?.exitCode, String);
  await expect.poll(saved, PATIENTLY).toBe(0);
});

test("a tracked run names its lines with no optimizer, and is still there after a reload", async () => {
  await window.openFile("refused.py");
  await window.runCommand("VRAM Lens: Run with Line Tracking");
  await panel('[aria-label="Live bytes by line"] tr', /refused\.py:4.*growing/).waitFor();
  // A window whose address names a file does not bring its editors back.
  await window.page.evaluate(() => history.replaceState(null, "", location.href.replace(/&payload=.*/, "")));
  await window.page.reload();
  await panel("h1", "refused.py").waitFor();
  await panel('[aria-label="Live bytes by line"] tr', "refused.py:4").waitFor();
  await tab("Runs");
  await panel("tr", /stops\.py.*Finished/).waitFor();
  expect(await window.page.locator(".editor-group-container.empty").count()).toBe(0);
});

test("an uncaught out-of-memory error is explained at its stop, and after Stop", async () => {
  writeFileSync(join(folder, "enough"), "");
  await window.openFile("refused.py");
  await window.runCommand("VRAM Lens: Debug with Memory Panel");
  await panel(".status", "Paused").waitFor();
  await panel('[data-kind="outOfMemory"]', "refused.py:6").waitFor();
  await panel("button", "List largest tensors").click();
  await panel("tr", /kept\[0\]view.*32 MiB/).waitFor();
  await resume("stop");
  await panel(".status", "Stopped").waitFor();
  expect(await panel('[data-kind="outOfMemory"]').count()).toBe(1);
  await window.page.locator(".debug-toolbar").waitFor({ state: "hidden" });
});

test("memory that rises while a script loads its data is no leak", async () => {
  await window.openFile("slow_start.py");
  await window.runCommand("VRAM Lens: Debug with Memory Panel");
  await panel("h1", "slow_start.py").waitFor();
  await panel(".status", "Paused").waitFor();
  await panel(".change", "slow_start.py").waitFor();
  expect(await window.webview().locator(".finding").count()).toBe(0);
  await resume("stop");
  await window.page.locator(".debug-toolbar").waitFor({ state: "hidden" });
});

test("Paddle's slice is listed with all that it holds, and the debugger's printing is told from the peak", async () => {
  await window.openFile("slice.py");
  await window.goToLine(4);
  await window.page.keyboard.press("F9");
  await window.runCommand("Debug: Select and Start Debugging");
  await window.pick("Paddle");
  await panel(".change", /at slice\.py:4/).waitFor();
  await panel("button", "List largest tensors").click();
  await panel("tr", /rowview.*32 MiB/).waitFor();
  const own = await mebibytes("Peak");
  await window.runCommand("Focus on Variables View");
  const variable = (hasText) => window.page.locator(".debug-variables .monaco-list-row", { hasText });
  if ((await variable("Locals").getAttribute("aria-expanded")) !== "true") await variable("Locals").click();
  await variable(/whole.*Tensor/).waitFor();
  await resume("continue");
  await panel(".status", "Finished").waitFor();
  await panel("body", "the debugger raised its peak counter").waitFor();
  expect(await mebibytes("Peak, at least")).toBe(own);
  await window.page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  await window.screenshot("panel-debugger-peak");
});

test("a debugpy configuration opts in with one key, and its workers finish", async () => {
  await window.runCommand("Debug: Select and Start Debugging");
  await window.pick("Opted in");
  await panel("h1", "workers.py").waitFor();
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
