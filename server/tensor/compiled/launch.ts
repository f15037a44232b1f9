// Plays a compiled program into the log, and puts one node in the place of the region's eager history.
import { touch, touchAll } from "../../memory/lifetimes";
import { Allocation, type Cache } from "../../memory/log";
import { type MaybeTensor, Node, Packed } from "../autograd/node";
import { attach } from "../autograd/record";
import { uint8 } from "../dtype";
import { allocateConvolutionScratch } from "../kernels/convolution-scratch";
import { useBlas } from "../ops/matmul";
import { session } from "../session";
import { contiguousStrides } from "../shape";
import { empty, emptyLike, scratch, Tensor } from "../tensor";
import { autotune } from "./autotuning";
import type { Step } from "./buffers";
import type { Op } from "./graph";
import type { Program } from "./program";
import type { Call, Edge, Recording } from "./recording";

export interface LaunchOptions {
  /** Where a CUDA graph keeps its memory. */
  graphCache: Cache | undefined;
  /** Whether an output that gets no gradient is given zeros. At a graph break, real code would have dropped it. */
  fillsGradients: boolean;
}

type Origin = Pick<Call, "place" | "scope">;

const played = new WeakSet<readonly Step[]>();

const totalBytes = (items: readonly { bytes: number }[]): number => items.reduce((sum, { bytes }) => sum + bytes, 0);

class Buffers extends Map<Op, Tensor> {
  constructor(
    private readonly origins: readonly Origin[],
    /** How far the memory in use is under the most that the pass has used. Tuning may take that much. */
    private spareBytes: number,
  ) {
    super();
  }

  at(op: Op): MaybeTensor {
    return this.get(op.traits.overwrites ?? op);
  }

  play(steps: readonly Step[], graphCache: Cache | undefined): void {
    const { log, backwardPlace } = session;
    const { scope, cache } = log;
    log.cache = graphCache ?? cache;
    // A CUDA graph must own all the memory that it uses, so cuBLAS's is dropped before and after.
    if (graphCache) dropWorkspaces();
    try {
      for (const step of steps) this.take(step, !played.has(steps));
      played.add(steps);
    } finally {
      if (graphCache) dropWorkspaces();
      Object.assign(log, { scope, cache });
      session.backwardPlace = backwardPlace;
    }
  }

  private take({ op, library, replaces, allocates, sizes, frees, tuningCopies }: Step, isFirst: boolean): void {
    const { events } = session.log;
    const firstEvent = events.length;
    for (const buffer of replaces) touch(this.at(buffer));
    const passes = library?.convolution?.passes ?? [];
    this.chargeTo(op);
    const temporaries = library?.temporaries.map((bytes) => scratch(bytes, op.device));
    for (let at = 0; at < Math.max(allocates.length, passes.length); at++) {
      const buffer = allocates.at(at);
      if (buffer) this.chargeTo(buffer);
      if (buffer) this.set(buffer, empty([sizes[at]], uint8, buffer.device));
      if (library?.convolution && at < passes.length) {
        allocateConvolutionScratch(library.convolution.problem, passes[at], op.device);
      }
    }
    if (library?.usesBlas) useBlas(op.device);
    if (isFirst) {
      const kept = totalBytes(allocates);
      const spare = Math.max(0, this.spareBytes + totalBytes(replaces) - kept);
      if (tuningCopies) autotune(tuningCopies, spare, op.device);
      const passing = totalBytes(events.slice(firstEvent).filter((event) => event instanceof Allocation)) - kept;
      this.spareBytes = Math.max(spare, passing) + totalBytes(frees);
    }
    if (temporaries) touchAll(temporaries);
    for (const buffer of frees) touch(this.at(buffer));
  }

  private chargeTo(op: Op): void {
    const origin = this.origins.at(op.call);
    session.log.scope = origin?.scope;
    session.backwardPlace = origin?.place;
  }
}

function dropWorkspaces(): void {
  for (const [name, workspace] of session.workspaces) {
    if (!name.startsWith("blas")) continue;
    touch(workspace);
    session.workspaces.delete(name);
  }
}

/** An eager node holds what it saved until it ends. This one lets go of each tensor after its last use. */
class CompiledNode extends Node {
  private unpacked: Tensor[] | undefined;

  constructor(
    private readonly program: Program,
    private readonly origins: readonly Origin[],
    private readonly options: LaunchOptions,
  ) {
    super("CompiledFunction", (_grad, _saved, _needs, grads) => this.run(grads));
  }

  override unpack(): Tensor[] {
    this.unpacked = super.unpack();
    return [];
  }

  override release(): void {
    const hadTensors = this.saved?.some((held) => held !== undefined);
    if (this.unpacked) this.saved = this.saved?.filter((held) => held instanceof Packed);
    super.release();
    this.released ||= hadTensors === true;
  }

  private run(grads: readonly MaybeTensor[]): MaybeTensor[] {
    const { program, options } = this;
    const buffers = new Buffers(this.origins, 0);
    program.saved.forEach(
      (op, at) => this.unpacked?.[at] && buffers.set(op.traits.overwrites ?? op, this.unpacked[at]),
    );
    const tangents = this.tangents(grads);
    program.tangents.forEach((op, at) => tangents[at] && buffers.set(op, tangents[at]));
    buffers.play(program.backward, options.graphCache);
    touchAll([...tangents, ...program.unread.map((op) => buffers.at(op))]);
    return program.gradients.map((op, at) => {
      const like = this.next[at]?.outputs[this.nextIndex[at]];
      if (!op || !like) return undefined;
      const strides = like.isDense() ? like.strides : contiguousStrides(like.shape);
      const storage = buffers.at(op)?.storage;
      return storage ? new Tensor(storage, like.dtype, like.shape, strides) : emptyLike(like);
    });
  }

  /** The program expects a dense gradient for every output, though one serves all views of a storage. */
  private tangents(grads: readonly MaybeTensor[]): MaybeTensor[] {
    const served = new Set(this.outputs.map((output, at) => grads[at] && output?.storage));
    return this.outputs.map((output, at) => {
      const grad = grads[at];
      if (grad) return grad.isDense() && !this.options.graphCache ? grad : emptyLike(grad);
      if (!output || !this.options.fillsGradients || served.has(output.storage)) return undefined;
      served.add(output.storage);
      return emptyLike(output);
    });
  }
}

export function launch(program: Program, recording: Recording, edges: readonly Edge[], options: LaunchOptions): void {
  const { tensors } = recording;
  const origins = recording.calls.map(({ place, scope }) => ({ place, scope }));
  const buffers = new Buffers(origins, program.backward.length > 0 ? Infinity : 0);
  for (const [op, slot] of program.inputs) if (slot >= 0) buffers.set(op, tensors[slot]);
  const inputs = [...buffers.values()];
  // A CUDA graph reads from fixed addresses, so it copies the inputs that have none.
  const moving = options.graphCache ? [...buffers].filter(([op]) => !op.traits.isStatic) : [];
  const copies = moving.map(([, tensor]) => emptyLike(tensor));
  buffers.play(program.forward, options.graphCache);

  const roles = program.survivors.storages.map((slot) => tensors[slot].storage.allocation?.role);
  for (const { storage } of tensors) if (recording.made(storage)) storage.allocation = undefined;
  program.survivors.storages.forEach((slot, at) => {
    const allocation = buffers.at(program.outputs[at])?.storage.allocation;
    const role = roles[at];
    if (allocation && role && role !== "activation" && allocation.role === "temporary") allocation.role = role;
    tensors[slot].storage.allocation = allocation;
    touch(tensors[slot].storage);
  });
  const outputs = program.survivors.differentiable.map((slot) => tensors[slot]);
  const saved = program.saved.map((op) => buffers.at(op));
  for (const held of [inputs, copies, outputs, saved]) touchAll(held);
  if (outputs.length === 0) return;

  for (const output of outputs) if (recording.made(output.storage)) output.base = undefined;
  const node = new CompiledNode(program, origins, options);
  attach(node, outputs, [], saved);
  node.next = edges.map((edge) => edge.node);
  node.nextIndex = edges.map((edge) => edge.index);
}
