// Loads the command's bundle, with its bytecode if that has been saved.
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { Script } from "node:vm";

/** The build ends the bundle with its hash, and this much of that names the bytecode. V8 checks only a text's length. */
const STAMP_LENGTH = 16;

export interface Bundle {
  start: (require: (name: string) => unknown) => void;
  /** Where its bytecode belongs. */
  bytecodePath: string;
  /** Of every function that has run so far. */
  bytecode: () => Buffer;
}

/** A build may remove the file at any moment. */
function readIfThere(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}

export function compileBundle(path: string): Bundle {
  const text = readFileSync(path, "utf8");
  const bytecodePath = `${path}.${text.slice(-STAMP_LENGTH)}.bytecode`;
  const cachedData = readIfThere(bytecodePath);
  const script = new Script(`(function(require,__filename,__dirname){${text}\n})`, { filename: path, cachedData });
  const main = script.runInThisContext() as (...scope: unknown[]) => void;
  return {
    start: (require) => main(require, path, dirname(path)),
    bytecodePath,
    bytecode: () => script.createCachedData(),
  };
}
