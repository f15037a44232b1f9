// Tensors with a layout and no data, and the storages behind them.
import { touch, Traced, type Visit } from "../memory/lifetimes";
import type { Allocation } from "../memory/log";
import type { Role } from "../shared/report";
import type { Node, TensorHook } from "./autograd/node";
import type { Device } from "./device";
import { type DType, uint8 } from "./dtype";
import { session } from "./session";
import * as shapes from "./shape";
import type { Shape } from "./shape";
import type { Content, Influence } from "./values";

export class Storage extends Traced {
  readonly id = ++session.serial;
  /** Only sharding changes it, to free and refill a storage that tensors still point at. */
  allocation: Allocation | undefined;
  /** Its elements, if they follow from constants. */
  content: Content | undefined = undefined;
  /** Counts in-place writes. */
  version = 0;
  /** `session.serial` at each write that the framework counts. */
  writes: number[] | undefined = undefined;
  pinned = false;
  /** How many references a running backward pass has to tensors on it. */
  holds = 0;
  /** Its elements are choices among this many, such as a router's among experts, and taken to be spread evenly. */
  choices: number | undefined = undefined;
  /** The share of its elements that is taken to be non-zero, if not all. */
  density: number | undefined = undefined;
  /** Its elements were drawn at random between 0 and 1, at this `version`. */
  drawnAt: number | undefined = undefined;
  /** Its one element compares such a draw with a number, and this is the more probable outcome. */
  likely: boolean | undefined = undefined;

  constructor(
    readonly bytes: number,
    readonly device: Device,
  ) {
    super();
    const isOwn = device.kind !== "host" || device === (session.policy.ownHost ?? device);
    const logged = bytes > 0 && device.kind === session.measured && isOwn;
    this.allocation = logged ? session.log.allocate(bytes, device.index) : undefined;
    if (this.allocation && session.backwardPlace) this.allocation.place = session.backwardPlace;
  }

  trace(visit: Visit): void {
    visit(this.allocation);
  }
}

export type MemoryFormat = "contiguous" | "channelsLast" | "preserve";

export class Tensor extends Traced {
  numel: number;
  requiresGrad = false;
  /** A sparse gradient has a table's shape, and a storage that holds only the rows that were looked up. */
  sparse = false;
  /** Change it with `setGrad`. */
  grad: Tensor | undefined = undefined;
  gradFn: Node | undefined = undefined;
  /** Which of `gradFn`'s outputs this is. */
  outputIndex = 0;
  /** The node that adds to a leaf's `grad`. */
  accumulator: Node | undefined = undefined;
  /** The tensor that this one views. */
  base: Tensor | undefined = undefined;
  /** The base's `gradFn` when this view's own was set. If they differ, the base has been written to since. */
  baseGradFn: Node | undefined = undefined;
  /** A leaf's gradient hooks. Those of other tensors are on their `gradFn`. */
  hooks: TensorHook[] | undefined = undefined;
  /** Non-zero for a model's parameter and its views. Set it with `markParameter`. */
  parameterId = 0;
  /** How many references a running backward pass has to it, through views too. */
  holds = 0;
  /** Which part of its storage it views varies with a loop's passes. */
  influence: Influence | undefined = undefined;
  /** The object that stands for it in the interpreted program. */
  wrapper: (Traced & { attrs: object | undefined }) | undefined = undefined;

  constructor(
    public storage: Storage,
    public dtype: DType,
    public shape: Shape,
    public strides: Shape,
    public offset = 0,
  ) {
    super();
    this.numel = shapes.numelOf(shape);
  }

  get device(): Device {
    return this.storage.device;
  }

  get rank(): number {
    return this.shape.length;
  }

  get bytes(): number {
    return this.numel * this.dtype.bytes;
  }

  get onGpu(): boolean {
    return this.storage.device.kind === "gpu";
  }

  size(dim: number): number {
    return this.shape[shapes.wrapDim(dim, this.shape.length)] ?? 1;
  }

  stride(dim: number): number {
    return this.strides[shapes.wrapDim(dim, this.shape.length)] ?? 1;
  }

  isContiguous(format: MemoryFormat = "contiguous"): boolean {
    if (format !== "channelsLast") return shapes.isContiguous(this.shape, this.strides);
    if (this.rank !== 4 && this.rank !== 5) return false;
    return shapes.isDenseInOrder(this.shape, this.strides, shapes.channelsLastOrder(this.rank));
  }

  isDense(): boolean {
    return shapes.isDense(this.shape, this.strides);
  }

  /** The format in which kernels that support both lay out their result. */
  suggestedFormat(): MemoryFormat {
    return shapes.suggestsChannelsLast(this.shape, this.strides) ? "channelsLast" : "contiguous";
  }

  setGrad(grad: Tensor | undefined): void {
    touch(this.grad);
    this.grad = grad;
    touch(this);
    if (grad && this.parameterId && !this.gradFn) setRole(grad, "gradient");
  }

  /** Points this tensor at another's memory, keeping its identity and its place in the graph. */
  setData(source: Tensor): void {
    touch(this.storage);
    if (this.base && this.base.storage !== source.storage) {
      touch(this.base);
      this.base = undefined;
    }
    const role = this.storage.allocation?.role;
    this.storage = source.storage;
    this.dtype = source.dtype;
    this.shape = source.shape;
    this.strides = source.strides;
    this.offset = source.offset;
    this.numel = source.numel;
    touch(this);
    if (this.parameterId) setRole(this, "parameter");
    else if (role === "gradient" || role === "buffer") setRole(this, role);
  }

  markParameter(): void {
    this.parameterId = ++session.serial;
    session.parametersMade++;
    setRole(this, "parameter");
  }

  override noteAlive(): void {
    if (this.gradFn || this.grad || this.hooks || this.wrapper?.attrs) return super.noteAlive();
    this.storage.allocation?.noteAlive();
    this.base?.noteAlive();
  }

  trace(visit: Visit): void {
    visit(this.storage);
    visit(this.grad);
    visit(this.gradFn);
    visit(this.base);
    visit(this.wrapper);
    this.hooks?.forEach(visit);
  }
}

export function setRole(tensor: Tensor, role: Role): void {
  const allocation = tensor.storage.allocation;
  if (allocation) allocation.role = role;
}

/** Allocates a tensor: row-major, unless dense `strides` are given. */
export function empty(shape: Shape, dtype: DType, device: Device, strides?: Shape): Tensor {
  for (let dim = 0; dim < shape.length; dim++) {
    if (!(shape[dim] >= 0)) throw new shapes.TensorError(`A tensor cannot have shape ${shapes.showShape(shape)}`);
  }
  const storage = new Storage(shapes.numelOf(shape) * dtype.bytes, device);
  return new Tensor(storage, dtype, shape, strides ?? shapes.contiguousStrides(shape));
}

export function stridesFor(shape: Shape, format: MemoryFormat): Shape {
  return format === "channelsLast" ? shapes.channelsLastStrides(shape) : shapes.contiguousStrides(shape);
}

/** Dense strides in the same order as the tensor's. */
export function preservedStrides(like: Tensor): Shape {
  if (like.isDense()) return like.strides;
  return shapes.stridesInOrder(like.shape, shapes.iterationOrder(like.shape, [like.strides]));
}

/** It reads only the layout of `like`, and does not keep it alive. */
export function emptyLike(like: Tensor, dtype = like.dtype, format: MemoryFormat = "preserve"): Tensor {
  const strides = format === "preserve" ? preservedStrides(like) : stridesFor(like.shape, format);
  return empty(like.shape, dtype, like.device, strides);
}

/** A kernel's working space. It is freed at once, unless it is passed to `keep` after later allocations. */
export function scratch(bytes: number, device: Device, role: Role = "temporary"): Tensor {
  const space = empty([bytes], uint8, device);
  setRole(space, role);
  return space;
}

/** Takes back the allocation of a result that the real framework would not have made. */
export function discard(tensor: Tensor): void {
  const { allocation } = tensor.storage;
  const at = allocation ? session.log.events.lastIndexOf(allocation) : -1;
  if (at >= 0) session.log.retract(at, (event) => event !== allocation);
}

/** Another tensor on the same memory, outside the graph. */
export function alias(source: Tensor, shape = source.shape, strides = source.strides, offset = source.offset): Tensor {
  const result = new Tensor(source.storage, source.dtype, shape, strides, offset);
  result.parameterId = source.parameterId;
  result.influence = source.influence;
  return result;
}

/** A table's gradient that holds only the rows that were looked up. */
export function sparseGradient(table: Tensor, rows: Tensor): Tensor {
  const gradient = alias(rows, table.shape, shapes.contiguousStrides(table.shape), 0);
  gradient.sparse = true;
  return gradient;
}

/** Keeps tensors alive up to this point, as a kernel's local variables are. */
export function keep(...held: (Traced | undefined)[]): void {
  for (let index = 0; index < held.length; index++) touch(held[index]);
}
