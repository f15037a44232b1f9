// Recurrent layers as cuDNN runs them, and the fused cells for single steps.
import { autocastActive, autocasting } from "../autocast";
import type { MaybeTensor } from "../autograd/node";
import { record, recordMany } from "../autograd/record";
import { areApart, deviceName } from "../checks";
import { bfloat16, float16 } from "../dtype";
import { cast } from "../ops/copy";
import { linear } from "../ops/matmul";
import { pointwise } from "../ops/pointwise";
import { complain } from "../rulebook";
import { session } from "../session";
import { contiguousStrides, sameShape, showShape, type Shape } from "../shape";
import { alias, emptyLike, keep, scratch, type Tensor } from "../tensor";
import {
  GATES,
  recurrentReserveBytes,
  recurrentWorkspaceBytes,
  type RecurrentMode,
  type RecurrentProblem,
} from "./recurrent-scratch";
import { check, fresh, gradientFor, packed, usesCudnn } from "./support";

export interface RecurrentOptions {
  mode: RecurrentMode;
  layers: number;
  directions: number;
  dropout: number;
  training: boolean;
  batchFirst: boolean;
}

/** The widest gated layer whose backward pass runs in the persistent kernels. */
const PERSISTENT_BACKWARD_HIDDEN = 128;
/** cuDNN's random-number states for dropout between layers. */
const DROPOUT_STATE_BYTES_PER_MULTIPROCESSOR = 49152;

function swapTimeAndBatch(x: Tensor): Tensor {
  const swap = ([first, second, ...rest]: Shape): Shape => [second, first, ...rest];
  return alias(x, swap(x.shape), swap(x.strides));
}

/** One buffer for all the weights, and a view of it in each one's shape. */
function flatLike(weights: readonly Tensor[], dtype = weights[0].dtype): Tensor[] {
  const total = weights.reduce((count, weight) => count + weight.numel, 0);
  const buffer = fresh(weights[0], [total], dtype);
  let end = 0;
  return weights.map(({ shape, numel }) => alias(buffer, shape, contiguousStrides(shape), (end += numel) - numel));
}

/** Autocast runs cuDNN's recurrent kernels in float16, whichever type it was asked for. */
function lowerWeights(weights: readonly Tensor[]): Tensor[] {
  return flatLike(weights, float16).map((copy, index) =>
    record("CopyBackwards", copy, [weights[index]], [], (grad) => [cast(grad, weights[index].dtype)]),
  );
}

function describe(x: Tensor, states: readonly Tensor[], options: RecurrentOptions): RecurrentProblem {
  const hidden = states[states.length - 1].size(-1);
  const projected = states[0].size(-1) !== hidden;
  return {
    ...options,
    tokens: x.numel / x.size(-1),
    batch: states[0].size(1),
    inputs: x.size(-1),
    hidden,
    elementBytes: x.dtype.bytes,
    dropout: options.dropout > 0,
    packed: x.rank === 2,
    mayPersist: !projected && x.dtype !== bfloat16,
  };
}

function keepDropoutState(x: Tensor): void {
  const key = `cudnnDropout:${x.device.index}`;
  if (session.workspaces.has(key)) return;
  const bytes = DROPOUT_STATE_BYTES_PER_MULTIPROCESSOR * session.gpu.multiprocessors;
  session.workspaces.set(key, scratch(bytes, x.device, "workspace"));
}

function runLayers(
  x: Tensor,
  states: readonly Tensor[],
  weights: readonly Tensor[],
  options: RecurrentOptions,
): Tensor[] {
  const timeMajor = (tensor: Tensor): Tensor =>
    options.batchFirst && x.rank === 3 ? swapTimeAndBatch(tensor) : tensor;
  const problem = describe(x, states, options);
  const workspace = (backward: boolean): Tensor => {
    const persists = !backward || options.mode === "rnn" || problem.hidden <= PERSISTENT_BACKWARD_HIDDEN;
    const bytes = recurrentWorkspaceBytes({ ...problem, mayPersist: problem.mayPersist && persists });
    return scratch(x.onGpu ? bytes : 0, x.device);
  };
  if (x.onGpu && options.training && options.dropout > 0) keepDropoutState(x);
  const input = packed(timeMajor(x));
  const output = fresh(x, input.shape.with(-1, options.directions * states[0].size(-1)));
  const outputs = [timeMajor(output), ...states.map((state) => fresh(x, state.shape))];
  const flattened = weights.every((weight) => weight.storage === weights[0].storage) && x.dtype !== bfloat16;
  const weightCopy = flattened || !x.onGpu ? undefined : flatLike(weights)[0];
  const working = workspace(false);
  const reserve = scratch(recurrentReserveBytes(problem), x.device);
  keep(input, working);
  const inputs = [x, ...states, ...weights];
  return recordMany(
    "CudnnRnn",
    outputs,
    inputs,
    [...inputs, outputs[0], reserve, weightCopy],
    (_grad, [savedInput], needs, grads) => {
      const upstream = outputs.map((out, index) => grads[index] ?? fresh(out, out.shape));
      const copies = [packed(timeMajor(savedInput)), packed(timeMajor(upstream[0]))];
      const gradients = [timeMajor(fresh(x, input.shape)), ...states.map((state) => fresh(x, state.shape))];
      keep(workspace(true), ...copies);
      if (needs.slice(gradients.length).includes(true)) {
        const again = packed(timeMajor(savedInput));
        gradients.push(...flatLike(weights));
        keep(workspace(true), again);
      }
      keep(...upstream, ...gradients);
      return gradients;
    },
  );
}

function checkPlaces(x: Tensor, role: string, other: Tensor): void {
  if (!areApart(x, other)) return;
  const found = `found input tensor at ${deviceName(x)} and ${role} tensor at ${deviceName(other)}`;
  complain(`Input and ${role} tensors are not at the same device, ${found}`);
}

/** Gives the output and the final states. A packed input is `[tokens, features]`. */
export function recurrent(
  x: Tensor,
  states: readonly Tensor[],
  weights: readonly Tensor[],
  options: RecurrentOptions,
): Tensor[] {
  const features = weights[0].size(1);
  check(
    x.size(-1) === features,
    () => `input.size(-1) must be equal to input_size. Expected ${features}, got ${x.size(-1)}`,
  );
  const batch = x.rank === 3 ? x.shape[options.batchFirst ? 0 : 1] : states[0].size(1);
  const expected = [options.layers * options.directions, batch];
  check(
    sameShape(states[0].shape.slice(0, 2), expected),
    () => `Expected hidden size (${expected.join(", ")}, ${states[0].size(-1)}), got ${showShape(states[0].shape)}`,
  );
  checkPlaces(x, "parameter", weights[0]);
  checkPlaces(x, "hidden", states[0]);
  if (x.dtype !== weights[0].dtype && !autocastActive())
    complain(
      `RNN input dtype (torch.${x.dtype.name}) does not match weight dtype (torch.${weights[0].dtype.name})`,
      "value",
    );
  if (x.onGpu && !usesCudnn(x))
    session.assume("A recurrent layer is sized as cuDNN runs it, though cuDNN is switched off");
  if (!x.onGpu || !session.autocast.gpu.enabled) return runLayers(x, states, weights, options);
  const lowered = weights[0].dtype === float16 ? weights : lowerWeights(weights);
  const loweredStates = states.map((state) => cast(state, float16));
  const outputs = runLayers(cast(x, float16), loweredStates, lowered, options);
  keep(x, ...states);
  return outputs;
}

function gatedCell(
  mode: "lstm" | "gru",
  x: Tensor,
  states: Tensor[],
  weights: Tensor[],
  biases: MaybeTensor[],
): Tensor[] {
  const gates = [linear(x, weights[0]), linear(states[0], weights[1])];
  const carried = states[states.length - 1];
  const [batch, hidden] = carried.shape;
  const activations = fresh(gates[0], [batch, hidden * (mode === "lstm" ? GATES.lstm : 5)]);
  const outputs = states.map(() => fresh(gates[0], carried.shape));
  const saved = [...gates, carried, ...biases, activations, mode === "lstm" ? outputs[1] : undefined];
  return recordMany("FusedCell", outputs, [...gates, carried, ...biases], saved, () => {
    const ofInput = emptyLike(gates[0]);
    const ofHidden = mode === "lstm" ? ofInput : emptyLike(gates[1]);
    return [ofInput, ofHidden, fresh(gates[0], carried.shape), ...biases.map((bias) => gradientFor(true, bias))];
  });
}

export const recurrentCell = autocasting(
  "lstm_cell",
  (
    mode: RecurrentMode,
    x: Tensor,
    states: Tensor[],
    ofInput: Tensor,
    ofHidden: Tensor,
    ...biases: MaybeTensor[]
  ): Tensor[] => {
    if (mode !== "rnn") return gatedCell(mode, x, states, [ofInput, ofHidden], biases);
    const fromHidden = linear(states[0], ofHidden, biases[1]);
    const fromInput = linear(x, ofInput, biases[0]);
    const out = pointwise("tanh", [pointwise("add", [fromHidden, fromInput], true)]);
    keep(fromInput);
    return [out];
  },
);
