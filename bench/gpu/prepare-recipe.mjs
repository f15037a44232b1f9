// Applies the first recipe for an 8B model on an RTX 4090, and lists the runs that check it under that card's cap.
//   npm run build && node bench/gpu/prepare-recipe.mjs test-output/recipe
//   python bench/gpu/random_weights.py test-output/recipe
//   python bench/gpu/measure_jobs.py test-output/recipe test/fixtures/recipe/measured.json 3
import { spawnSync } from "node:child_process";
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ensurePython, root } from "../../scripts/tools.mjs";

const GIVEN = ["--output_dir", "out", "--bf16", "--per_device_train_batch_size", "4"];

const cwd = resolve(process.argv[2] ?? "test-output/recipe");
rmSync(cwd, { recursive: true, force: true });
cpSync(join(root, "test/fixtures/recipe"), cwd, { recursive: true });
const options = ["--gpu", "rtx4090", "--python", ensurePython(), "--json", "--apply", "--plan", "1"];
const fit = [join(root, "dist/cli.js"), "fit", "train.py", ...options, "--", ...GIVEN];
const { recipes, budgetBytes } = JSON.parse(spawnSync(process.execPath, fit, { cwd }).stdout);
const [{ fixes, args, maxSequenceLength }] = recipes;
const lengths = { recipe: 2048, longest: maxSequenceLength, tooLong: Math.round(maxSequenceLength * 1.15) };
const jobs = Object.entries(lengths).map(([kind, length]) => ({
  kind,
  folder: ".",
  script: "train.py",
  given: GIVEN,
  fixes,
  length,
  args: [...args, "--max_length", String(length)],
  capBytes: budgetBytes,
}));
writeFileSync(join(cwd, "jobs.json"), JSON.stringify(jobs));
