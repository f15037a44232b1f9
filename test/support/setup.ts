import { afterAll } from "vitest";
import { loadParser } from "../../server/syntax/parser";
import { removeTemporaryProjects } from "./project";

await loadParser();
// This file runs for each test file, where an imported one runs once for all that share a process.
afterAll(removeTemporaryProjects);
