import { join } from "node:path";
import { expect, test } from "vitest";
import { JobQueue } from "../../server/lsp/job-queue";
import { LineMap } from "../../server/lsp/line-map";
import { temporaryProject } from "../support/project";

// Answers with how many jobs it has seen, which tells a kept worker from a new one.
const worker = `
const { parentPort, workerData } = require("node:worker_threads");
let count = 0;
parentPort.on("message", ({ id, name }) => {
  count++;
  if (name === "crash") process.exit(3);
  while (name === "hang" || (name === "poll" && Atomics.load(workerData, 0) !== id));
  parentPort.postMessage({ output: count });
});`;
const workerPath = join(temporaryProject({ "worker.cjs": worker }), "worker.cjs");
const never = new AbortController().signal;
const queueOf = (cancelGraceMs) =>
  new JobQueue(workerPath, () => ({ overlay: new Map(), listingsVersion: 0 }), { cancelGraceMs });

test("a cancelled job leaves the worker and its caches alive", async () => {
  const queue = queueOf(30_000);
  await expect(queue.run("poll", {}, AbortSignal.timeout(50))).rejects.toThrow("timeout");
  expect(await queue.run("count", {}, never)).toBe(2);
});

test("a job that ignores cancellation is ended", async () => {
  const queue = queueOf(50);
  await expect(queue.run("hang", {}, AbortSignal.timeout(50))).rejects.toThrow("timeout");
  expect(await queue.run("count", {}, never)).toBe(1);
});

test("a crash fails its own job only", async () => {
  const queue = queueOf();
  const [crash, next] = [queue.run("crash", {}, never), queue.run("count", {}, never)];
  await expect(crash).rejects.toThrow("stopped with status 3");
  expect(await next).toBe(1);
});

test("an urgent job goes ahead of those that wait", async () => {
  const queue = queueOf();
  const jobs = [false, false, true].map((isUrgent) => queue.run("count", {}, never, isUrgent));
  expect(await Promise.all(jobs)).toEqual([1, 3, 2]);
});

test("results follow their lines through edits", () => {
  const map = new LineMap("a\nb\nc\nd\ne", "new\na\nB\nc\ne");
  expect([1, 2, 3, 4, 5].map((line) => map.forward(line))).toEqual([2, 3, 4, undefined, 5]);
  expect([1, 2, 3, 4, 5].map((line) => map.backward(line))).toEqual([undefined, 1, undefined, 3, 5]);
});
