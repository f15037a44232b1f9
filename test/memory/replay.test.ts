import { expect, test } from "vitest";
import { CachingAllocator } from "../../server/memory/caching-allocator";
import { touch } from "../../server/memory/lifetimes";
import { AllocationLog } from "../../server/memory/log";
import { replay } from "../../server/memory/replay";

const MIB = 2 ** 20;

function run(script, budgetMib = Infinity) {
  let line = 0;
  const log = new AllocationLog(() => ({ file: "train.py", line }));
  const allocate = (atLine, mib, role = "temporary", device = 0) => {
    line = atLine;
    return Object.assign(log.allocate(mib * MIB, device), { role });
  };
  log.close(script(allocate, log) ?? []);
  return replay(log, { makeAllocator: (limit) => new CachingAllocator(limit), budgetBytes: budgetMib * MIB });
}

function trainingStep(allocate, log) {
  const weight = allocate(1, 20, "parameter");
  const model = { parent: undefined, describe: () => ({ path: "", className: "Net" }) };
  log.scope = { parent: model, describe: () => ({ path: "fc", className: "Linear" }) };
  const saved = allocate(2, 100, "activation");
  log.scope = undefined;
  allocate(3, 10);
  log.mark("backwardStart");
  const gradient = allocate(4, 20, "gradient");
  touch(saved);
  log.mark("backwardEnd");
  log.mark("stepStart");
  const state = allocate(5, 40, "optimizer");
  allocate(5, 20);
  log.mark("stepEnd");
  touch(gradient);
  return [weight, state];
}

test("a training step gives each measured field", () => {
  const report = run(trainingStep);
  expect(report).toMatchObject({
    peakAllocatedBytes: 140 * MIB,
    parameterBytes: 20 * MIB,
    gradientBytes: 20 * MIB,
    optimizerBytes: 40 * MIB,
    activationBytes: 100 * MIB,
    beforeBackwardBytes: 120 * MIB,
    phasePeakBytes: { forward: 130 * MIB, backward: 140 * MIB, optimizer: 100 * MIB },
    peak: { line: 4, phase: "backward", breakdown: { activation: 100 * MIB, temporary: 0 } },
    outOfMemory: null,
  });
  expect(report.lines[0]).toEqual({ file: "train.py", line: 2, savedBytes: 100 * MIB, bytesAtPeak: 100 * MIB });
  expect(report.modules.map(({ path, savedBytes }) => [path, savedBytes / MIB])).toEqual([
    ["", 100],
    ["fc", 100],
  ]);
  expect(report.timeline).toContainEqual(report.peak);
});

test("a run that does not fit names the line and still gives its full peak", () => {
  expect(run(trainingStep, 125)).toMatchObject({
    outOfMemory: { line: 3, requestBytes: 10 * MIB, allocatedBytes: 120 * MIB },
    peakAllocatedBytes: 140 * MIB,
  });
});

test("scratch space is given up before memory runs out, even when it only fragments", () => {
  const script = (allocate) => {
    allocate(1, 100, "scratch");
    return [allocate(2, 12), allocate(3, 120)];
  };
  expect(run(script, 160)).toMatchObject({ outOfMemory: null, peakAllocatedBytes: 132 * MIB });
});

test("the fullest device is reported", () => {
  expect(run((allocate) => [allocate(1, 20), allocate(2, 30, "buffer", 1)]).peakAllocatedBytes).toBe(30 * MIB);
});

test("an empty run has no peak", () => {
  expect(run(() => [])).toMatchObject({ peakAllocatedBytes: 0, peak: null, timeline: [] });
});

test("last step's batch, which only a variable still holds, is not kept for backward", () => {
  const report = run((allocate, log) => {
    let batch;
    for (let step = 0; step < 3; step++) {
      const next = allocate(1, 100, "activation");
      if (batch) touch(batch);
      batch = next;
      allocate(2, 2);
      log.mark("backwardStart");
      log.mark("backwardEnd");
    }
    return [batch];
  });
  expect(report).toMatchObject({ peakAllocatedBytes: 200 * MIB, activationBytes: 100 * MIB });
  expect(report.lines[0]).toMatchObject({ line: 1, savedBytes: 100 * MIB });
});
