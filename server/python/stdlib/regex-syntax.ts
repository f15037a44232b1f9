// Translates Python's regular expressions into JavaScript's.

const [IGNORECASE, MULTILINE, DOTALL, VERBOSE, ASCII] = [2, 8, 16, 64, 256];
const INLINE_FLAGS: Record<string, number> = { i: IGNORECASE, m: MULTILINE, s: DOTALL, x: VERBOSE, a: ASCII };
const SYNTAX_CHARACTERS = "^$\\.*+?()[]{}|/";
const WORD = "\\p{L}\\p{N}_";

export interface Translation {
  source: string;
  flags: string;
  groupNames: Map<string, number>;
}

const TOKEN =
  /\\(?:x\w\w|u\w{4}|U\w{8}|0[0-7]{0,2}|[^])|\[\^?\]?(?:\\[^]|[^\]\\])*\]|\(\?(?:P<\w+>|P=\w+\)|#[^)]*\)|[aimsux]+[:)]|<?[=!]|[:>])|(?:[*+?]|\{(?:\d+|\d*,\d*)\})[?+]?|[^]/gu;

function translateEscape(token: string, flags: number, isInClass: boolean): string {
  const letter = token[1];
  const isUnicode = (flags & ASCII) === 0;
  if (letter === "w" && isUnicode) return isInClass ? WORD : `[${WORD}]`;
  if (letter === "W" && isUnicode && !isInClass) return `[^${WORD}]`;
  if (letter === "A") return "(?<![^])";
  if (letter === "Z") return "(?![^])";
  if (letter === "a") return "\\x07";
  if (letter === "U") return `\\u{${token.slice(2)}}`;
  if (letter === "0") return `\\u{${parseInt(token.slice(1), 8).toString(16)}}`;
  if (/[\da-z]/i.test(letter) || SYNTAX_CHARACTERS.includes(letter)) return token;
  return `\\u{${(token.codePointAt(1) ?? 0).toString(16)}}`;
}

function translateClass(token: string, flags: number): string {
  const opening = token.startsWith("[^") ? "[^" : "[";
  const members = token.slice(opening.length, -1).replace(/\\(?:U\w{8}|0[0-7]{0,2}|[^])|[[\]]/gu, (member) => {
    return member.length === 1 ? `\\${member}` : translateEscape(member, flags, true);
  });
  return `${opening}${members}]`;
}

export function translate(pattern: string, globalFlags: number): Translation {
  const groupNames = new Map<string, number>();
  /** The flags in force, innermost group last. */
  const scopes = [globalFlags];
  let [source, groups, ignoresCase] = ["", 0, (globalFlags & IGNORECASE) !== 0];

  const openGroup = (token: string, flags: number): string => {
    if (token.startsWith("(?#")) return "";
    if (token.startsWith("(?P=")) return `(?:\\${groupNames.get(token.slice(4, -1))})`;
    const letters = /^\(\?([a-z]+)/.exec(token)?.[1] ?? "";
    const inner = letters.split("").reduce((all, letter) => all | (INLINE_FLAGS[letter] ?? 0), flags);
    // JavaScript cannot ignore case in only part of a pattern.
    ignoresCase ||= letters.includes("i");
    if (token.endsWith(")")) scopes.pop();
    scopes.push(inner);
    if (token.endsWith(")")) return "";
    if (token !== "(" && !token.startsWith("(?P<")) return letters || token === "(?>" ? "(?:" : token;
    groups++;
    if (token !== "(") groupNames.set(token.slice(4, -1), groups);
    return "(";
  };

  const translateToken = (token: string, flags: number): string => {
    if (token.startsWith("\\")) return translateEscape(token, flags, false);
    if (token.startsWith("(")) return openGroup(token, flags);
    if (token.startsWith("[") && token.length > 1) return translateClass(token, flags);
    if (token === ")") scopes.pop();
    if (token === ".") return flags & DOTALL ? "[^]" : "[^\\n]";
    if (token === "^") return flags & MULTILINE ? "(?<![^\\n])" : "^";
    if (token === "$") return flags & MULTILINE ? "(?![^\\n])" : "(?=\\n?$)";
    if ("{}]".includes(token)) return `\\${token}`;
    return token.length > 1 ? token.replace("{,", "{0,").replace(/(?<=.)\+$/, "") : token;
  };

  const tokens = new RegExp(TOKEN);
  for (let match = tokens.exec(pattern); match; match = tokens.exec(pattern)) {
    const flags = scopes.at(-1) ?? globalFlags;
    if (flags & VERBOSE && match[0] === "#") tokens.lastIndex = `${pattern}\n`.indexOf("\n", match.index);
    else if (!(flags & VERBOSE && /^\s$/.test(match[0]))) source += translateToken(match[0], flags);
  }
  return { source, flags: ignoresCase ? "diu" : "du", groupNames };
}
