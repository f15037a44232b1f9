// Applies each fix that is offered to copies of public training scripts, and lists them with the peak that it promises.
// CHECKOUTS holds the repositories of `SCRIPTS`, each in a folder named OWNER+NAME.
//   npm run build && node bench/gpu/prepare-public-fixes.mjs CHECKOUTS test-output/public-fixes
//   python bench/gpu/run_public_fixes.py test-output/public-fixes test-output/public-fixes.jsonl
//   node bench/gpu/summarize-public-fixes.mjs test-output/public-fixes.jsonl
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ensurePython, root } from "../../scripts/tools.mjs";

const TUTORIALS = "yunjey+pytorch-tutorial/tutorials/02-intermediate";
const SCRIPTS = {
  "pytorch+examples/mnist": "--epochs 1 --batch-size 512 --test-batch-size 256",
  "pytorch+examples/mnist_rnn": "--accel --epochs 1 --batch-size 512 --test-batch-size 256",
  "pytorch+examples/vae": "--epochs 1 --batch-size 1024",
  "pytorch+examples/siamese_network": "--epochs 1 --batch-size 256 --test-batch-size 256 --lr 0.1",
  "pytorch+examples/imagenet": "--dummy --epochs 1 -a resnet18 -b 64 -j 2 --gpu 0 --lr 0.01",
  "pytorch+examples/super_resolution": "--accel --upscale_factor 2 --nEpochs 1 --batchSize 16 --lr 0.001 --threads 0",
  "pytorch+examples/word_language_model":
    "--accel --model Transformer --epochs 1 --use-optimizer --lr 0.001 --batch_size 128",
  "kuangliu+pytorch-cifar": "--lr 0.01",
  [`${TUTORIALS}/deep_residual_network`]: "",
  [`${TUTORIALS}/convolutional_neural_network`]: "",
  [`${TUTORIALS}/bidirectional_recurrent_neural_network`]: "",
};
const FIXES = ["amp", "checkpoint", "accumulate", "fused-optimizer", "compile"];

const [checkouts, output] = process.argv.slice(2, 4).map((path) => resolve(path));
const python = ensurePython();
const jobs = [];

function copyOf(source) {
  const folder = join(String(jobs.length), "script");
  const cwd = join(output, folder);
  rmSync(cwd, { recursive: true, force: true });
  cpSync(join(checkouts, source), cwd, { recursive: true });
  execFileSync(python, [join(import.meta.dirname, "stand_in_files.py"), source], { cwd });
  return { folder, cwd };
}

function vramlens(cwd, args, ...command) {
  const argv = [join(root, "dist/cli.js"), ...command, "main.py", "--gpu", "h100", "--python", python, "--", ...args];
  return spawnSync(process.execPath, argv, { cwd, encoding: "utf8" });
}

rmSync(output, { recursive: true, force: true });
for (const [source, words] of Object.entries(SCRIPTS)) {
  const args = words.split(" ").filter(Boolean);
  let original;
  for (const fix of [null, ...FIXES]) {
    const { folder, cwd } = copyOf(source);
    const said = fix ? vramlens(cwd, args, "fix", "--apply", fix).stderr.trim() : "";
    console.log(`${source} ${fix}: ${said}`);
    if (fix && (!said.includes("Wrote") || said.includes("does not lower"))) continue;
    const { peakAllocatedBytes, status } = JSON.parse(vramlens(cwd, args, "estimate", "--json").stdout);
    original ??= peakAllocatedBytes;
    if (fix && peakAllocatedBytes > original * 0.995) continue;
    jobs.push({ source, fix, folder, args, status, promisedBytes: peakAllocatedBytes, said });
    if (!fix) jobs.push({ ...jobs.at(-1), fix: "reseeded", folder: copyOf(source).folder });
  }
}
writeFileSync(join(output, "jobs.json"), JSON.stringify(jobs, null, 1));
