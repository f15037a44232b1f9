import type { Module } from "../syntax/ast";
import { parseModule } from "../syntax/parser";
import { reparseModule } from "../syntax/reparse";
import { type Files, UnreadableFile } from "./files";
import { pythonTextOf } from "./notebook";

/** Total length of the cached texts. Trees take about 15 bytes per character. */
const MAX_CACHED_CHARACTERS = 3_000_000;

export interface Source extends Module {
  path: string;
}

const cache = new Map<string, { version: string | undefined; source: Source }>();
let cachedCharacters = 0;

/** Parses a script or notebook, or returns the same object as before while it is unchanged. Throws `UnreadableFile`. */
export function readSource(files: Files, path: string): Source {
  const version = files.version(path);
  const known = cache.get(path);
  const isCurrent = known !== undefined && version !== undefined && known.version === version;
  const parse = (text: string): Module => (known ? reparseModule(known.source, text) : parseModule(text));
  const source = isCurrent ? known.source : { ...parse(pythonTextOf(files, path)), path };
  forget(path);
  cache.set(path, { version, source });
  cachedCharacters += source.text.length;
  for (const oldest of cache.keys()) {
    if (cachedCharacters <= MAX_CACHED_CHARACTERS) break;
    forget(oldest);
  }
  if (source.overflowsAt === undefined) return source;
  const line = source.lines.lineAt(source.overflowsAt);
  throw new UnreadableFile(path, `too much to parse by line ${line}; a table this large belongs in a data file`);
}

function forget(path: string): void {
  cachedCharacters -= cache.get(path)?.source.text.length ?? 0;
  cache.delete(path);
}
