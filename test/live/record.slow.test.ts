// `vramlens record` on real PyTorch and Paddle.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ensureOldPython } from "../../scripts/tools.mjs";
import { findingsFor } from "../../server/live/findings";
import { MIB } from "../../server/live/format";
import { findGrowth } from "../../server/live/growth";
import { temporaryProject } from "../support/project";
import { python } from "../support/python";
import { paddleEnv } from "./support/paddle";
import { cli, fixture, load, PATIENTLY, program, quietEnv, snapshot, start } from "./support/programs";

function startRecording(command, options = [], env = quietEnv) {
  const path = join(temporaryProject({}), "run.jsonl");
  return { path, ...start(process.execPath, [cli, "record", "--output", path, ...options, "--", ...command], { env }) };
}

async function record(...args) {
  const { path, finished } = startRecording(...args);
  return { ...(await finished), ...(await load(path)) };
}

test("finds a planted leak, its rate and its line", async () => {
  const { status, stderr, device, process, findings } = await record(
    [python, program("leak.py"), "70"],
    ["--track-lines"],
  );
  expect([status, process.steps, device.info.label]).toEqual([0, 70, "Host memory (heap)"]);
  expect(findings).toMatchObject([{ kind: "growth", place: { file: program("leak.py"), line: 14 } }]);
  expect(findGrowth(device).bytesPerUnit / MIB).toBeCloseTo(2, 1);
  expect(stderr).toMatch(/grows by 2\.0 MiB per step \(.*leak\.py:14\)\n.*runs out in about [\d,]+ steps/);
});

test("finds nothing in the same program without the leak", async () => {
  const { findings, run, device } = await record([python, program("leak.py"), "40", "--healthy"]);
  expect([findings, run.probeErrors.size]).toEqual([[], 0]);
  expect(device.recentSteps.some(({ isPeakExact }) => isPeakExact)).toBe(false);
});

test("gives Paddle's own counters", async () => {
  const { stdout, device, process } = await record([python, program("paddle_leak.py")], [], {
    ...quietEnv,
    ...paddleEnv,
  });
  const [allocated, peak] = stdout.trim().split("\n").at(-1).split(" ").map(Number);
  expect([device.sample.allocatedBytes, device.peakAllocatedBytes, process.steps]).toEqual([allocated, peak, 24]);
  expect(device.recentSteps.at(-1)).toMatchObject({ peakBytes: peak, isPeakExact: true });
  expect(findGrowth(device).bytesPerUnit / MIB).toBeCloseTo(2, 2);
  expect(device.weights.parameterBytes).toBe(4 * 257 * 1024);
  expect(device.weights.optimizerBytes / device.weights.parameterBytes).toBeCloseTo(2, 2);
  expect([...process.variables.values()][0].tensors.history.items[0].shape).toEqual([512, 1024]);
});

test("tells two torchrun ranks apart, and leaves out the launcher and the workers", async () => {
  const launcher = [python, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"];
  const meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"];
  const env = { ...quietEnv, GLOO_SOCKET_IFNAME: "lo" };
  const { status, stderr, run } = await record([...launcher, ...meeting, program("ranks.py")], [], env);
  expect(status, stderr).toBe(0);
  expect(run.tracks.map(({ process }) => [process.rank, process.steps])).toEqual([
    [0, 5],
    [1, 5],
  ]);
  const [first, second] = run.tracks.map(({ device }) => device.recentSteps.at(-1).allocatedBytes);
  expect((second - first) / 100e6).toBeCloseTo(1, 1);
  expect(run.tracks[0].process.sharedMemory.totalBytes).toBeGreaterThan(0);
});

test("follows a server that leaks with no optimizer, and keeps its last state when it is killed", async () => {
  const metrics = join(temporaryProject({}), "gpu.prom");
  const { path, output, finished } = startRecording([python, program("server.py")], ["--prometheus", metrics]);
  await expect.poll(() => output.stdout, PATIENTLY).toContain("serving");
  const { reader, run, process: server, findings } = await load(path);
  expect(findings).toMatchObject([{ kind: "growth", title: expect.stringMatching(/MiB per second/) }]);
  await expect.poll(() => reader.readMore().then(() => server.position.line), PATIENTLY).toBe(13);
  const labels = `{program="${program("server.py")}",pid="${server.pid}",rank="",device="cpu"}`;
  await expect.poll(() => readFileSync(metrics, "utf8"), PATIENTLY).toContain(`\nvramlens_running${labels} 1\n`);
  process.kill(server.pid, "SIGKILL");
  expect((await finished).status).toBe(137);
  await reader.readMore();
  expect(readFileSync(metrics, "utf8").split("\n")).toEqual(
    expect.arrayContaining([
      "# TYPE vramlens_allocated_bytes gauge",
      `vramlens_allocated_bytes${labels} ${run.mainTrack.device.sample.allocatedBytes}`,
      `vramlens_running${labels} 0`,
    ]),
  );
  expect(findingsFor(run, run.mainTrack)[0]).toMatchObject({ title: "Killed by SIGKILL", place: { line: 13 } });
});

test("a slow start is no leak, and the batches and weights are noted without keeping a tensor alive", async () => {
  const { path, child, output, finished } = startRecording([python, program("slow_start.py")]);
  await expect.poll(() => output.stdout, PATIENTLY).toContain("loaded");
  const loading = await load(path);
  expect(loading.device.sample.allocatedBytes - loading.device.allocated.y(0)).toBeGreaterThan(50 * MIB);
  expect(loading.findings).toEqual([]);
  child.stdin.end("\n");
  expect((await finished).status).toBe(0);
  const { run, process, device, findings } = await load(path);
  expect([findings, [...run.probeErrors]]).toEqual([[], []]);
  expect([...process.batches.values()]).toMatchObject([
    { place: { line: 19 }, batchSize: 1, shapes: { entries: { x: { shape: [1, 9, 8], dtype: "float32" } } } },
  ]);
  expect([...process.variables.values()].some(({ tensors }) => tensors.batch)).toBe(true);
  // Adam keeps two moments of the weight, and a count of steps.
  expect(device.weights).toMatchObject({ parameterBytes: 4 * 36, optimizerBytes: 4 * 65, isComplete: true });
});

test("the probe's thread takes no signal, is not there at a fork, and goes on after one", async () => {
  const { status, stdout, stderr, device } = await record([python, program("signals_and_forks.py")]);
  expect([status, stdout]).toEqual([0, "sigwait True\n"]);
  expect(stderr).toMatch(/^\nMemory over/);
  expect(device.peakAllocatedBytes - device.sample.allocatedBytes).toBeGreaterThan(90e6);
});

test("a fast step pays for one call into the probe, and is counted all the same", async () => {
  const { stdout, process } = await record([python, program("fast_steps.py")]);
  expect([stdout, process.steps]).toEqual(["after_step\n", 500]);
});

test("PyTorch 1.13, which has no step hooks, has its steps counted", async () => {
  const { status, run, process, device, findings } = await record([ensureOldPython(), program("leak.py"), "30"]);
  expect([status, process.steps, [...run.probeErrors]]).toEqual([0, 30, []]);
  expect([device.info.frameworkVersion, device.weights.parameterBytes]).toEqual([
    expect.stringMatching(/^1\.13/),
    4 * 257 * 1024,
  ]);
  expect(findings).toMatchObject([{ kind: "growth" }]);
});

test("reports an allocation that the host refuses", async () => {
  const script = join(
    temporaryProject({ "big.py": "import torch\ntorch.empty(1 << 50, dtype=torch.uint8)" }),
    "big.py",
  );
  const { status, findings } = await record([python, script]);
  expect(status).toBe(1);
  expect(findings).toMatchObject([
    { kind: "outOfMemory", severity: "error", cause: "size", place: { file: script, line: 2 } },
  ]);
  expect(findings[0].detail).toContain("1.0 PiB of host memory");
});

test("passes on a signal and the exit status, and says when nothing reported", async () => {
  const code =
    "import signal, sys, time; signal.signal(15, lambda *_: sys.exit(7)); print('up', flush=True); time.sleep(60)";
  const { child, output, finished } = startRecording([python, "-c", code]);
  await expect.poll(() => output.stdout, PATIENTLY).toBe("up\n");
  child.kill("SIGTERM");
  expect(await finished).toMatchObject({
    status: 7,
    stdout: "up\n",
    stderr: expect.stringContaining("No process reported"),
  });
});

test("refuses bad input in one line, and loses nothing", async () => {
  const old = '{"type":"header","schemaVersion":1,"time":1}\n';
  const cwd = temporaryProject({ "train.py": "print()", "old.jsonl": old });
  const failures = [
    [["--", "python"], /--output/],
    [["--output", "new.jsonl", "python"], /after --/],
    [["--output", "train.py", "--", python], /not a memory recording/],
    [["--output", "new.jsonl", "--snapshot", "train.py", "--", python], /not a pickle/],
    [["--prometheus", "train.py", "--", python], /not a file of VRAM Lens's metrics/],
    [["--output", "new", "--prometheus", "./new", "--", python], /the same file/],
    [["--output", "absent/run.jsonl", "--", python], /cannot write/],
    [["--output", "old.jsonl", "--", "./absent"], /cannot run \.\/absent: not found/],
  ];
  for (const [args, message] of failures) {
    const { status, stderr } = await start(process.execPath, [cli, "record", ...args], { cwd }).finished;
    expect([status, stderr.trim().split("\n")]).toEqual([2, [expect.stringMatching(message)]]);
  }
  expect(["train.py", "old.jsonl"].map((name) => readFileSync(join(cwd, name), "utf8"))).toEqual(["print()", old]);
});

test("report gives the summary and findings of a recording or a snapshot", async () => {
  const report = (...args) => start(process.execPath, [cli, "report", ...args]).finished;
  const failed = await report(fixture("fragmented.jsonl"));
  expect(failed.status).toBe(1);
  expect(failed.stdout).toMatch(/error: Out of memory: fragmentation[^]*when memory ran out\n +17\.5 GiB .*py:10\n/);
  const healthy = await report(snapshot("whole.pickle"), "--json");
  const peakAllocatedBytes = JSON.parse(readFileSync(snapshot("whole.json"), "utf8"))["allocated_bytes.all.peak"];
  expect([healthy.status, JSON.parse(healthy.stdout).devices]).toMatchObject([
    0,
    [{ peakAllocatedBytes, findings: [] }],
  ]);
  for (const path of [program("leak.py"), fixture(""), fixture("absent.jsonl")]) {
    expect(await report(path)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/^vramlens: (?!internal).*\n$/),
    });
  }
});

test("the notebook line records a process that has already imported the framework, and may be run twice", async () => {
  const path = join(temporaryProject({}, 'it\'s "ü"'), "kernel.jsonl");
  const line = (await start(process.execPath, [cli, "record", "--notebook", "--output", path]).finished).stdout;
  const cells = `import torch\n${line}held = torch.ones(25_000_000)\n${line}`;
  expect(await start(python, ["-c", cells]).finished).toMatchObject({ status: 0, stderr: "" });
  const { run, reader, device } = await load(path);
  expect([run.tracks.length, reader.damagedLines, run.isOver]).toEqual([1, 0, true]);
  expect(device.sample.allocatedBytes).toBeGreaterThan(100e6);
});
