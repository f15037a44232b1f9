// The graph that differentiable operators record.
import { touch, Traced, type Visit } from "../../memory/lifetimes";
import type { LayerScope } from "../../memory/log";
import type { Place } from "../../shared/place";
import { session } from "../session";
import { TensorError } from "../shape";
import { alias, type Tensor } from "../tensor";

export type MaybeTensor = Tensor | undefined;

/**
 * Gives a gradient for each input; the engine sums and casts each to its input's shape and type. `grad` is that of the
 * first output and `grads` those of all, where an unused output has none. Read tensors only from `saved`: those that
 * the closure captures are dead, and good only for their layout.
 */
export type Backward = (
  grad: Tensor,
  saved: Tensor[],
  needs: readonly boolean[],
  grads: readonly MaybeTensor[],
) => readonly MaybeTensor[];

/** What a node holds in place of a tensor while saved-tensor hooks are active. */
export abstract class Packed extends Traced {
  private history: Node | undefined = undefined;
  private outputIndex = 0;

  protected abstract unpack(): Tensor;

  /** Remembers the tensor's place in the graph, which hooks need not preserve. */
  from(history: Node | undefined, outputIndex: number): this {
    this.history = history;
    this.outputIndex = outputIndex;
    return this;
  }

  restore(): Tensor {
    const data = this.unpack();
    touch(data);
    const { history: gradFn, outputIndex } = this;
    return Object.assign(alias(data), { gradFn, outputIndex, requiresGrad: gradFn !== undefined });
  }

  /** Called when the node lets go of it. */
  release(): void {}
}

export abstract class SavedTensorHooks extends Traced {
  /** `unfinished` is the output of an operator that, in the real framework, has not run yet when it saves this. */
  abstract pack(tensor: Tensor, unfinished?: Tensor): Packed;
}

export abstract class TensorHook extends Traced {
  /** Whether it runs after the gradient has been added to the leaf, and is given the leaf. */
  afterAccumulation = false;
  outputIndex = 0;
  abstract run(grad: Tensor): MaybeTensor;
}

export const NONE: readonly never[] = [];

/** Where a node stands in one backward pass. It is kept on the node, since a table of them is slow. */
export interface Pending {
  readonly pass: object;
  readonly node: Node;
  /** The same for the pass that this one runs inside. */
  readonly outer: Pending | undefined;
  /** Edges into the node that have not delivered yet. */
  waiting: number;
  grads: readonly MaybeTensor[];
  /** Whether it leads to a wanted gradient. */
  runs: boolean;
  wanted: boolean;
}

export class Node extends Traced {
  /** Later nodes run first. */
  sequence = ++session.serial;
  /** For each input, the node that takes its gradient, and as which output. */
  next: readonly (Node | undefined)[] = NONE;
  nextIndex: readonly number[] = NONE;
  /** For their layout only: a node does not keep its outputs alive. */
  outputs: readonly MaybeTensor[] = NONE;
  saved: (Tensor | Packed | undefined)[] | undefined = undefined;
  released = false;
  hooks: TensorHook[] | undefined = undefined;
  /** The tensor whose `grad` this node adds to. */
  leaf: MaybeTensor = undefined;
  /** Whatever else its backward function needs kept alive. */
  context: Traced | undefined = undefined;
  place: Place | undefined = undefined;
  pending: Pending | undefined = undefined;
  readonly scope: LayerScope | undefined = session.log.scope;

  constructor(
    readonly name: string,
    readonly backward: Backward,
  ) {
    super();
  }

  /** Slots that were saved as undefined stay so. */
  unpack(): Tensor[] {
    if (this.released) {
      throw new TensorError("Trying to backward through the graph a second time, after its saved tensors were freed");
    }
    return (this.saved?.map((held) => (held instanceof Packed ? held.restore() : held)) ?? []) as Tensor[];
  }

  release(): void {
    if (!this.saved) return;
    for (const held of this.saved) {
      if (!held) continue;
      touch(held);
      if (held instanceof Packed) held.release();
      this.released = true;
    }
    this.saved = undefined;
  }

  trace(visit: Visit): void {
    for (const node of this.next) visit(node);
    if (this.saved) for (const held of this.saved) visit(held);
    if (this.hooks) for (const hook of this.hooks) visit(hook);
    visit(this.leaf);
    visit(this.context);
  }
}
