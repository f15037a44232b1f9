// Compares tables of operator cases with real PyTorch.
//
// A table is a Python file. Each line that starts with `lambda` is a case, whose default arguments are its inputs (see
// driver.py for the helpers); the other lines are shared definitions. Words in a trailing comment change the comparison:
//   values        also compare the elements
//   cuda          compare only with the CUDA recording, since the CPU kernel differs
//   cuda-memory   the same, for the passes' memory alone
//   differs:A,B   known gaps: these aspects (outputs, savedBytes, forward, backward) are asserted to differ
//   on-cuda:A,B   the gaps against the CUDA recording, where they are not the same
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { tick } from "../../server/memory/lifetimes";
import { natives, repr } from "../../server/python";
import { interpretTensors, timeline } from "../support/tensors";

const DRIVER = readFileSync(join(import.meta.dirname, "../fixtures/operators/driver.py"), "utf8");
const RECORDER = join(import.meta.dirname, "../../bench/gpu/record_operators.py");
/** Where the processor has bfloat16 instructions, oneDNN takes over products and adds scratch space of its own. */
const PLAIN_CPU = { OMP_NUM_THREADS: "1", ONEDNN_MAX_CPU_ISA: "AVX2" };
const WARM_UP = "nn.Linear(64, 64).to(DEVICE)(t(64, 64)).sum().backward()";

export function readTable(table) {
  const lines = readFileSync(table, "utf8").split("\n");
  const cases = lines
    .filter((line) => line.startsWith("lambda"))
    .map((line) => {
      const [source, comment = ""] = line.split("  # ");
      const listed = (word) => new RegExp(`${word}:(\\S*)`).exec(comment)?.[1].split(",").filter(Boolean);
      const gaps = listed("differs") ?? [];
      return { source, flags: comment.split(" "), gaps, cudaGaps: listed("on-cuda") ?? gaps };
    });
  return { cases, shared: lines.filter((line) => !line.startsWith("lambda")).join("\n") };
}

/** What the interpreter makes of each case, in the form of the recordings. */
function interpretTable({ cases, shared }, device) {
  const results = cases.map(() => ({ starts: {} }));
  const probe = natives({
    "section(number, name)": (number, name) => void (results[number].starts[name] = tick()),
    "report(number, found)": (number, found) =>
      void Object.assign(results[number], {
        outputs: found.get("outputs").items.map((item) => (typeof item === "string" ? item : repr(item))),
        savedBytes: found.get("savedBytes"),
      }),
  });
  const head = [`DEVICE = "${device}"`, "from probe import section, report", DRIVER, shared, WARM_UP].join("\n");
  const calls = cases.map(
    ({ source, flags }, number) => `check(${number}, (${source}), ${flags.includes("values") ? "True" : "False"})`,
  );
  const { log, notes } = interpretTensors([head, ...calls].join("\n"), { probe: () => probe }, device === "cpu");
  const changes = timeline(log);
  const between = (from, to) => changes.filter(({ at }) => at >= from && at < to).map(({ bytes }) => bytes);
  const firstLine = head.split("\n").length + 1;
  return results.map(({ starts, ...result }, number) => ({
    ...result,
    forward: between(starts.forward, starts.seed),
    backward: between(starts.backward, starts.end),
    notes: notes.filter(({ line }) => line === firstLine + number || line < firstLine).map(({ message }) => message),
  }));
}

export function totals(changes) {
  let [held, peak] = [0, 0];
  for (const bytes of changes) peak = Math.max(peak, (held += bytes));
  return { held, peak };
}

/** Scalars, semaphores and a library's bookkeeping are not all modelled. */
const SLACK_BYTES = 2048;

/** Host blocks that a GPU run does not have: the tile of a transposing copy, and the random state of a checkpoint. */
const HOST_ONLY_BYTES = [60 * 60 * 4, 5056];

function differences(ours, real, comparesMemory) {
  const found = ["outputs", "savedBytes"].filter((key) => JSON.stringify(ours[key]) !== JSON.stringify(real[key]));
  for (const phase of comparesMemory ? ["forward", "backward"] : []) {
    const [a, b] = [
      totals(ours[phase]),
      totals(real[phase].filter((bytes) => !HOST_ONLY_BYTES.includes(Math.abs(bytes)))),
    ];
    const isOff = (key) => Math.abs(a[key] - b[key]) > SLACK_BYTES + 0.01 * Math.abs(b[key]);
    if (isOff("held") || isOff("peak")) found.push(phase);
  }
  return found;
}

function compare(table, device, comparesMemory, loadReal) {
  const { cases: all, shared } = readTable(table);
  const cases = all.filter(({ flags }) => device === "cuda" || !flags.includes("cuda"));
  describe(`${basename(table)} on ${device}`, () => {
    let ours, real;
    beforeAll(async () => {
      real = await loadReal();
      ours = interpretTable({ cases, shared }, device);
    });
    cases.forEach(({ source, flags, gaps, cudaGaps }, number) =>
      test(source, () => {
        const [mine, theirs] = [ours[number], real[source]];
        expect(theirs?.outputs, theirs?.error ?? "the case has not been recorded").toBeDefined();
        const found = differences(
          mine,
          theirs,
          comparesMemory && (device === "cuda" || !flags.includes("cuda-memory")),
        );
        const detail = found.map((key) => `${key}:\n  ours ${mine[key]}\n  real ${theirs[key]}`).concat(mine.notes);
        expect(found, `${detail.join("\n")}\n`).toEqual(device === "cuda" ? cudaGaps : gaps);
      }),
    );
  });
}

/** Layouts, aliasing, saved bytes and both passes' memory, against TABLE.cuda.json. Needs no Python. */
export function compareWithCuda(table) {
  compare(table, "cuda", true, () => JSON.parse(readFileSync(table.replace(/\.py$/, ".cuda.json"), "utf8")));
}

/** Layouts, aliasing, saved bytes and values, against the installed PyTorch. For slow tests. */
export function compareWithCpu(...tables) {
  compareWithInstalled(tables, false);
}

/** Also both passes' memory, for operators whose formulas are the same on every device. */
export function compareMemoryWithCpu(...tables) {
  compareWithInstalled(tables, true);
}

function compareWithInstalled(tables, comparesMemory) {
  let recording;
  const record = async () => {
    const { runPython } = await import("../support/python");
    const folder = mkdtempSync(join(tmpdir(), "vramlens-operators-"));
    try {
      runPython([RECORDER, "cpu", folder, ...tables], { env: PLAIN_CPU });
      return tables.map((table) =>
        JSON.parse(readFileSync(join(folder, `${basename(table, ".py")}.cpu.json`), "utf8")),
      );
    } finally {
      rmSync(folder, { recursive: true });
    }
  };
  tables.forEach((table, index) =>
    compare(table, "cpu", comparesMemory, async () => (await (recording ??= record()))[index]),
  );
}
