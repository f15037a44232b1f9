// A backward function that reads a tensor from its closure, not from what was saved, keeps it alive in our model even
// where checkpointing or offloading has let it go.
import { expect, test } from "vitest";
import { profile, replayProgram } from "./allocations";
import { readRecording } from "./recordings";

const BACKWARD = "if loss.requires_grad: loss.backward()";
const programs = readRecording("operators").filter(({ call }) => !call.includes("autograd.grad"));

function heldBeforeBackward(recorded, backward) {
  const program = `torch.autograd.graph.save_on_cpu().__enter__()\n${recorded.program.replace(BACKWARD, backward)}`;
  return profile(replayProgram({ ...recorded, program }).phases).at(-2).end;
}

test.each([...new Set(programs.map(({ family }) => family))])("%s: what is offloaded leaves the GPU", (family) => {
  const keeping = programs
    .filter((recorded) => recorded.family === family)
    .filter((recorded) => heldBeforeBackward(recorded, BACKWARD) !== heldBeforeBackward(recorded, "pass"));
  expect(keeping.map(({ inputs, call }) => `${inputs}; ${call}`)).toEqual([]);
});
