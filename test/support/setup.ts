import { loadParser } from "../../server/syntax/parser";

await loadParser();
