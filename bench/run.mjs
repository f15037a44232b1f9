// Measures each speed target beside its baseline, and prints a Markdown table. Run it on a quiet machine.
//   npm run bench [-- GROUP...]
import { cpus } from "node:os";
import { join } from "node:path";
import { ensureNodePackages, run } from "../scripts/tools.mjs";

ensureNodePackages();
const commands = await import("./commands.mjs");
const server = await import("./server.mjs");

const ms = (milliseconds) => `${milliseconds.toFixed(milliseconds < 100 ? 1 : 0)} ms`;
const seconds = (value) => `${value.toFixed(2)} s`;
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const verdict = (holds) => (holds ? "yes" : "no");

function faster(what, measured, baseline, ratio, target) {
  row(what, measured, baseline, `${ratio.toFixed(1)}× faster`, `${target}× faster`, verdict(ratio >= target));
}

function within(what, measured, baseline, ratio, target) {
  row(what, measured, baseline, `${ratio.toFixed(1)}×`, `within ${target}×`, verdict(ratio <= target));
}

async function estimates(name, script, model) {
  const path = join(commands.FIXTURES, script);
  const baseline = commands.fakeTensorSeconds(model);
  const cold = commands.coldEstimateSeconds(path);
  faster(`Command, ${name}`, seconds(cold), `fake tensors ${seconds(baseline.cold)}`, baseline.cold / cold, 15);
  const { codeMs } = await server.editToEstimate(path);
  const ratio = (1000 * baseline.warm) / codeMs;
  faster(`Edit to estimate, ${name}`, ms(codeMs), `warm fake tensors ${seconds(baseline.warm)}`, ratio, 100);
}

const PROJECT_EDITS = 15;
const projectScript = (folder) => join(commands.PROJECTS, folder, "train.py");

const PROJECT_NAMES = {
  "transformers-lora": "transformers with LoRA",
  "diffusers-lora": "diffusers with LoRA",
  timm: "timm",
  gan: "a GAN",
  paddle: "Paddle with YAML",
};

async function project(folder) {
  const [name, path] = [PROJECT_NAMES[folder], projectScript(folder)];
  const imports = commands.importSeconds(path);
  const baseline = `imports ${seconds(imports)}`;
  const cold = commands.coldEstimateSeconds(path);
  faster(`Command, ${name}`, seconds(cold), baseline, imports / cold, 1);
  const { codeMs, commentMs } = await server.editToEstimate(path, PROJECT_EDITS);
  faster(`Edit to estimate, ${name}`, ms(codeMs), baseline, (1000 * imports) / codeMs, 10);
  // A run would take about as long as after any other edit.
  const hasNoRun = commentMs < codeMs / 4;
  row(`Edit of a comment, ${name}`, ms(commentMs), `of code ${ms(codeMs)}`, "", "no new run", verdict(hasNoRun));
}

async function answers(name, path) {
  const { estimateMs, planMs, bulbMs } = await server.estimateToAnswers(path);
  const baseline = `warm estimate ${ms(estimateMs)}`;
  within(`First plan, ${name}`, ms(planMs), baseline, planMs / estimateMs, 8);
  within(`Light bulb, ${name}`, ms(bulbMs), baseline, bulbMs / estimateMs, 4);
}

const GROUPS = {
  gpt: () => estimates("GPT", "gpt.py", "gpt"),
  resnet: () => estimates("ResNet-50", "vision_zoo.py", "resnet50"),
  ...Object.fromEntries(Object.keys(PROJECT_NAMES).map((folder) => [folder, () => project(folder)])),

  async answers() {
    await answers("GPT", join(commands.FIXTURES, "gpt.py"));
    await answers(PROJECT_NAMES["transformers-lora"], projectScript("transformers-lora"));
  },

  async diagnostics() {
    const { diagnosticsMs, parseMs } = await server.editToDiagnostics();
    within(
      "Edit to diagnostics, 1,000 lines, 95th percentile",
      ms(diagnosticsMs),
      `bare parse ${ms(parseMs)}`,
      diagnosticsMs / parseMs,
      3,
    );
  },

  check() {
    const { check, parse, native } = commands.checkTimmSeconds();
    within(
      "`check` over timm",
      seconds(check),
      `bare parse ${seconds(parse)}, native ${seconds(native)}`,
      check / parse,
      4,
    );
  },

  scaling() {
    const cost = (it) => `${seconds(it.seconds)}, ${it.mib.toFixed(0)} MiB`;
    for (const what of Object.keys(commands.SCALED_PROJECTS)) {
      const { small, large, time, memory } = commands.growthAtTenfold(what);
      within(`Ten times the ${what}`, cost(large), cost(small), Math.max(time, memory), 12);
    }
  },

  async memory() {
    const samples = await server.memoryOverEdits(2000, projectScript("transformers-lora"));
    const [half, last] = [samples[1], samples.at(-1)];
    const holds = last < 400 && last < 1.1 * half;
    row(
      "Server memory after 2,000 edits, transformers",
      `${last} MiB`,
      `${half} MiB after 1,000`,
      `${(last / half).toFixed(2)}×`,
      "under 400 MiB, within 1.1×",
      verdict(holds),
    );
  },
};

const asked = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(GROUPS);
if (!asked.every((name) => Object.hasOwn(GROUPS, name))) {
  console.error(`The groups are ${Object.keys(GROUPS).join(", ")}.`);
  process.exit(2);
}
run(process.execPath, ["scripts/build.mjs"]);
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}\n`);
row("What", "Measured", "Baseline", "Ratio", "Target", "Holds");
row(...Array(6).fill("---"));
for (const name of asked) {
  try {
    await GROUPS[name]();
  } catch (error) {
    console.error(`${name}: ${error.message}`);
    process.exitCode = 1;
  }
}
// A group that failed may have left its server running; it ends when our pipes close.
process.exit();
