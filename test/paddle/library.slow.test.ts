import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { python, runPython } from "../support/python";
import { estimateText, FIXTURES } from "./harness";

const PROGRAM = join(FIXTURES, "describe.py");
const OPTIMIZERS = "SGD Momentum Adam AdamW Adamax Adagrad Adadelta RMSProp Lamb NAdam RAdam ASGD Rprop".split(" ");
/** These classes take arguments, and the functions cover them. */
const ABSTRACT = ["ResNet", "VGG", "SqueezeNet"];

// Paddle can spin forever while Python shuts down, so that is skipped.
const LIST_AND_DESCRIBE = `
import os, paddle, runpy, sys
sys.argv[1:] = [name for name in paddle.vision.models.__all__ if name not in ${JSON.stringify(ABSTRACT)}] + sys.argv[1:]
runpy.run_path(${JSON.stringify(PROGRAM)})
sys.stdout.flush()
os._exit(0)`;

let real;
beforeAll(() => {
  real = runPython(["-c", LIST_AND_DESCRIBE, ...OPTIMIZERS, "data"], { env: { OMP_NUM_THREADS: "1" } })
    .trim()
    .split("\n");
}, 180_000);

function described(names) {
  const { output, assumptions } = estimateText(readFileSync(PROGRAM, "utf8"), { args: names, python, device: "cpu" });
  expect(assumptions).toEqual([]);
  return output.trim().split("\n");
}

const firstOptimizer = () => real.findIndex((line) => line.startsWith(OPTIMIZERS[0]));

test("every paddle.vision model has exactly its real parameters", () => {
  const models = real.slice(0, firstOptimizer());
  expect(models.length).toBeGreaterThan(45);
  expect(models.flatMap((line) => described([line.split(" ")[0]]))).toEqual(models);
}, 120_000);

test("optimizers' state, loaders and transforms have their real sizes", () => {
  expect([...OPTIMIZERS, "data"].flatMap((name) => described([name]))).toEqual(real.slice(firstOptimizer()));
});
