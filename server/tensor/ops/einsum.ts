// Einstein summation, reduced to batched matrix products from left to right.
import { autocasting } from "../autocast";
import { numelOf, range, TensorError, type Shape } from "../shape";
import { keep, type Tensor } from "../tensor";
import { bmm } from "./matmul";
import { mul } from "./pointwise";
import { sum } from "./reduce";
import { diagonal, movedim, permute, reshape, unsqueeze, view } from "./views";

/** The labels of one term. The dimensions under an ellipsis are labelled by their distance from its end. */
function labelsOf(term: string, ellipsisRank: number): string[] {
  const [before, after] = term.split("...");
  const covered = after === undefined ? [] : range(ellipsisRank).reverse().map(String);
  return [...before.split(""), ...covered, ...(after ?? "").split("")];
}

/** Gives an operand one dimension for each of `order`. A repeated label takes the diagonal. */
function align(x: Tensor, labels: string[], order: string[]): Tensor {
  const own = labels.slice();
  for (let dim = 1; dim < own.length; dim++) {
    const first = own.indexOf(own[dim]);
    if (first === dim) continue;
    x = movedim(diagonal(x, 0, first, dim), [-1], [first]);
    own.splice(dim--, 1);
  }
  for (const label of order) if (!own.includes(label)) x = unsqueeze(x, own.push(label) - 1);
  return permute(
    x,
    order.map((label) => own.indexOf(label)),
  );
}

/** Multiplies aligned operands and sums over `summed`, which are kept with size 1. */
function contract(a: Tensor, b: Tensor, summed: number[]): Tensor {
  if (summed.length === 0) return mul(a, b);
  const rest = range(a.rank).filter((dim) => !summed.includes(dim));
  const shared = rest.filter((dim) => a.shape[dim] !== 1 && b.shape[dim] !== 1);
  let rows = rest.filter((dim) => a.shape[dim] !== 1 && b.shape[dim] === 1);
  let columns = rest.filter((dim) => a.shape[dim] === 1);
  // The sides are exchanged when that leaves the product in the output's order.
  if (columns[columns.length - 1] < rows[0]) [a, b, rows, columns] = [b, a, columns, rows];
  const sizes = (x: Tensor, dims: Shape): number[] => dims.map((dim) => x.shape[dim]);
  const fold = (x: Tensor, groups: Shape[], unused: Shape): Tensor =>
    reshape(
      permute(x, [...groups.flat(), ...unused]),
      groups.map((dims) => numelOf(sizes(x, dims))),
    );
  const product = bmm(fold(a, [shared, rows, summed], columns), fold(b, [shared, summed, columns], rows));
  const order = [...shared, ...rows, ...summed, ...columns];
  const unfolded = view(product, [...sizes(a, [...shared, ...rows]), ...summed.map(() => 1), ...sizes(b, columns)]);
  return permute(
    unfolded,
    range(a.rank).map((dim) => order.indexOf(dim)),
  );
}

export const einsum = autocasting("einsum", (equation: string, operands: Tensor[]): Tensor => {
  const [left, right] = equation.replaceAll(" ", "").split("->");
  const terms = left.split(",");
  if (terms.length !== operands.length)
    throw new TensorError(`"${equation}" does not take ${operands.length} operands`);
  const spare = terms.map((term, index) => operands[index].rank - term.replace("...", "").length);
  if (spare.some((count, index) => count < 0 || (count > 0 && !terms[index].includes("...")))) {
    throw new TensorError(`"${equation}" does not match the dimensions of its operands`);
  }
  const labels = terms.map((term, index) => labelsOf(term, spare[index]));
  const letters = left.replace(/[.,]/g, "").split("").sort();
  const once = letters.filter((letter) => letters.indexOf(letter) === letters.lastIndexOf(letter));
  const output = labelsOf(right ?? `...${once.join("")}`, Math.max(...spare));
  const order = [...new Set([...output, ...labels.flat().sort()])];
  const aligned = operands.map((operand, index) => align(operand, labels[index], order));
  const summable = range(order.length).slice(output.length);

  const total = aligned.reduce((a, b, index) => {
    const later = aligned.slice(index + 1);
    const done = summable.filter((dim) => later.every((operand) => operand.shape[dim] === 1));
    const alone = (x: Tensor, other: Tensor): Tensor => {
      const dims = done.filter((dim) => x.shape[dim] !== 1 && other.shape[dim] === 1);
      return dims.length > 0 ? sum(x, dims, true) : x;
    };
    return contract(
      alone(a, b),
      alone(b, a),
      done.filter((dim) => a.shape[dim] !== 1 && b.shape[dim] !== 1),
    );
  });
  keep(...operands);
  if (summable.length === 0) return total;
  return operands.length === 1 ? sum(total, summable) : view(total, total.shape.slice(0, output.length));
});
