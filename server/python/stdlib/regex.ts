// The matching behind py/re.py.
import { createContext, Script } from "node:vm";
import { PyDict } from "../runtime/dicts";
import { raise } from "../runtime/errors";
import { asIndex, asString, natives, strictNative } from "../runtime/natives";
import { PyList, PyTuple, type Value } from "../runtime/objects";
import { abandon, run } from "../runtime/run";
import { translate, type Translation } from "./regex-syntax";

/** A match cannot be cancelled, so one that might backtrack for long runs under this limit. */
const MAX_MATCH_MILLISECONDS = 2000;
/** Up to this length, a pattern with a few repetitions and none nested is quick whatever the text. */
const SHORT_TEXT = 100;
const MAX_CACHED_PATTERNS = 1000;
const MAX_QUICK_TEXTS = 256;

interface Compiled extends Translation {
  regex: RegExp;
  mayBacktrack: boolean;
  /** Short texts on which it has ended in time. Starting the clock takes far longer than such a match. */
  quickOn: Set<string>;
}

const cache = new Map<string, Compiled>();
let watchdog: { script: Script; context: { action?: () => void } } | undefined;

function compile(pattern: Value, flags: Value, mode: string): Compiled {
  const key = `${mode}:${asIndex(flags)}:${asString(pattern)}`;
  let compiled = cache.get(key);
  if (compiled) return compiled;
  const translation = translate(asString(pattern), asIndex(flags));
  const source = mode === "fullmatch" ? `(?:${translation.source})$` : translation.source;
  try {
    const regex = new RegExp(source, translation.flags + (mode === "search" ? "g" : "y"));
    const mayBacktrack = /\)[*+{]/.test(source) || asString(pattern).split(/[*+?{|]/).length > 5;
    compiled = { regex, mayBacktrack, quickOn: new Set(), ...translation };
  } catch {
    raise("ValueError", `the regular expression ${asString(pattern)} is not understood`);
  }
  if (cache.size >= MAX_CACHED_PATTERNS) cache.clear();
  cache.set(key, compiled);
  return compiled;
}

function withTimeLimit(action: () => void): void {
  watchdog ??= { script: new Script("action()"), context: createContext({}) };
  watchdog.context.action = action;
  try {
    watchdog.script.runInContext(watchdog.context, { timeout: MAX_MATCH_MILLISECONDS });
  } catch {
    abandon("The analysis stopped here, at a regular expression that takes too long.");
  }
}

/** Up to `limit` matches; 0 means all. */
function matches({ regex, mayBacktrack, quickOn }: Compiled, text: string, start = 0, limit = 0): RegExpExecArray[] {
  const found: RegExpExecArray[] = [];
  const collect = (): void => {
    regex.lastIndex = start;
    for (let match = regex.exec(text); match && found.push(match) !== limit; match = regex.exec(text)) {
      if (match[0] === "") regex.lastIndex += (text.codePointAt(regex.lastIndex) ?? 0) > 0xffff ? 2 : 1;
    }
  };
  const key = mayBacktrack && text.length <= SHORT_TEXT ? `${start} ${limit} ${text}` : undefined;
  if (key === undefined ? text.length <= SHORT_TEXT : quickOn.has(key)) collect();
  else {
    withTimeLimit(collect);
    if (key !== undefined && quickOn.size < MAX_QUICK_TEXTS) quickOn.add(key);
  }
  run.spend(found.length);
  return found;
}

function spansOf(match: RegExpExecArray): Value {
  return new PyList(Array.from(match.indices ?? [], (span) => new PyTuple(span ?? [-1, -1])));
}

function groupsOf(match: RegExpExecArray, unmatched: Value): Value[] {
  return match.slice(1).map((group) => group ?? unmatched);
}

function split(pattern: Value, flags: Value, string: Value, limit: Value): Value {
  const text = asString(string);
  const pieces: Value[] = [];
  let position = 0;
  for (const match of matches(compile(pattern, flags, "search"), text, 0, asIndex(limit))) {
    pieces.push(text.slice(position, match.index), ...groupsOf(match, null));
    position = match.index + match[0].length;
  }
  return new PyList([...pieces, text.slice(position)]);
}

export function regexModule(): Record<string, Value> {
  return natives(
    {
      "find(pattern, flags, mode, string, start, limit)": (pattern, flags, mode, string, start, limit) => {
        const compiled = compile(pattern, flags, asString(mode));
        return new PyList(matches(compiled, asString(string), asIndex(start), asIndex(limit)).map(spansOf));
      },
      "findall(pattern, flags, string)": (pattern, flags, string) => {
        const items = matches(compile(pattern, flags, "search"), asString(string)).map((match) =>
          match.length > 2 ? new PyTuple(groupsOf(match, "")) : (match.at(-1) ?? ""),
        );
        return new PyList(items);
      },
      "split(pattern, flags, string, limit)": split,
      "group_names(pattern, flags)": (pattern, flags) => PyDict.of(compile(pattern, flags, "search").groupNames),
      "escape(pattern)": (text) => asString(text).replace(/[()[\]{}?*+\-|^$\\.&~#\s]/g, "\\$&"),
    },
    strictNative,
  );
}
