// Writes fixed copies of the estimate fixtures, and the list of runs that check them on a GPU.
//   npm run build && node bench/gpu/prepare-fixes.mjs test-output/fixes
//   python bench/gpu/measure_jobs.py test-output/fixes test/fixtures/fixes/measured.json
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ensurePython, root } from "../../scripts/tools.mjs";

const FIXED = [
  ["mlp.py", "amp"],
  ["mlp.py", "checkpoint"],
  ["mlp.py", "accumulate"],
  ["mlp.py --batch-size 64", "fused-optimizer"],
  ["gpt.py", "amp,checkpoint"],
  ["gpt.py", "accumulate"],
  ["encoder_classifier.py", "amp"],
  ["encoder_classifier.py", "checkpoint"],
  ["encoder_classifier.py", "accumulate"],
  ["adversarial_pair.py", "amp"],
  ["adversarial_pair.py", "checkpoint"],
  ["lstm_language_model.py", "amp"],
  ["rotary_decoder.py", "checkpoint"],
  ["segmentation/train.py", "checkpoint"],
  ["segmentation/train.py", "amp"],
  ["vision_zoo.py", "checkpoint"],
  ["vision_zoo.py --arch vit_l_16 -b 16", "checkpoint"],
];
const LARGEST_BATCH = ["mlp.py", "gpt.py", "vision_zoo.py", "vision_zoo.py --arch mobilenet_v2"];
const MADE_TO_FIT = ["vision_zoo.py --arch vit_l_16 -b 16", "gpt.py", "rotary_decoder.py"];
// These replay under the cap, but only just, so the planner passes them over.
const TIGHT = [
  ["vision_zoo.py --arch vit_l_16 -b 16", "amp"],
  ["gpt.py", "amp"],
];
const SMALL_GPU = "rtx3070";

const output = resolve(process.argv[2] ?? "test-output/fixes");
const cli = join(root, "dist/cli.js");
const python = ["--python", ensurePython()];
const jobs = [];

/** A fresh copy of the fixtures, and a way to run `vramlens` on one script of it. */
function workspace(command) {
  const folder = String(jobs.length);
  const cwd = join(output, folder);
  const [script, ...args] = command.split(" ");
  cpSync(join(root, "test/fixtures/estimate"), cwd, { recursive: true });
  const argv = (name, options) => [cli, name, script, ...python, ...options, "--", ...args];
  return {
    job: { folder, script, args },
    run: (name, ...options) => execFileSync(process.execPath, argv(name, options), { cwd }),
    json: (name, ...options) =>
      JSON.parse(spawnSync(process.execPath, argv(name, ["--json", ...options]), { cwd }).stdout),
  };
}

rmSync(output, { recursive: true, force: true });
for (const [command, fixes] of FIXED) {
  const { job, run } = workspace(command);
  run("fix", "--gpu", "h100", "--apply", fixes);
  jobs.push({ kind: "fix", ...job, gpu: "h100", fixes: fixes.split(",") });
}
for (const command of LARGEST_BATCH) {
  const { job, json } = workspace(command);
  const { maxBatchSize, budgetBytes } = json("fit", "--gpu", SMALL_GPU);
  const sizes = { largest: maxBatchSize, tooLarge: Math.round(maxBatchSize * 1.15) };
  for (const [kind, batchSize] of Object.entries(sizes)) {
    jobs.push({ kind, ...job, gpu: SMALL_GPU, batchSize, capBytes: budgetBytes });
  }
}
for (const command of MADE_TO_FIT) {
  const { job, json } = workspace(command);
  const { plans, budgetBytes } = json("fit", "--gpu", SMALL_GPU, "--apply");
  jobs.push({ kind: "plan", ...job, gpu: SMALL_GPU, fixes: plans[0].fixes, capBytes: budgetBytes });
}
for (const [command, fixes] of TIGHT) {
  const { job, run, json } = workspace(command);
  run("fix", "--gpu", SMALL_GPU, "--apply", fixes);
  const capBytes = json("estimate", "--gpu", SMALL_GPU).budgetBytes;
  jobs.push({ kind: "tight", ...job, gpu: SMALL_GPU, fixes: fixes.split(","), capBytes });
}
writeFileSync(join(output, "jobs.json"), JSON.stringify(jobs));
