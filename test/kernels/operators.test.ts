// Each program of the operator sweep, against what it allocated on an H100.
import { describe, expect, test } from "vitest";
import { profile, replayProgram } from "./allocations";
import { readRecording } from "./recordings";

/** Scalars and a library's bookkeeping are not all modelled. As a share of the program's peak. */
const TOLERANCE = 0.02;

/** Programs whose memory is known to differ, by a pattern in their inputs and call. */
const KNOWN_GAPS: [RegExp, string][] = [
  [/last\(t\((6, 20, 28|64, 56, 56), 32, dtype=f(32|16)\)\).*w, b, True/, "cuDNN's channels-last scratch, up to 2 MiB"],
  [/k = t\(3, 2000.*bf16/, "partial results when one query attends to many keys"],
  [/embedding_bag.*sparse=True/, "a sparse gradient's indices"],
  [/proj_size/, "the reserve of a projected LSTM"],
  [/z = t\(300, 90\); F.kl_div/, "masks in the gradient of the target"],
  [/autograd.grad\(F.(batch_norm|group_norm|instance_norm\(x, None|conv2d\(x, w, None)/, "the output is freed late"],
];

/** The size of a convolution's scratch space has tests of its own, so sizes that no tensor has are left out. */
function withoutScratch(recorded: number[][], tensors: number[][]): number[][] {
  const sizes = new Set(tensors.flat().map(Math.abs));
  return recorded.map((events) => events.filter((bytes) => sizes.has(Math.abs(bytes))));
}

function matches(recorded): boolean {
  const { phases, notes } = replayProgram(recorded);
  expect(notes).toEqual([]);
  const real = profile(recorded.call.includes("F.conv") ? withoutScratch(recorded.phases, phases) : recorded.phases);
  const ours = profile(phases);
  expect(ours).toHaveLength(real.length);
  const slack = TOLERANCE * Math.max(...real.map(({ peak }) => peak), ...recorded.phases.flat());
  return real.every(
    ({ peak, end }, at) => Math.abs(ours[at].peak - peak) <= slack && Math.abs(ours[at].end - end) <= slack,
  );
}

const programs = readRecording("operators");

describe.each([...new Set(programs.map(({ family }) => family))])("%s", (family) => {
  for (const recorded of programs.filter((program) => program.family === family)) {
    const name = `${recorded.inputs}; ${recorded.call} ${recorded.context}`;
    const gap = KNOWN_GAPS.find(([pattern]) => pattern.test(name));
    test(gap ? `${name} (known gap: ${gap[1]})` : name, () => expect(matches(recorded)).toBe(!gap));
  }
});
