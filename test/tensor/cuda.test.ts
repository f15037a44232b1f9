import { compareWithCuda } from "./differential";
import { TABLES } from "./tables";

for (const table of TABLES) compareWithCuda(table);
