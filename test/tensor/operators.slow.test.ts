import { compareMemoryWithCpu } from "./differential";
import { TABLES } from "./tables";

compareMemoryWithCpu(...TABLES);
