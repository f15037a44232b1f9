// Runs the command in this process, and saves the bytecode that it needed. Run by build.mjs, from dist/.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compileBundle } from "../server/shared/bundle";

const { start, bytecode, bytecodePath } = compileBundle(join(__dirname, "main.js"));

process.on("exit", () => {
  writeFileSync(`${bytecodePath}.${process.pid}.tmp`, bytecode());
  renameSync(`${bytecodePath}.${process.pid}.tmp`, bytecodePath);
});

// Bytecode holds only under the settings that it was saved with, and the command starts with V8's own.
start((name) => (name === "node:v8" ? { setFlagsFromString(): void {} } : require(name)));
