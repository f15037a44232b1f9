// The models of cuDNN's buffers against the sweeps recorded on an H100.
import { describe, expect, test } from "vitest";
import { PASSES, readConvolutionSweep } from "../../bench/gpu/convolution-sweep";
import { fftBytes } from "../../server/tensor/kernels/convolution-problem";
import { convolutionScratchBytes } from "../../server/tensor/kernels/convolution-scratch";
import { recurrentReserveBytes, recurrentWorkspaceBytes } from "../../server/tensor/kernels/recurrent-scratch";
import { readRecording } from "./recordings";

const shareWithin = (errors: number[], limit: number) =>
  errors.filter((error) => error <= limit).length / errors.length;

describe("convolution scratch, on convolutions left out of the fit", () => {
  const leftOut = readConvolutionSweep().filter(({ heldOut }) => heldOut);
  const samples = leftOut.filter(({ operandBytes }) => operandBytes >= 2 ** 25);

  test.each(PASSES)("%s pass of the large ones", (pass) => {
    const errors = samples.map(
      ({ problem, scratch, operandBytes }) =>
        Math.abs(convolutionScratchBytes(problem, pass) - scratch[pass]) / operandBytes,
    );
    expect(errors.length).toBeGreaterThan(4000);
    expect(shareWithin(errors, 0.1)).toBeGreaterThan(0.87);
  });

  test("a weight gradient that is taken to go by FFT mostly does", () => {
    const errors = leftOut
      .filter(({ problem }) => convolutionScratchBytes(problem, "weight") === fftBytes(problem))
      .map(({ problem, scratch }) => Math.abs(fftBytes(problem) / scratch.weight - 1));
    expect(errors.length).toBeGreaterThan(15);
    expect(shareWithin(errors, 0.01)).toBeGreaterThan(0.75);
  });
});

describe("recurrent layers", () => {
  const rows = readRecording("recurrent").map((row) => {
    const [forward, , evaluation] = row.phases.map((events) => events.filter((bytes) => bytes > 0));
    const problem = {
      ...row,
      mode: row.mode.toLowerCase(),
      tokens: row.steps * row.batch,
      directions: row.bidirectional ? 2 : 1,
      elementBytes: row.dtype === "float32" ? 4 : 2,
      dropout: row.dropout > 0,
      training: true,
      mayPersist: true,
    };
    return { problem, workspace: forward.at(-2), reserve: forward.at(-1), evaluation: evaluation.at(-1) };
  });

  test("the reserve kept for backward is exact but for alignment", () => {
    expect(
      Math.max(...rows.map(({ problem, reserve }) => Math.abs(recurrentReserveBytes(problem) - reserve))),
    ).toBeLessThan(4096);
  });

  test.each([
    ["workspace", true],
    ["evaluation", false],
  ])("the %s size is nearly always close", (field, training) => {
    const errors = rows.map((row) => Math.abs(recurrentWorkspaceBytes({ ...row.problem, training }) / row[field] - 1));
    expect(shareWithin(errors, 0.05)).toBeGreaterThan(0.98);
  });
});
