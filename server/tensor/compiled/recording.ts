// What a compiled region did while it was run as eager code, up to its end or to a graph break.
import { Allocation, type LayerScope } from "../../memory/log";
import type { Place } from "../../shared/place";
import type { MaybeTensor, Node } from "../autograd/node";
import type { ConvolutionPass, ConvolutionProblem } from "../kernels/convolution-problem";
import { type OperatorCall, session } from "../session";
import type { Storage, Tensor } from "../tensor";

export interface Call {
  name: string | undefined;
  inputs: readonly MaybeTensor[];
  outputs: readonly MaybeTensor[];
  saved: readonly MaybeTensor[];
  place: Place;
  scope: LayerScope | undefined;
  checkpoint: number;
  /** Its node of the autograd graph, if it has one, comes after this. */
  serial: number;
  /** How many events the log had when it ended. */
  eventCount: number;
  convolution: { problem: ConvolutionProblem; passes: ConvolutionPass[] } | undefined;
}

/** Where the gradient of one of the region's inputs goes. */
export interface Edge {
  node: Node;
  index: number;
}

const NONE: readonly never[] = [];
const codes = new Map<string | undefined, number>();

function codeOf(name: string | undefined): number {
  if (!codes.has(name)) codes.set(name, codes.size);
  return codes.get(name) ?? 0;
}

// Two independent 32-bit hashes.
const mixLow = (hash: number, value: number): number => Math.imul(hash ^ value, 0x01000193) + 1;
const mixHigh = (hash: number, value: number): number => Math.imul((hash << 5) + (hash >>> 27) + value, 0x9e3779b1);

export class Recording {
  readonly calls: Call[] = [];
  readonly firstSerial = session.serial;
  readonly firstEvent = session.log.events.length;
  /** Every tensor, in order of appearance. Two recordings of one form have like tensors in the same slots. */
  readonly tensors: Tensor[] = [];
  readonly slots = new Map<Tensor, number>();
  private readonly storageSlots = new Map<Storage, number>();
  private convolution: Call["convolution"];
  private low = 0;
  private high = 0;
  private sizesLow = 0;
  private sizesHigh = 0;

  note({ name, inputs, outputs, saved = NONE }: OperatorCall, checkpoint: number): void {
    const { log, serial } = session;
    const { convolution } = this;
    const place = log.currentPlace();
    const eventCount = log.events.length;
    this.calls.push({
      name,
      inputs,
      outputs,
      saved,
      place,
      scope: log.scope,
      checkpoint,
      serial,
      eventCount,
      convolution,
    });
    this.convolution = undefined;
    this.mix(codeOf(name));
    this.mix(checkpoint);
    this.mix(place.line);
    this.mix(Number(session.gradEnabled));
    for (const tensors of [inputs, outputs, saved])
      for (const tensor of tensors) this.mix(tensor ? this.slotOf(tensor) : -1);
  }

  noteConvolution(problem: ConvolutionProblem, pass: ConvolutionPass): void {
    (this.convolution ??= { problem, passes: [] }).passes.push(pass);
  }

  /** Equal for recordings that differ in their sizes alone. */
  form(): string {
    return `${this.low} ${this.high}`;
  }

  sizes(): string {
    return `${this.sizesLow} ${this.sizesHigh} ${this.allocations().length}`;
  }

  /** What the eager run allocated, but for the workspaces that libraries keep. */
  allocations(from = this.firstEvent, to?: number): Allocation[] {
    const events = session.log.events.slice(from, to);
    return events.filter((event): event is Allocation => event instanceof Allocation && event.role !== "workspace");
  }

  made(storage: Storage): boolean {
    return storage.id > this.firstSerial;
  }

  owns(node: Node | undefined): boolean {
    return node !== undefined && !node.leaf && node.sequence > this.firstSerial;
  }

  /** The region's nodes that lead to `outputs`, latest first, and the edges that leave the region. */
  historyOf(outputs: readonly Tensor[]): { nodes: Node[]; edges: Edge[] } {
    const nodes = new Set(outputs.flatMap(({ gradFn }) => gradFn ?? []));
    const reached = new Map<Node, Set<number>>();
    for (const node of nodes) {
      node.next.forEach((next, at) => {
        if (next && this.owns(next)) nodes.add(next);
        else if (next) reached.set(next, (reached.get(next) ?? new Set<number>()).add(node.nextIndex[at]));
      });
    }
    const edges = [...reached].flatMap(([node, indices]) => [...indices].map((index) => ({ node, index })));
    return { nodes: [...nodes].sort((a, b) => b.sequence - a.sequence), edges };
  }

  private slotOf(tensor: Tensor): number {
    let slot = this.slots.get(tensor);
    if (slot !== undefined) return slot;
    slot = this.tensors.push(tensor) - 1;
    this.slots.set(tensor, slot);
    const { storage, shape, strides } = tensor;
    if (!this.storageSlots.has(storage)) this.storageSlots.set(storage, slot);
    this.mix(this.storageSlots.get(storage) ?? 0);
    this.mix(codeOf(tensor.dtype.name));
    this.mix(tensor.onGpu ? tensor.device.index : -1);
    this.mix(Number(tensor.requiresGrad) + 2 * Number(tensor.parameterId > 0) + 4 * Number(this.made(storage)));
    for (let dim = 0; dim < shape.length; dim++) {
      // Dynamo never makes a size of 0 or 1 symbolic.
      this.mix(Math.min(shape[dim], 2) + 4 * Number(strides[dim] === 0) + 8 * Number(strides[dim] === 1));
      this.sizesLow = mixLow(mixLow(this.sizesLow, shape[dim]), strides[dim]);
      this.sizesHigh = mixHigh(mixHigh(this.sizesHigh, shape[dim]), strides[dim]);
    }
    return slot;
  }

  private mix(value: number): void {
    this.low = mixLow(this.low, value);
    this.high = mixHigh(this.high, value);
  }
}
