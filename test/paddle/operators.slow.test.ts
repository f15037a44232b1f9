// Compares Paddle's operators and layers with real Paddle on the CPU, from a table in the form of test/tensor's: results,
// aliasing, parameters, and the memory of the forward pass, of what it saves, and of the backward pass.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { tick } from "../../server/memory/lifetimes";
import { natives } from "../../server/python";
import { runPython } from "../support/python";
import { timeline } from "../support/tensors";
import { readTable, totals } from "../tensor/differential";
import { BENCH, estimateText, FIXTURES } from "./harness";

const [DRIVER, TABLE] = ["driver.py", "operators.py"].map((name) => join(FIXTURES, name));
const SECTIONS = { forward: "describe", release: "backward", backward: "end" };
/** Scalars, per-channel temporaries and copies of labels are not all modelled. */
const SLACK_BYTES = 4096;

const { cases, shared } = readTable(TABLE);

function interpretCases() {
  const results = cases.map(() => ({ starts: {} }));
  const probe = natives({
    "section(number, name)": (number, name) => void (results[number].starts[name] = tick()),
    "report(number, found)": (number, found) => void (results[number].outputs = found.get("outputs").items),
  });
  const calls = cases.map(
    ({ source, flags }, number) =>
      `check(${number}, lambda: (${source}), ${flags.includes("values") ? "True" : "False"})`,
  );
  const text = ["from probe import section, report", readFileSync(DRIVER, "utf8"), shared, ...calls].join("\n");
  const changes = timeline(estimateText(text, { device: "cpu", natives: { probe: () => probe } }).log);
  return results.map(({ starts, outputs }) => {
    const during = (from, to) => changes.filter(({ at }) => at >= starts[from] && at < starts[to]);
    const sections = Object.entries(SECTIONS).map(([from, to]) => [
      from,
      totals(during(from, to).map(({ bytes }) => bytes)),
    ]);
    return { outputs, ...Object.fromEntries(sections) };
  });
}

let ours, real;
beforeAll(() => {
  real = JSON.parse(runPython([join(BENCH, "record_operators.py"), DRIVER, TABLE], { env: { OMP_NUM_THREADS: "1" } }));
  ours = interpretCases();
}, 120_000);

cases.forEach(({ source, gaps }, number) =>
  test(source, () => {
    const [mine, theirs] = [ours[number], real[source]];
    expect(theirs.error).toBeUndefined();
    const isOff = (a, b) => Math.abs(a - b) > SLACK_BYTES + 0.01 * Math.abs(b);
    const found = Object.keys(SECTIONS).filter((name) =>
      ["held", "peak"].some((key) => isOff(mine[name][key], theirs[name][key])),
    );
    if (JSON.stringify(mine.outputs) !== JSON.stringify(theirs.outputs)) found.push("outputs");
    const detail = found.map((key) => `${key}: ours ${JSON.stringify(mine[key])}, real ${JSON.stringify(theirs[key])}`);
    expect(found, detail.join("; ")).toEqual(gaps);
  }),
);
