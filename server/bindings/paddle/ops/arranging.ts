// The operators that copy elements into a new arrangement. Unlike PyTorch's, `split` and `expand` are among them.
import { asIndex, isTruthy, PyList, PySequence, type Value } from "../../../python";
import { int64, range, type Shape, type Tensor } from "../../../tensor";
import { gather, indexSelect } from "../../../tensor/ops/gather";
import * as join from "../../../tensor/ops/join";
import { nonzero, unique } from "../../../tensor/ops/selection";
import { sort, topk } from "../../../tensor/ops/sort";
import * as views from "../../../tensor/ops/views";
import {
  asScalar,
  asShape,
  asTensor,
  asTensors,
  type Operator,
  optionalFlag,
  optionalIndex,
  optionalShape,
  unwrap,
  wrap,
} from "../../bridge";
import { copyOf, kernel, type Kernel, kernels } from "../kernel";
import { checkJoin } from "../rules";
import { astype } from "./elementwise";
import { reshape, unbind } from "./views";

const asList = (parts: Tensor[]): PyList => new PyList(parts.map((part) => wrap(part)));

/** An operator of one tensor whose gradient reads nothing. */
function copying(name: string, arrange: (x: Tensor, ...rest: Value[]) => Tensor): Operator {
  return (x, ...rest) => kernel({ name }, [asTensor(x)], (input) => arrange(input, ...rest));
}

function split(x: Tensor, sections: Value, axis: number): PyList {
  const total = x.size(axis);
  const given: Shape = sections instanceof PySequence ? asShape(sections) : [];
  const rest = total - given.reduce((sum, size) => sum + Math.max(size, 0), 0);
  const sizes = given.length > 0 ? given.map((size) => (size < 0 ? rest : size)) : Math.ceil(total / asIndex(sections));
  return asList(kernels({ name: "split" }, [x], (input) => views.split(input, sizes, axis)));
}

/** The values, and their positions, which the gradient reads. */
function ranked(spec: Kernel, x: Tensor, rank: (input: Tensor) => Tensor[]): Tensor[] {
  let positions: Tensor[] = [];
  const values = kernel({ ...spec, forward: () => (positions = [copyOf(positions[0])]) }, [x], (input) => {
    const [sorted, ...rest] = rank(input);
    positions = rest;
    return sorted;
  });
  return [values, ...positions];
}

const sorted = (x: Value, axis: Value, descending: Value): Tensor[] =>
  ranked({ name: "argsort" }, asTensor(x), (input) => sort(input, optionalIndex(axis), isTruthy(descending)));

export const arrangingOperators: Record<string, Operator> = {
  "concat|cat|concatenate(x, axis?)": (x, axis) =>
    kernel({ name: "concat" }, asTensors(x), (...parts) => {
      checkJoin(parts, optionalIndex(axis) ?? 0);
      return join.cat(parts, optionalIndex(axis));
    }),
  "stack(x, axis?)": (x, axis) =>
    kernel({ name: "stack" }, asTensors(x), (...parts) => {
      checkJoin(parts);
      return join.stack(parts, optionalIndex(axis));
    }),
  "split|chunk(x, num_or_sections|chunks, axis?)": (x, sections, axis) =>
    split(asTensor(x), sections, optionalIndex(axis) ?? 0),
  "unbind(x, axis?)": (x, axis) => asList(unbind(asTensor(x), optionalIndex(axis) ?? 0)),
  "unstack(x, axis?, num?)": (x, axis) =>
    asList(kernels({ name: "unstack" }, [asTensor(x)], (input) => views.unbind(input, optionalIndex(axis)))),
  "clone|_copy(x)": copying("assign", (x) => x),
  "expand|broadcast_to(x, *sizes, shape?)": copying("expand_v2", (x, sizes, shape) =>
    views.expand(x, asShape(shape ?? sizes)),
  ),
  "tile|repeat(x, *counts, repeat_times?)": copying("tile", (x, each, times) => {
    const counts = asShape(times ?? each);
    return join.repeat(x, [...range(x.rank - counts.length).fill(1), ...counts]);
  }),
  "flip|reverse(x, axis)": copying("flip", (x, axis) => join.flip(x, asShape(axis))),
  "roll(x, shifts, axis?)": copying("roll", (x, shifts, axis) =>
    join.roll(x, asShape(shifts), optionalShape(axis) ?? []),
  ),
  "tril(x, diagonal?)": copying("tril", (x, diagonal) => join.tril(x, optionalIndex(diagonal))),
  "triu(x, diagonal?)": copying("triu", (x, diagonal) => join.triu(x, optionalIndex(diagonal))),
  "diag_embed(x, offset?, dim1?, dim2?)": copying("diag_embed", (x, ...rest) =>
    join.diagEmbed(x, ...rest.map(optionalIndex)),
  ),
  "diagonal(x, offset?, axis1?, axis2?)": copying("diagonal", (x, ...rest) =>
    views.diagonal(x, ...rest.map(optionalIndex)),
  ),
  "_pad(x, pads, value)": copying("pad", (x, pads, value) => join.constantPad(x, asShape(pads), asScalar(value))),
  "repeat_interleave(x, repeats, axis?)": (x, repeats, axis) =>
    kernel({ name: "repeat_interleave", saves: "0" }, [asTensor(x)], (input) =>
      join.repeatInterleave(input, unwrap(repeats) ?? asIndex(repeats), optionalIndex(axis)),
    ),
  "gather|index_select(x, index, axis?)": (x, index, axis) => {
    const [source, picks, dim] = [asTensor(x), asTensor(index), optionalIndex(axis) ?? 0];
    const out = kernel({ name: "gather", saves: "1" }, [source, picks], (input, at) => indexSelect(input, dim, at));
    return picks.rank > 0 ? out : reshape(out, source.shape.toSpliced(dim, 1));
  },
  "_take_along_axis(x, indices, axis)": (x, indices, axis) =>
    kernel({ name: "take_along_axis", saves: "01" }, [asTensor(x), asTensor(indices)], (input, at) =>
      gather(input, asIndex(axis), at),
    ),
  "sort(x, axis?, descending?, stable?)": (x, axis, descending) => sorted(x, axis, descending)[0],
  "argsort(x, axis?, descending?, stable?)": (x, axis, descending) => sorted(x, axis, descending)[1],
  "topk(x, k, axis?, largest?, sorted?)": (x, count, axis, largest) =>
    ranked({ name: "top_k_v2", saves: "0" }, asTensor(x), (input) =>
      topk(input, asIndex(count), optionalIndex(axis), optionalFlag(largest)),
    ),
  "nonzero(x, as_tuple?)": (x, asTuple) => {
    const found = kernel({ name: "where_index" }, [asTensor(x)], nonzero);
    return isTruthy(asTuple) ? unbind(found, 1) : found;
  },
  "unique(x, return_index?, return_inverse?, return_counts?, axis?, dtype?, sorted?)": (
    x,
    index,
    inverse,
    counts,
    axis,
  ) => {
    const [values, positions, tallies] = unique(asTensor(x), optionalIndex(axis), false);
    const wanted = [tallies, positions, tallies].filter((_, at) => isTruthy([index, inverse, counts][at]));
    return wanted.length > 0 ? [values, ...wanted.map((part) => astype(part, int64))] : values;
  },
};
