// The floor for anything that reads Python: web-tree-sitter alone. As a command, it parses every file in a folder.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Language, Parser } from "web-tree-sitter";
import { root } from "../scripts/tools.mjs";

export async function bareParser() {
  await Parser.init();
  const parser = new Parser().setLanguage(await Language.load(join(root, "dist/tree-sitter-python.wasm")));
  return (text) => parser.parse(text).delete();
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const parse = await bareParser();
  for (const path of readdirSync(process.argv[2], { recursive: true })) {
    if (path.endsWith(".py")) parse(readFileSync(join(process.argv[2], path), "utf8"));
  }
}
