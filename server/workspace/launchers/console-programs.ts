// A console program, such as `llamafactory-cli`, is a short Python script that pip leaves in the environment's `bin`.
import { join } from "node:path";
import { findPackageRoots } from "../environment";
import { type Files, readIfText } from "../files";
import type { ShellScope } from "../shell/scope";
import { commandsIn, type ShellCommand } from "../shell/script";
import { plainWord } from "../shell/words";

/** How each installer's script ends. */
const CALLS_ENTRY_POINT = /^\s+sys\.exit\([\w.]+\(\)\)\s*$/m;

/** Each as the `python` command that does the same. */
export function consoleCommandsIn(
  text: string,
  scope: ShellScope,
  files: Files,
  python: string | undefined,
): ShellCommand[] {
  const folders = findPackageRoots(files, python, scope.cwd).map((site) => join(site, "../../../bin"));
  const scriptOf = (name: string): string | undefined =>
    folders.map((folder) => join(folder, name)).find((path) => CALLS_ENTRY_POINT.test(readIfText(files, path)));
  const isProgram = (name: string): boolean => /^(?!pip)\w[\w.-]*$/.test(name) && scriptOf(name) !== undefined;
  return commandsIn(text, scope, files, isProgram).map(({ words: [name, ...args], ...command }) => ({
    ...command,
    words: [plainWord("python"), plainWord(scriptOf(name.text) ?? name.text), ...args],
  }));
}
