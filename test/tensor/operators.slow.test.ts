import { join } from "node:path";
import { compareMemoryWithCpu, compareWithCpu } from "./differential";
import { TABLES } from "./tables";

compareMemoryWithCpu(...TABLES);
compareWithCpu(join(import.meta.dirname, "../fixtures/operators/composites.py"));
