import { compareWithCpu } from "./differential";
import { TABLES } from "./tables";

compareWithCpu(...TABLES);
