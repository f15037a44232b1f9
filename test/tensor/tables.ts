import { join } from "node:path";

export const TABLES = ["pointwise", "shaping", "reductions", "products", "autograd", "blocks"].map((name) =>
  join(import.meta.dirname, `../fixtures/operators/${name}.py`),
);
