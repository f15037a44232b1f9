// Upsampling, which a compiler takes apart into look-ups. Its longer formulas take buffers of the result's size in 32 bits.
import { accumulatorType, int64 } from "../dtype";
import type { Decomposition } from "./decompositions";
import type { Graph, Layout, Op } from "./graph";

const LOOK_UP = { movesElements: true, isLookUp: true };
const TABLE = { isStored: true };
const CUBIC_NEIGHBOURS = 4;

/** A table of positions or weights for each axis of the result. */
function tablesFor(graph: Graph, { shape, device }: Layout): Op[] {
  return shape.slice(2).map((size) => graph.add("pointwise", [], { shape: [size], dtype: int64, device }, TABLE));
}

/** Each look-up's gradient is added up in 32 bits, in a buffer of its own. */
function lookUpsBackward(graph: Graph, x: Op, grad: Op, tables: Op[], count: number): Op[] {
  const layout = { shape: x.shape, dtype: accumulatorType(x.dtype), device: x.device };
  const sum = (): Op => graph.scatter(undefined, [grad, ...tables], layout, grad.numel);
  return [graph.cast(graph.map(Array.from({ length: count }, sum)), x.dtype)];
}

export const nearest: Decomposition = (graph, x, { output }) => {
  const tables = tablesFor(graph, output);
  return {
    output: graph.add("pointwise", [x, ...tables], output, LOOK_UP),
    backward: (grad) => lookUpsBackward(graph, x, grad, tables, 1),
  };
};

/** The look-ups of all corners are mixed in pairs, one axis after another, as `near + (far - near) * weight`. */
export const linear: Decomposition = (graph, x, { output }) => {
  const axes = x.shape.length - 2;
  const [lows, highs, weights] = [0, 1, 2].map(() => tablesFor(graph, output));
  const layout = { shape: output.shape, dtype: accumulatorType(x.dtype), device: x.device };
  const mixed = (positions: Op[]): Op => {
    const axis = positions.length;
    if (axis === axes) return graph.add("pointwise", [x, ...positions], layout, LOOK_UP);
    const [near, far] = [lows, highs].map((tables) => mixed([...positions, tables[axis]]));
    return graph.map([near, graph.map([graph.map([far, near]), weights[axis]])]);
  };
  return {
    output: graph.cast(mixed([]), output.dtype),
    backward: (grad) => lookUpsBackward(graph, x, grad, [...lows, ...highs, ...weights], 2 ** axes),
  };
};

/** Each axis takes a weighted sum of its neighbours. */
export const cubic: Decomposition = (graph, x, { output }) => {
  const neighbours = Array.from({ length: CUBIC_NEIGHBOURS }, () => [
    tablesFor(graph, output),
    tablesFor(graph, output),
  ]);
  const layout = { shape: output.shape, dtype: accumulatorType(x.dtype), device: x.device };
  const mixed = (positions: Op[]): Op => {
    const axis = positions.length;
    if (axis === 2) return graph.add("pointwise", [x, ...positions], layout, LOOK_UP);
    const terms = neighbours.map(([places, weights]) =>
      graph.map([mixed([...positions, places[axis]]), weights[axis]]),
    );
    return terms.reduce((sum, term) => graph.map([sum, term]));
  };
  return {
    output: graph.cast(mixed([]), output.dtype),
    backward: (grad) => lookUpsBackward(graph, x, grad, neighbours.flat(2), CUBIC_NEIGHBOURS ** 2),
  };
};
