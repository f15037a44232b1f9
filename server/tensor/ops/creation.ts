// Tensors made from sizes and constants.
import type { Device } from "../device";
import type { DType } from "../dtype";
import { scalarValue, type Scalar } from "../operand";
import { TensorError, type Shape } from "../shape";
import { empty, keep, scratch, type Tensor } from "../tensor";
import { asSample, derive, fillValues, tabulate, type Values } from "../values";

export function full(shape: Shape, value: Scalar, dtype: DType, device: Device): Tensor {
  return fillValues(empty(shape, dtype, device), scalarValue(value));
}

export function zeros(shape: Shape, dtype: DType, device: Device): Tensor {
  return full(shape, 0, dtype, device);
}

/** `values` are in row-major order. */
export function fromValues(shape: Shape, values: Values | undefined, dtype: DType, device: Device): Tensor {
  return derive(empty(shape, dtype, device), [], values && (() => values));
}

function generate(shape: Shape, dtype: DType, device: Device, element: (index: number) => number): Tensor {
  const out = empty(shape, dtype, device);
  const count = out.numel;
  return derive(out, [], () => tabulate(count, element));
}

export function arange(start: number, end: number, step: number, dtype: DType, device: Device): Tensor {
  const count = Math.ceil((end - start) / step) + 0;
  if (!Number.isFinite(count)) throw new TensorError("arange needs finite bounds and a step other than 0");
  return generate([Math.max(count, 0)], dtype, device, (index) => start + index * step);
}

/** With `base`, the powers of it at those points. */
export function linspace(
  start: number,
  end: number,
  count: number,
  dtype: DType,
  device: Device,
  base?: number,
): Tensor {
  const step = count > 1 ? (end - start) / (count - 1) : 0;
  const point = (index: number): number =>
    2 * index < count ? start + index * step : end - (count - 1 - index) * step;
  return generate([count], dtype, device, base === undefined ? point : (index) => base ** point(index));
}

export function eye(rows: number, columns: number, dtype: DType, device: Device): Tensor {
  return generate([rows, columns], dtype, device, (index) => Number(Math.floor(index / columns) === index % columns));
}

/** Random integers from `low` up to `high`. */
export function randint(low: number, high: number, shape: Shape, dtype: DType, device: Device): Tensor {
  const out = asSample(full(shape, high - 1, dtype, device));
  out.storage.choices = high - low;
  return out;
}

export function randperm(count: number, dtype: DType, device: Device): Tensor {
  const out = asSample(arange(0, count, 1, dtype, device));
  // A GPU sorts a range by random 32-bit keys: the range, the keys, the sorted keys, and the sort's own copies.
  if (out.onGpu) keep(out, ...[out.bytes, 4 * count, 4 * count, out.bytes + 4 * count].map((n) => scratch(n, device)));
  return out;
}

/** The row and column of each element in a triangle of a matrix. */
export function triangleIndices(
  rows: number,
  columns: number,
  diagonal: number,
  side: "lower" | "upper",
  dtype: DType,
  device: Device,
): Tensor {
  const clip = (column: number): number => Math.min(Math.max(column, 0), columns);
  const span = (row: number): [number, number] =>
    side === "lower" ? [0, clip(row + diagonal + 1)] : [clip(row + diagonal), columns];
  let count = 0;
  for (let row = 0; row < rows; row++) count += span(row)[1] - span(row)[0];
  return derive(empty([2, count], dtype, device), [], () => {
    const values = new Float64Array(2 * count);
    for (let row = 0, at = 0; row < rows; row++) {
      const [first, end] = span(row);
      for (let column = first; column < end; column++, at++) [values[at], values[count + at]] = [row, column];
    }
    return values;
  });
}
