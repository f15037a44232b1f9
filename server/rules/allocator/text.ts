// Allocator settings in shell scripts, .env files, Dockerfiles and launch.json.
import type { Comment } from "../../syntax/ast";
import { mentionsAllocatorSetting } from "../../workspace/relevance";
import type { Report } from "../rule";
import { type Assignment, reportAssignment } from "./assignment";
import { UNKNOWN_PART } from "./validate";

const CONFIG_FILE =
  /(^|[\\/])(launch\.json|[^\\/]*\.(sh|bash|zsh|slurm|sbatch|env|dockerfile)|\.env(rc|\.[\w.-]+)?|(Docker|Container)file(\.[\w.-]+)?)$/i;
const NAME = String.raw`(?<name>PYTORCH_\w+|FLAGS_\w+)`;
const SHELL_ASSIGNMENT = new RegExp(
  String.raw`(?<![\w$\{-])${NAME}=(?:"(?<double>[^"\n]*)"|'(?<single>[^'\n]*)'|(?<bare>(?:[^\s"'&|)\\;]|;(?=\w+:))*))`,
  "dg",
);
const DOTENV_ASSIGNMENT = new RegExp(
  String.raw`^[ \t]*(?:export )?${NAME}[ \t]*=[ \t]*(?:"(?<double>[^"\n]*)"|'(?<single>[^'\n]*)'|(?<bare>[^\r\n#]*?))[ \t]*(?:#.*)?$`,
  "dgm",
);
const DOCKER_ASSIGNMENT = new RegExp(String.raw`^[ \t]*ENV[ \t]+${NAME}[ \t]+"?(?<bare>[^\r\n"]*)`, "dgm");
const JSON_ASSIGNMENT = new RegExp(String.raw`"${NAME}"\s*:\s*(?:"(?<double>[^"\n]*)"|(?<bare>[\d.]+))`, "dg");

export const isConfigText = (path: string): boolean => CONFIG_FILE.test(path) && !/\.(py|ipynb)$/.test(path);

/** Strings are matched too, so that a `#` or `//` inside one is not taken for a comment. */
export function commentsIn(path: string, text: string): Comment[] {
  const pattern = path.endsWith(".json")
    ? /"(?:\\.|[^"\\\n])*"|(\/\/.*|\/\*[^]*?\*\/)/g
    : /"[^"\n]*"|'[^'\n]*'|((?<!\S)#.*)/g;
  return [...text.matchAll(pattern)].flatMap(({ 1: comment, index }) =>
    comment ? { text: comment, start: index, end: index + comment.length } : [],
  );
}

function assignmentsIn(path: string, text: string): Assignment[] {
  const isDotenv = /\.env(\.[\w.-]+)?$/.test(path) && !path.endsWith("sh");
  const patterns = path.endsWith(".json")
    ? [JSON_ASSIGNMENT]
    : isDotenv
      ? [DOTENV_ASSIGNMENT]
      : [SHELL_ASSIGNMENT, DOCKER_ASSIGNMENT];
  const comments = commentsIn(path, text);
  return patterns
    .flatMap((pattern) => [...text.matchAll(pattern)])
    .filter(({ index }) => !comments.some(({ start, end }) => start <= index && index < end))
    .filter(
      ({ index }) => !/\b(echo|printf|grep|sed)\s[^;&|]*$/.test(text.slice(text.lastIndexOf("\n", index) + 1, index)),
    )
    .flatMap((match) => {
      const { name, double, single, bare } = match.indices?.groups ?? {};
      const value = double ?? single ?? bare;
      if (!name || !value) return [];
      const raw = text.slice(...value);
      const expanded = single
        ? raw
        : raw.replace(/\$\{[^}]*\}?|\$\(.*|`.*|\$\w+/g, (part) => UNKNOWN_PART.repeat(part.length));
      return {
        name: { text: text.slice(...name), at: { start: name[0], end: name[1] } },
        value: { text: expanded, at: { start: value[0], end: value[1] } },
      };
    });
}

export function checkConfigText(path: string, text: string): Report[] {
  const assignments = mentionsAllocatorSetting(text) ? assignmentsIn(path, text) : [];
  return assignments.flatMap((assignment) => reportAssignment(assignment, assignments));
}
