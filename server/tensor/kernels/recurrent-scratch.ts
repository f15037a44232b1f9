// The sizes of cuDNN's two buffers for a recurrent layer, fitted to bench/gpu/sweep_cudnn.py.

export type RecurrentMode = "lstm" | "gru" | "rnn";

export interface RecurrentProblem {
  mode: RecurrentMode;
  /** Time steps times batch size. */
  tokens: number;
  batch: number;
  inputs: number;
  hidden: number;
  layers: number;
  directions: number;
  elementBytes: number;
  training: boolean;
  dropout: boolean;
  /** A `PackedSequence`, which is already in the order that cuDNN copies other input into. */
  packed: boolean;
  /** Whether the kernels that hold a small layer's weights in registers may be used. */
  mayPersist: boolean;
}

export const GATES: Record<RecurrentMode, number> = { lstm: 4, gru: 3, rnn: 1 };

/** Hidden-sized vectors kept for backward, per token, layer and direction. */
const RESERVED_VECTORS: Record<RecurrentMode, number> = { lstm: 6, gru: 7, rnn: 2 };

const BYTES_PER_STREAM = 8 * 2 ** 20;

interface WorkspaceTerms {
  /** The widest layer that runs in the persistent kernels. */
  persistentHidden: number;
  /** Hidden-sized vectors per sequence and layer, with one direction and with two. */
  state: readonly number[];
  /** Hidden-sized vectors per token that a persistent input-gradient pass adds. */
  persistentInputPass: number;
  /** Hidden-sized vectors per token in the weight-gradient pass: by direction, then for the persistent kernels. */
  weightPass?: readonly (readonly number[])[];
}

const TERMS: Record<RecurrentMode, WorkspaceTerms> = {
  lstm: { persistentHidden: 192, state: [10, 24], persistentInputPass: 12 },
  gru: {
    persistentHidden: 192,
    state: [5, 14],
    persistentInputPass: 14,
    weightPass: [
      [4, 18],
      [12, 24],
    ],
  },
  rnn: {
    persistentHidden: 384,
    state: [5, 14],
    persistentInputPass: 9,
    weightPass: [
      [4, 13],
      [10, 19],
    ],
  },
};

export function recurrentReserveBytes(problem: RecurrentProblem): number {
  const { tokens, hidden, layers, directions } = problem;
  if (!problem.training) return 0;
  const vectors = tokens * hidden * directions;
  const dropoutBits = problem.dropout ? vectors * directions * (layers - 1) : 0;
  return (
    vectors * (RESERVED_VECTORS[problem.mode] * layers - 1) * problem.elementBytes + Math.ceil(dropoutBits / 8) + 256
  );
}

/** One buffer serves every pass, so it is as large as the greediest needs. */
export function recurrentWorkspaceBytes(problem: RecurrentProblem): number {
  const { inputs, hidden, layers, directions } = problem;
  const terms = TERMS[problem.mode];
  const gates = GATES[problem.mode];
  const persistent = problem.mayPersist && !problem.packed && hidden <= terms.persistentHidden ? 1 : 0;
  const uncopied = problem.packed ? inputs + directions * hidden : 0;
  let perToken = inputs + hidden * ((directions === 1 ? gates + 1 : 2 * gates + 6) + 4 * gates * persistent) - uncopied;
  if (problem.training) {
    const betweenLayers = layers > 1 ? directions * hidden : 0;
    const inputPass =
      3 * directions * (inputs + hidden) + betweenLayers + persistent * terms.persistentInputPass * hidden;
    const weightVectors = terms.weightPass?.[directions - 1][persistent];
    const weightPass = weightVectors ? 2 * inputs + weightVectors * hidden + persistent * betweenLayers : 0;
    const dropped = problem.dropout && directions === 1 ? betweenLayers : 0;
    // A plain stack of wide layers hands each gradient on without keeping it.
    const handedOn = directions === 1 && !persistent ? 2 * betweenLayers : 0;
    perToken = Math.max(perToken + dropped, Math.max(inputPass, weightPass) - handedOn - 2 * uncopied);
  }
  const weights = directions * gates * hidden * (inputs + hidden + 2 + (layers - 1) * ((directions + 1) * hidden + 2));
  const uncopiedStates = problem.packed ? directions * (problem.mode === "lstm" ? 4 : 2) : 0;
  const state = problem.batch * hidden * layers * (terms.state[directions - 1] - uncopiedStates);
  return (problem.tokens * perToken + weights + state) * problem.elementBytes + layers * directions * BYTES_PER_STREAM;
}
