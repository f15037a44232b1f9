import { readFileSync } from "node:fs";
import { join } from "node:path";
import { estimateText } from "../support/estimate";

export const fixture = (name) => readFileSync(join(import.meta.dirname, "../fixtures/distributed", name), "utf8");

export const CASES = Object.entries(JSON.parse(fixture("cases.json"))).map(([name, { gpus, args, script }]) => ({
  name,
  script,
  gpus,
  args: args.split(" "),
}));

export function estimateCase({ gpus, args, script = "train.py" }, overrides = {}) {
  return estimateText(fixture(script), { "network.py": fixture("network.py") }, { gpuCount: gpus, args, ...overrides });
}
