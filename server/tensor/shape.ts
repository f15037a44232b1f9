// Arithmetic on shapes and strides.
import { type ErrorKind, isVouchedFor } from "./rulebook";

export type Shape = readonly number[];

/** An operation that cannot go on. Its message is PyTorch's, where that has one. */
export class TensorError extends Error {
  /** The real framework refuses it too. Otherwise it may stand for a gap in a model, as a wrong argument type does. */
  readonly isFrameworks: boolean;

  constructor(
    message: string,
    readonly kind: ErrorKind = "runtime",
  ) {
    super(message);
    this.isFrameworks = kind !== "type" && isVouchedFor();
  }
}

export function showShape(shape: Shape): string {
  return `[${shape.join(", ")}]`;
}

export function numelOf(shape: Shape, fromDim = 0): number {
  let count = 1;
  for (let dim = fromDim; dim < shape.length; dim++) count *= shape[dim];
  return count;
}

export function sameShape(a: Shape, b: Shape): boolean {
  if (a === b) return true;
  if (a.length !== b.length) return false;
  for (let dim = 0; dim < a.length; dim++) if (a[dim] !== b[dim]) return false;
  return true;
}

/** Turns a possibly negative dimension into an index. A 0-d tensor accepts 0 and -1. */
export function wrapDim(dim: number, rank: number): number {
  const span = rank || 1;
  if (dim < -span || dim >= span) {
    const expected = `expected to be in range of [${-span}, ${span - 1}]`;
    throw new TensorError(`Dimension out of range (${expected}, but got ${dim})`, "index");
  }
  return dim < 0 ? dim + span : dim;
}

export function range(count: number): number[] {
  const all: number[] = [];
  for (let index = 0; index < count; index++) all.push(index);
  return all;
}

export function contiguousStrides(shape: Shape): number[] {
  const strides = shape.slice();
  let step = 1;
  for (let dim = shape.length - 1; dim >= 0; dim--) {
    strides[dim] = step;
    step *= shape[dim] || 1;
  }
  return strides;
}

/** Dense strides in which `order` lists the dimensions from fastest to slowest. */
export function stridesInOrder(shape: Shape, order: Shape): number[] {
  const strides = shape.slice();
  let step = 1;
  for (const dim of order) {
    strides[dim] = step;
    step *= shape[dim] || 1;
  }
  return strides;
}

export function channelsLastOrder(rank: number): Shape {
  return rank === 4 ? [1, 3, 2, 0] : [1, 4, 3, 2, 0];
}

export function channelsLastStrides(shape: Shape): number[] {
  if (shape.length !== 4 && shape.length !== 5) throw new TensorError("channels_last needs 4 or 5 dimensions");
  return stridesInOrder(shape, channelsLastOrder(shape.length));
}

export function isContiguous(shape: Shape, strides: Shape): boolean {
  let step = 1;
  for (let dim = shape.length - 1; dim >= 0; dim--) {
    if (shape[dim] !== 1 && strides[dim] !== step) return shape.includes(0);
    step *= shape[dim];
  }
  return true;
}

export function isDenseInOrder(shape: Shape, strides: Shape, order: Shape): boolean {
  let step = 1;
  for (const dim of order) {
    if (shape[dim] !== 1 && strides[dim] !== step) return false;
    step *= shape[dim];
  }
  return true;
}

/** Whether the elements fill one block of memory exactly once, in any order. */
export function isDense(shape: Shape, strides: Shape): boolean {
  if (isContiguous(shape, strides)) return true;
  return isDenseInOrder(shape, strides, byStride(range(shape.length), strides));
}

/** Puts `dims` in order, fastest first. The library's sort takes several times as long for so few. */
export function byStride(dims: number[], strides: Shape): number[] {
  for (let next = 1; next < dims.length; next++) {
    const moving = dims[next];
    let at = next;
    for (; at > 0 && strides[dims[at - 1]] > strides[moving]; at--) dims[at] = dims[at - 1];
    dims[at] = moving;
  }
  return dims;
}

/** Whether the strides are ordered as channels-last ones are, gaps allowed. Ambiguous layouts count as row-major. */
export function suggestsChannelsLast(shape: Shape, strides: Shape): boolean {
  if ((shape.length !== 4 && shape.length !== 5) || strides[1] === 0) return false;
  let least = strides[1];
  for (const dim of channelsLastOrder(shape.length)) {
    if (shape[dim] === 0 || strides[dim] < least || (dim === 0 && least === strides[1])) return false;
    least = strides[dim] * shape[dim];
  }
  return true;
}

/**
 * The order, fastest first, in which an elementwise kernel walks operands with these (broadcast) strides. The first
 * operand that tells two dimensions apart decides.
 */
export function iterationOrder(shape: Shape, operands: readonly Shape[]): number[] {
  const compare = (a: number, b: number): number => {
    for (const strides of operands) {
      if (strides[a] === 0 || strides[b] === 0) continue;
      if (strides[a] !== strides[b]) return strides[a] - strides[b];
      if (shape[a] > shape[b]) return 1;
    }
    return 0;
  };
  return insertionOrder(shape.length, compare);
}

/** Sorts dimensions, starting from row-major order, by a comparison that may be undecided (0). */
export function insertionOrder(rank: number, compare: (a: number, b: number) => number): number[] {
  const order = range(rank).reverse();
  for (let next = 1; next < rank; next++) {
    let moving = next;
    for (let before = next - 1; before >= 0; before--) {
      const verdict = compare(order[before], order[moving]);
      if (verdict < 0) break;
      if (verdict === 0) continue;
      [order[before], order[moving]] = [order[moving], order[before]];
      moving = before;
    }
  }
  return order;
}

export function broadcastShapes(a: Shape, b: Shape): Shape {
  if (b.length === 0 || sameShape(a, b)) return a;
  const [long, short] = a.length >= b.length ? [a, b] : [b, a];
  const shape = long.slice();
  const lead = long.length - short.length;
  for (let dim = short.length - 1; dim >= 0; dim--) {
    if (shape[lead + dim] === 1) shape[lead + dim] = short[dim];
    else if (short[dim] !== 1 && short[dim] !== shape[lead + dim]) {
      const [left, right] = [a.at(dim - short.length), b.at(dim - short.length)];
      throw new TensorError(
        `The size of tensor a (${left}) must match the size of tensor b (${right}) at non-singleton dimension ${lead + dim}` +
          `: the shapes are ${showShape(a)} and ${showShape(b)}`,
      );
    }
  }
  return shape;
}

/** Checks that operands which broadcast to `shape` can be written into a tensor of shape `target`. */
export function checkFitsInto(target: Shape, shape: Shape): void {
  const both = broadcastShapes(target, shape);
  if (sameShape(both, target)) return;
  throw new TensorError(`output with shape ${showShape(target)} doesn't match the broadcast shape ${showShape(both)}`);
}

/** The strides with which a tensor is read when it is broadcast to `target`. */
export function broadcastStrides(shape: Shape, strides: Shape, target: Shape): Shape {
  if (shape === target) return strides;
  const lead = target.length - shape.length;
  return target.map((size, dim) => (dim < lead || shape[dim - lead] !== size ? 0 : strides[dim - lead]));
}

/** The strides that let `target` view the same memory, or undefined if that takes a copy. */
export function viewStrides(shape: Shape, strides: Shape, target: Shape): Shape | undefined {
  if (shape.length === 0 || shape.includes(0)) return sameShape(shape, target) ? strides : contiguousStrides(target);
  const result = target.slice();
  let targetDim = target.length - 1;
  let runStride = strides[strides.length - 1];
  let runSize = 1;
  let covered = 1;
  for (let dim = shape.length - 1; dim >= 0; dim--) {
    runSize *= shape[dim];
    if (dim > 0 && (shape[dim - 1] === 1 || strides[dim - 1] === runSize * runStride)) continue;
    while (targetDim >= 0 && (covered < runSize || target[targetDim] === 1)) {
      result[targetDim] = covered * runStride;
      covered *= target[targetDim--];
    }
    if (covered !== runSize) return undefined;
    if (dim > 0) runStride = strides[dim - 1];
    runSize = covered = 1;
  }
  return targetDim === -1 ? result : undefined;
}
