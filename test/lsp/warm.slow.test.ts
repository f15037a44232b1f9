// A worker that has seen other scripts and other texts must give what a new one gives. CI takes a sample of the
// fixtures; VRAMLENS_EVERY_FIXTURE=1 takes them all, and VRAMLENS_ORDER_SEED shuffles the edits another way.
import { readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ensurePython, root } from "../../scripts/tools.mjs";
import { JobQueue } from "../../server/lsp/job-queue";
import { measuredCases } from "../support/measured";

const takesAll = Boolean(process.env.VRAMLENS_EVERY_FIXTURE);
const SAMPLE = /\/(lstm_language_model|hf_causal_lm|wgan_gp|train_paddle)\.py$/;
const scriptsIn = (folder) =>
  readdirSync(join(root, folder))
    .filter((name) => name.endsWith(".py"))
    .map((name) => ({ file: join(root, folder, name), args: [] }));

const projects = readdirSync(join(root, "test/fixtures/projects")).map((name) => `test/fixtures/projects/${name}`);
const measured = ["estimate", "unseen", "huggingface", "compiled"].flatMap(measuredCases);
const all = [...measured, ...["test/fixtures/paddle/scripts", "examples", ...projects].flatMap(scriptsIn)];
const scripts = [...new Map(all.map((each) => [each.file, each])).values()].filter(
  ({ file }) => takesAll || SAMPLE.test(file),
);

/** The first needs a run of its own. The second can be carried over from it, or it from the second. */
const EDITS = [
  (text) => `${text}\nedited = True\n`,
  (text) => `${text.replace("\n\n", "\n\n# A remark\n\n")}\nedited = True\n`,
];

function worker() {
  const state = { overlay: new Map(), listingsVersion: 0 };
  const queue = new JobQueue(join(root, "dist/cli.js"), () => state);
  const estimate = ({ file, args, env = {}, gpus = 1 }, text) => {
    state.overlay = new Map([[file, text]]);
    const request = { file, cwd: dirname(file), args, env, gpu: "h100", gpuCount: gpus, device: "gpu" };
    return queue.run("estimate", { ...request, python: ensurePython() }, new AbortController().signal);
  };
  return { estimate, stop: () => queue.stop() };
}

test(
  "warm estimates equal cold ones, in any order of edits",
  async () => {
    const jobs = scripts.flatMap((script) =>
      EDITS.map((edit) => ({ script, text: edit(readFileSync(script.file, "utf8")) })),
    );
    const seed = Number(process.env.VRAMLENS_ORDER_SEED ?? 1);
    const [order] = fc.sample(fc.shuffledSubarray(jobs, { minLength: jobs.length }), { seed, numRuns: 1 });
    const warm = worker();
    const seen = new Set();
    for (const { script, text } of order) {
      const result = await warm.estimate(script, text);
      if (!seen.has(script)) {
        seen.add(script);
        continue;
      }
      const cold = worker();
      expect.soft(result, script.file).toEqual(await cold.estimate(script, text));
      cold.stop();
    }
    warm.stop();
    expect(seen.size).toBeGreaterThanOrEqual(4);
  },
  takesAll ? 3_600_000 : undefined,
);
