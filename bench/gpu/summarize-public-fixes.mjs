// Prints, for each run that run_public_fixes.py recorded, how far its peak is from the promise and its loss from the original's.
//   node bench/gpu/summarize-public-fixes.mjs test/fixtures/fixes/public.jsonl
import { readFileSync } from "node:fs";
import { basename } from "node:path";

const runs = readFileSync(process.argv[2], "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const sum = (values) => values.reduce((total, value) => total + value, 0);
const percent = (share) => Number((100 * share).toFixed(1));

console.table(
  runs.map(({ source, fix, promisedBytes, peakAllocatedBytes, losses, said, error }) => {
    const original = runs.find((run) => run.source === source && !run.fix).losses;
    const distance = sum(original.map((loss, step) => Math.abs(losses[step] - loss)));
    return {
      script: basename(source),
      fix,
      "promise, % off": percent(promisedBytes / peakAllocatedBytes - 1),
      "loss, % off": percent(distance / sum(original.map(Math.abs))),
      "changes the result": said.includes("Changes the result"),
      failed: !!error,
    };
  }),
);
