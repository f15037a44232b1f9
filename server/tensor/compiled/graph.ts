// The graph of one compiled region: its forward and backward passes, in the small operators that a compiler sees.
import type { Device } from "../device";
import type { DType } from "../dtype";
import type { ConvolutionPass, ConvolutionProblem } from "../kernels/convolution-problem";
import { numelOf, type Shape } from "../shape";

export type OpKind =
  /** A tensor that existed before the region. */
  | "input"
  /** The gradient of one of the region's outputs. */
  | "tangent"
  | "view"
  /** Each element is a formula of the inputs, so it can be computed inside whatever reads it. */
  | "pointwise"
  | "reduction"
  /** Writes at computed positions, so it needs a buffer of its own. Its inputs need none. */
  | "scatter"
  /** A library call, such as a matrix product. Its inputs must be in memory. */
  | "kernel"
  /** One of several results of a kernel or a reduction. */
  | "result";

export interface Layout {
  readonly shape: Shape;
  readonly dtype: DType;
  readonly device: Device;
}

export interface LibraryCall {
  /** The sizes of what it holds only while it runs. */
  temporaries: number[];
  usesBlas: boolean;
  /** The cost of running it again. */
  flops: number;
  convolution?: { problem: ConvolutionProblem; passes: ConvolutionPass[] };
}

export interface Traits {
  /** The partitioner may compute it again in the backward pass, and expects it to fuse with its neighbours. */
  isCheap?: boolean;
  /** It reads other positions than the one that it writes: a look-up, a pooling window, a transposed or partial view. */
  movesElements?: boolean;
  /** It reads each element several times, so a costly input is put in memory first. */
  rereads?: boolean;
  /** It works out its first input at positions of its own, so two of them on one input share no step. */
  isLookUp?: boolean;
  /** It puts a slice back in its place, so it reads what that slice was cut from at its own positions. */
  writesPart?: boolean;
  /** Its formula is too long, or too costly, to be repeated in each reader. */
  isStored?: boolean;
  /** An input whose layout alone it needs. That is saved all the same. */
  ignores?: Op;
  /** A reduction whose dimensions are not the last ones. */
  isOuter?: boolean;
  /** Its values are those of `result` operators. */
  isTuple?: boolean;
  /** An input that stays in memory anyway, such as a weight. */
  isStatic?: boolean;
  /** The input whose memory it overwrites. */
  overwrites?: Op;
  /** For a scatter that is a plain loop, and so can fuse: how many elements of its first input it writes. */
  updates?: number;
  library?: LibraryCall;
}

export class Op implements Layout {
  readonly shape: Shape;
  readonly dtype: DType;
  readonly device: Device;
  readonly numel: number;
  /** Zero off the GPU. */
  readonly bytes: number;

  constructor(
    /** Its position in the graph, which is after those of its inputs. */
    readonly id: number,
    readonly kind: OpKind,
    readonly inputs: readonly Op[],
    layout: Layout,
    readonly traits: Traits,
    /** The forward call that it came from, whose line it is charged to. */
    readonly call: number,
    /** Which checkpointed stretch it lies in, counted from 1; 0 for none. */
    readonly checkpoint: number,
  ) {
    this.shape = layout.shape;
    this.dtype = layout.dtype;
    this.device = layout.device;
    this.numel = numelOf(layout.shape);
    this.bytes = layout.device.kind === "gpu" && !traits.isTuple ? this.numel * layout.dtype.bytes : 0;
  }

  /** The operator whose memory it shares: itself, unless it is a view. */
  get root(): Op {
    return this.kind === "view" ? this.inputs[0].root : this;
  }
}

/** The buffer whose memory a scatter's result takes over. */
export const filledFor = (op: Op): Op | undefined => (op.traits.updates === undefined ? undefined : op.inputs[0]);

const isComplex = ({ dtype }: Layout): boolean => dtype.kind === "complex";

export const CHEAP: Traits = { isCheap: true };

export class Graph {
  readonly ops: Op[] = [];
  /** Given to the operators that are added next. */
  call = 0;
  checkpoint = 0;
  private readonly byFormula = new Map<string, Op>();

  add(kind: OpKind, inputs: readonly Op[], layout: Layout, traits: Traits = CHEAP): Op {
    // Inductor makes no code for complex numbers, and calls the eager kernel.
    const isEager = (kind === "pointwise" || kind === "reduction") && (isComplex(layout) || inputs.some(isComplex));
    const op = new Op(this.ops.length, isEager ? "kernel" : kind, inputs, layout, traits, this.call, this.checkpoint);
    this.ops.push(op);
    return op;
  }

  /** Like `add`, but the same formula of the same inputs is computed once, as is a cast that feeds three projections. */
  addOnce(formula: string, kind: OpKind, inputs: readonly Op[], layout: Layout, traits: Traits = CHEAP): Op {
    const key = `${formula} ${inputs.map((input) => input.id).join()} ${layout.shape.join()} ${layout.dtype.name}`;
    let op = this.byFormula.get(key);
    if (!op) this.byFormula.set(key, (op = this.add(kind, inputs, layout, traits)));
    return op;
  }

  cast(x: Op, dtype: DType): Op {
    return x.dtype === dtype ? x : this.addOnce("cast", "pointwise", [x], { shape: x.shape, dtype, device: x.device });
  }

  /** A formula of some operands, with the size of the largest and the type of the first. */
  map(operands: readonly (Op | undefined)[], dtype?: DType): Op {
    const inputs = operands.filter((operand) => operand !== undefined);
    const { shape, device } = inputs.reduce((a, b) => (b.numel > a.numel ? b : a));
    return this.add("pointwise", inputs, { shape, dtype: dtype ?? inputs[0].dtype, device });
  }

  zeros(layout: Layout): Op {
    return this.addOnce("zeros", "pointwise", [], layout);
  }

  /** A constant that is written into is nearly always zeros, and a graph makes those of one size only once. */
  shared(base: Op): Op {
    return base.kind === "pointwise" && base.inputs.length === 0 ? this.zeros(base) : base;
  }

  /** Writes `updates` elements into a copy of `base`, or into zeros. Another kernel fills the buffer first. */
  scatter(base: Op | undefined, operands: readonly Op[], layout: Layout, updates: number): Op {
    const filled = this.add("pointwise", [base ? this.shared(base) : this.zeros(layout)], layout, { isStored: true });
    return this.add("scatter", [filled, ...operands], layout, { updates });
  }

  reduce(x: Op, count: number, isOuter = false): Op {
    return this.add("reduction", [x], { shape: [count], dtype: x.dtype, device: x.device }, { isCheap: true, isOuter });
  }
}

/** `wanted` and what they are computed from, in the graph's order. The search stops at `known`, which it leaves out. */
export function ancestry(wanted: Iterable<Op>, known: ReadonlySet<Op> = new Set()): Op[] {
  const found = new Set<Op>();
  const pending = [...wanted];
  for (let op = pending.pop(); op; op = pending.pop()) {
    if (found.has(op) || known.has(op)) continue;
    found.add(op);
    pending.push(...op.inputs);
  }
  return [...found].sort((a, b) => a.id - b.id);
}

/** For each operator's id, those of `ops` that read it, each once. */
export function usersIn(ops: readonly Op[], size: number): Op[][] {
  const users = Array.from({ length: size }, (): Op[] => []);
  for (const op of ops) for (const { id } of op.inputs) if (users[id].at(-1) !== op) users[id].push(op);
  return users;
}
