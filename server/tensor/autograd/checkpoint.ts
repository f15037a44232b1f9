// Non-reentrant checkpointing: a region saves nothing, and runs again when one of its saved tensors is first needed.
import { touch, type Visit } from "../../memory/lifetimes";
import { session, withGradMode } from "../session";
import { TensorError } from "../shape";
import { alias, discard, type Tensor } from "../tensor";
import { Packed, SavedTensorHooks } from "./node";
import { markActivation } from "./record";

export interface Region {
  /** What running it again needs: the function and its arguments. */
  holds: readonly unknown[];
  /** Runs it again, returning early if `stop` is called. */
  rerun(): void;
  /** Unwinds `rerun`. Without it the whole region runs again, and not only up to its last saved tensor. */
  stop?: () => never;
}

export function withSavedTensorHooks<Result>(hooks: SavedTensorHooks, run: () => Result): Result {
  session.savedTensorHooks.push(hooks);
  try {
    return run();
  } finally {
    touch(session.savedTensorHooks.pop());
  }
}

class Placeholder extends Packed {
  tensor: Tensor | undefined = undefined;
  isReleased = false;

  constructor(private readonly checkpoint: Checkpoint | undefined) {
    super();
  }

  unpack(): Tensor {
    if (!this.tensor) this.checkpoint?.recompute();
    const { tensor } = this;
    if (!tensor) throw new TensorError("A checkpointed function saved fewer tensors when it ran again");
    if (this.checkpoint) this.tensor = undefined;
    return tensor;
  }

  override release(): void {
    this.isReleased = true;
  }

  trace(visit: Visit): void {
    visit(this.tensor);
    visit(this.checkpoint);
  }
}

export class Checkpoint extends SavedTensorHooks {
  /** Weak: each is kept alive by its node alone. */
  private readonly placeholders: Placeholder[] = [];
  /** How many have been filled by the running recomputation. */
  private refilled: number | undefined = undefined;
  private readonly autocast = { gpu: { ...session.autocast.gpu }, host: { ...session.autocast.host } };

  constructor(private readonly region: Region) {
    super();
  }

  pack(tensor: Tensor, unfinished?: Tensor): Packed {
    if (this.refilled === undefined) {
      this.placeholders.push(new Placeholder(this));
      return this.placeholders[this.placeholders.length - 1];
    }
    const placeholder = this.placeholders.at(this.refilled++);
    const detached = alias(tensor);
    detached.requiresGrad = tensor.requiresGrad;
    markActivation(tensor);
    if (placeholder && !placeholder.isReleased) placeholder.tensor = detached;
    if (this.refilled === this.placeholders.length && this.region.stop) {
      if (unfinished) discard(unfinished);
      this.region.stop();
    }
    return Object.assign(new Placeholder(undefined), { tensor: detached });
  }

  recompute(): void {
    const outer = { ...session.autocast };
    Object.assign(session.autocast, { gpu: { ...this.autocast.gpu }, host: { ...this.autocast.host } });
    this.refilled = 0;
    try {
      withSavedTensorHooks(this, () => withGradMode(true, () => this.region.rerun()));
    } finally {
      this.refilled = undefined;
      Object.assign(session.autocast, outer);
      if (!outer.gpu.enabled && !outer.host.enabled) session.clearAutocastCache();
    }
  }

  trace(visit: Visit): void {
    this.region.holds.forEach((held) => visit(held));
  }
}
