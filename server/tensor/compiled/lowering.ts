// Decides which operators of one pass get a buffer. The others are formulas, computed inside whatever reads them.
import { filledFor, type Op, usersIn } from "./graph";

/** Inductor's limits on a formula: one with several users, and any at all. */
const MAX_SHARED_READS = 4;
const MAX_READS = 8;
const MAX_STEPS = 30;
/** A reduction over fewer elements is written out as a formula. */
const MIN_REDUCED = 8;

export interface Read {
  /** Each element is read for the result's element of the same position, or of the same row. */
  isAligned: boolean;
  /** Every element is read, in some order. */
  isWhole: boolean;
}

/** One loop nest or library call, before fusion. */
export interface Task {
  op: Op;
  reads: ReadonlyMap<Op, Read>;
  writes: Op[];
}

interface Formula {
  reads: Map<Op, Read>;
  steps: Set<Op>;
}

interface Length {
  reads: number;
  steps: number;
}

const PLAIN: Read = { isAligned: true, isWhole: true };

function merge(reads: Map<Op, Read>, buffer: Op, read: Read): void {
  const other = reads.get(buffer) ?? PLAIN;
  const isPlain = read === PLAIN && other === PLAIN;
  const [isAligned, isWhole] = [read.isAligned && other.isAligned, read.isWhole && other.isWhole];
  reads.set(buffer, isPlain ? PLAIN : { isAligned, isWhole });
}

function readThrough(operand: Op, consumer: Op): Read {
  if (consumer.traits.movesElements || operand === filledFor(consumer)) return { isAligned: false, isWhole: false };
  for (let view = operand; view.kind === "view"; view = view.inputs[0]) {
    if (view.traits.movesElements) return { isAligned: false, isWhole: operand.numel >= operand.root.numel };
  }
  return PLAIN;
}

class Lowering {
  readonly tasks: Task[] = [];
  /** Only for operators that have no buffer yet. */
  private readonly formulas = new Map<Op, Formula>();
  /** What each look-up adds to a formula that has another on the same input. */
  private readonly lookUps = new Map<Op, Length>();
  private readonly tuples = new Map<Op, Task>();
  private readonly users: Op[][];

  constructor(
    ops: readonly Op[],
    private readonly outputs: ReadonlySet<Op>,
  ) {
    this.users = usersIn(ops, ops.reduce((most, op) => Math.max(most, op.id), 0) + 1);
    for (const op of ops) this.lower(op);
  }

  private lower(op: Op): void {
    if (op.kind === "input" || op.kind === "tangent") return;
    if (op.kind === "result") return void this.tuples.get(op.inputs[0])?.writes.push(op);
    if (op.kind !== "view") {
      for (const { root } of op.inputs) {
        if (op.kind === "kernel" || (op.traits.rereads && this.readCount(root) > 1)) this.store(root);
      }
      this.formulas.set(op, this.formulaOf(op));
      if (op.traits.isLookUp) this.noteLookUp(op);
      const isUnrolled = op.kind === "reduction" && !op.traits.isTuple && op.inputs[0].numel < MIN_REDUCED * op.numel;
      if ((op.kind !== "pointwise" && !isUnrolled) || op.traits.isStored) return this.store(op);
    }
    if (this.outputs.has(op) || this.isWorthStoring(op)) this.store(op.root);
  }

  private readCount(op: Op): number {
    return this.formulas.get(op)?.reads.size ?? 0;
  }

  private isWorthStoring(op: Op): boolean {
    const formula = this.formulas.get(op.root);
    if (!formula) return false;
    const { reads, steps } = this.lengthOf(formula);
    if (reads > MAX_READS || reads + steps > MAX_STEPS) return true;
    const users = this.users[op.id];
    if (users.length < 2) return false;
    return reads > MAX_SHARED_READS || (reads > 1 && users.some((user) => user.kind === "kernel"));
  }

  private lengthOf({ reads, steps }: Formula): Length {
    const length = { reads: reads.size, steps: steps.size };
    const repeated = this.lookUps.size > 0 ? [...steps].flatMap((step) => this.lookUps.get(step) ?? []) : [];
    for (const each of repeated.slice(1)) {
      length.reads += each.reads;
      length.steps += each.steps;
    }
    return length;
  }

  /** A bias or a statistic is the same for neighbouring positions, so it is read only once. */
  private noteLookUp(op: Op): void {
    const [{ root }] = op.inputs;
    const source = this.formulas.get(root);
    const reads = [...(source?.reads.keys() ?? [root])].filter(({ numel }) => numel >= root.numel).length;
    this.lookUps.set(op, { reads, steps: source?.steps.size ?? 0 });
  }

  private formulaOf(op: Op): Formula {
    const reads = new Map<Op, Read>();
    const steps = new Set([op]);
    for (const operand of op.inputs) {
      if (operand === op.traits.ignores) continue;
      const outer = readThrough(operand, op);
      const inner = this.formulas.get(operand.root);
      if (!inner) merge(reads, operand.root, outer);
      for (const step of inner?.steps ?? []) steps.add(step);
      for (const [buffer, read] of inner?.reads ?? []) {
        merge(reads, buffer, read);
        merge(reads, buffer, outer);
      }
    }
    return { reads, steps };
  }

  private store(op: Op): void {
    const formula = this.formulas.get(op);
    if (!formula) return;
    this.formulas.delete(op);
    const task = { op, reads: formula.reads, writes: op.traits.isTuple ? [] : [op] };
    if (op.traits.isTuple) this.tuples.set(op, task);
    this.tasks.push(task);
  }
}

/** `ops` are in the order of running. Whatever they read and do not include is in memory already. */
export function lower(ops: readonly Op[], outputs: ReadonlySet<Op>): Task[] {
  return new Lowering(ops, outputs).tasks;
}
