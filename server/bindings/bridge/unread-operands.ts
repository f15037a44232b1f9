// Stand-ins for the members of an unread batch that reach no layer, but meet a tensor in an operator.
import { assume, guessChoice, run, type Value } from "../../python";
import { empty, int64, showShape, type Tensor } from "../../tensor";
import { UnreadArray } from "./batches";
import { statedShapeOf } from "./data";
import { unwrap, wrap } from "./value";

const PRODUCTS = new Set(["matmul", "__matmul__", "bmm"]);

const isBatch = (value: Value): value is UnreadArray => value instanceof UnreadArray && value.batchSize !== undefined;

/** A batch of matrices that multiplies a batch of features from the left is a graph's adjacency, and so square. */
export function withAdjacency(name: string, [left, right, ...rest]: Value[]): Value[] | undefined {
  const features = PRODUCTS.has(name) ? unwrap(right) : undefined;
  if (!isBatch(left) || features?.rank !== 3 || features.shape[0] !== left.batchSize) return undefined;
  const shape = features.shape.with(2, features.shape[1]);
  assume(`The first operand of this product is taken to be ${showShape(shape)}: ${left.reason}.`);
  return [wrap(empty(shape, features.dtype, features.device)), right, ...rest];
}

/** One sample's entry in a batch is taken for a position in `x`. If the model rejects that, it is one for each row. */
export function asPositions(x: Tensor, key: Value): Value {
  if (!isBatch(key) || key.outline?.axes.length !== 0 || key.outline.isClosed || x.rank === 0) return key;
  const id = `positions:${run.place.file}:${run.place.line}`;
  return guessChoice(id, key.reason, ["one", "many"]) === "one" ? key : wrap(empty([x.shape[0]], int64, x.device));
}

/** A matrix that was cut from unread data broadcasts against `partner`, where any other unknown counts as a number. */
export function asCutMatrix(value: Value, partner: Tensor | undefined): Tensor | undefined {
  const shape = partner && value instanceof UnreadArray && statedShapeOf(value);
  return shape ? empty(shape, partner.dtype, partner.device) : undefined;
}
