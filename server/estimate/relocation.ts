// Carries a result over to texts whose code has only moved.
import type { Moves } from "../syntax/same-code";

/** A place in the result has no counterpart in the new text. */
class Lost extends Error {}

function found<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new Lost();
  return value;
}

/** The ids of guesses hold `file:line`, and those of branches `file:line@offset`. */
function relocateText(text: string, movesByFile: ReadonlyMap<string, Moves>): string {
  if (/\bline \d/i.test(text)) throw new Lost();
  for (const [file, moves] of movesByFile) {
    if (!text.includes(`${file}:`)) continue;
    const move = (_: string, line: string, offset?: string): string =>
      `${found(moves.line(Number(line)))}${offset ? `@${found(moves.branchStart(Number(offset)))}` : ""}`;
    const [head, ...rest] = text.split(`${file}:`);
    text = [head, ...rest.map((part) => part.replace(/^(\d+)(?:@(\d+))?/, move))].join(`${file}:`);
  }
  return text;
}

function relocate(value: unknown, movesByFile: ReadonlyMap<string, Moves>): unknown {
  if (typeof value === "string") return relocateText(value, movesByFile);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => relocate(item, movesByFile));
  const copy = Object.fromEntries(
    Object.entries(value).map(([key, item]) => [relocateText(key, movesByFile), relocate(item, movesByFile)]),
  );
  const { file, line, start, end } = copy;
  const moves = typeof file === "string" ? movesByFile.get(file) : undefined;
  if (moves && typeof line === "number") {
    copy.line = found(moves.line(line));
    // What is said of a whole script stays on its first line.
    if (line === 1 && copy.line !== 1) throw new Lost();
  }
  if (moves && typeof start === "number" && typeof end === "number")
    Object.assign(copy, found(moves.span({ start, end })));
  return copy;
}

/** A copy of plain data with its places and spans moved; undefined if that cannot be done exactly. */
export function relocated<Result>(result: Result, movesByFile: ReadonlyMap<string, Moves>): Result | undefined {
  if (movesByFile.size === 0) return result;
  try {
    return relocate(result, movesByFile) as Result;
  } catch (error) {
    if (error instanceof Lost) return undefined;
    throw error;
  }
}
