// Measures each speed target beside its baseline, and prints a Markdown table. Run it on a quiet machine.
//   npm run bench [-- GROUP...]
import { cpus } from "node:os";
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
  const baseline = commands.fakeTensorSeconds(model);
  const cold = commands.coldEstimateSeconds(script);
  faster(
    `\`estimate\`, whole process, ${name}`,
    seconds(cold),
    `fake tensors ${seconds(baseline.cold)}`,
    baseline.cold / cold,
    10,
  );
  const warm = await server.editToEstimate(script);
  faster(
    `Edit to estimate, ${name}`,
    ms(warm),
    `warm fake tensors ${seconds(baseline.warm)}`,
    (1000 * baseline.warm) / warm,
    50,
  );
}

const GROUPS = {
  gpt: () => estimates("GPT", "gpt.py", "gpt"),
  resnet: () => estimates("ResNet-50", "vision_zoo.py", "resnet50"),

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
    const samples = await server.memoryOverEdits(2000);
    const [half, last] = [samples[1], samples.at(-1)];
    const holds = last < 300 && last < 1.1 * half;
    row(
      "Server memory after 2,000 edits, transformers",
      `${last} MiB`,
      `${half} MiB after 1,000`,
      `${(last / half).toFixed(2)}×`,
      "under 300 MiB, within 1.1×",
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
