// The Python runs that a shell script, a Slurm job or one command would start.
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import type { LaunchSource } from "../../shared/launch";
import { LineIndex } from "../../shared/lines";
import { findPackageRoots } from "../environment";
import { type Files, UnreadableFile } from "../files";
import { locateModule } from "../imports";
import { ShellScope } from "../shell/scope";
import { commandsIn, type ShellCommand } from "../shell/script";
import { knownText, plainWord, unreadIn, type Word } from "../shell/words";
import { consoleCommandsIn } from "./console-programs";
import { type Start, startOf, startsPython } from "./launchers";
import { lengthOfList } from "./options";
import { type Allocation, allocationOf, directivesIn, slurmVariables } from "./slurm";

const FIRST_RANK = { RANK: "0", LOCAL_RANK: "0", WORLD_SIZE: "1", MASTER_ADDR: "127.0.0.1", MASTER_PORT: "29500" };

export interface LaunchLine {
  line: number;
  /** The script or module as it was written. */
  target: string;
  /** Undefined if it was not found. */
  script: string | undefined;
  /** The script's name, then its arguments. */
  words: Word[];
  env: Record<string, string>;
  cwd: string;
  gpuCount: number | undefined;
  gpuCountWord: Word | undefined;
  /** The kind that a job asks for. */
  gpuType: string | undefined;
  isReached: boolean;
  /** Sentences on what could not be followed. */
  unread: string[];
}

export const argsOf = ({ words }: LaunchLine): string[] => words.slice(1).map(({ text }) => text);

function locate(
  files: Files,
  { rest, isModule }: Start,
  roots: string[],
  python: string | undefined,
): string | undefined {
  // What is unread before the name is most often the project's own folder.
  const name = rest[0].pieces.map(({ text, unread }) => (unread ? "." : text)).join("");
  if (!isModule) return [resolve(roots[0], name)].find((path) => files.kind(path) === "file");
  const found =
    locateModule(files, roots, name) ?? locateModule(files, findPackageRoots(files, python, roots[0]), name);
  return [found?.folders ? join(found.folders[0], "__main__.py") : found?.file].find(
    (path) => path && files.kind(path),
  );
}

/** Launchers that pass the rank spell the flag in two ways, and a script that knows neither reads the variable. */
function rankArguments(files: Files, script: string | undefined): Word[] {
  try {
    const flag = script && /["'](--local[-_]rank)["']/.exec(files.readText(script))?.[1];
    return flag ? [plainWord(`${flag}=0`)] : [];
  } catch (error) {
    if (error instanceof UnreadableFile) return [];
    throw error;
  }
}

function gpuCountOf(start: Start, { env, wrapper }: ShellCommand, job: Allocation): number | undefined {
  if (start.gpuCount) return start.gpuCount;
  const isParallel = start.isDistributed || start.takesEveryGpu;
  const isPerTask = wrapper.some((word) => /^(srun|mpirun|mpiexec)$/.test(word));
  if (!isParallel) return isPerTask ? (job.tasks ?? job.nodes) : undefined;
  const perNode = lengthOfList(env.CUDA_VISIBLE_DEVICES) ?? job.gpusPerNode;
  return perNode && perNode * (start.nodeCount ?? job.nodes);
}

/** A word that is wholly unread is kept only as an option's value. Alone, it most often stands for more options. */
function withoutUnreadOptions(words: Word[]): Word[] {
  const isValue = (index: number): boolean => /^-[^=]*$/.test(words[index - 1]?.text ?? "");
  return words.filter((word, index) => index === 0 || word.pieces.some(({ unread }) => !unread) || isValue(index));
}

/** Undefined for a command that starts no script. */
export function launchOf(
  files: Files,
  command: ShellCommand,
  { line, python, directives = [] }: { line: number; python?: string; directives?: string[] },
): LaunchLine | undefined {
  const start = startOf(command, files);
  if (!start?.rest[0]) return undefined;
  const { cwd, isReached, isRepeated, wrapper } = command;
  const searchPath = [...(start.isModule ? [cwd] : []), ...(command.env.PYTHONPATH?.split(delimiter) ?? [])];
  const roots = searchPath.filter(Boolean).map((folder) => resolve(cwd, folder));
  const script = locate(files, start, start.isModule ? roots : [cwd], python);
  const job = allocationOf([...directives, ...wrapper]);
  const gpuCount = gpuCountOf(start, command, job);
  const [name, ...args] = withoutUnreadOptions(start.rest);
  const causes = [...new Set(start.rest.slice(1).flatMap(({ pieces }) => unreadIn(pieces)))];
  const isCountOpen = gpuCount === undefined && start.isDistributed && !start.unread?.length;
  return {
    line,
    target: knownText(name.pieces) ?? name.text,
    script,
    words: [name, ...(start.passesRank ? rankArguments(files, script) : []), ...args],
    env: {
      ...(start.isDistributed && gpuCount === 1 && FIRST_RANK),
      ...command.env,
      ...start.env,
      ...(roots.length > 0 && { PYTHONPATH: roots.join(delimiter) }),
    },
    cwd,
    gpuCount,
    gpuCountWord: start.gpuCountWord,
    gpuType: job.gpuType,
    isReached,
    unread: [
      ...(start.unread ?? []),
      ...(isCountOpen ? ["The launcher takes every GPU that it finds. Their number is taken from the settings."] : []),
      ...(causes.length > 0 ? [`Some arguments are not known: ${causes.join("; ")}.`] : []),
      ...(isRepeated ? ["This command is in a loop, of which only the first pass is estimated."] : []),
    ],
  };
}

function launchesFrom(files: Files, text: string, source: LaunchSource, cwd: string): LaunchLine[] {
  const { file, args, env, python } = source;
  const scope = new ShellScope(cwd);
  const directives = directivesIn(text);
  const job = directives.length > 0 ? { ...slurmVariables(allocationOf(directives)), SLURM_SUBMIT_DIR: cwd } : {};
  for (const [name, value] of Object.entries({ HOME: homedir(), ...job, ...env })) scope.setText(name, value);
  for (const name of Object.keys(env)) scope.exported.add(name);
  scope.positionals = [file ?? "sh", ...args].map((word) => [{ text: word }]);
  const lines = new LineIndex(text);
  const launchesOf = (commands: ShellCommand[]): LaunchLine[] =>
    commands.flatMap(
      (command) => launchOf(files, command, { line: lines.lineAt(command.offset), python, directives }) ?? [],
    );
  const launches = launchesOf(commandsIn(text, scope.copy(), files, startsPython));
  // Beside a script, a console program is most often a helper, such as `pip` or `wandb login`.
  return launches.length > 0 ? launches : launchesOf(consoleCommandsIn(text, scope, files, python));
}

/** `text` is that of `source.file`, if there is one. A script may be meant to run from its own folder, or one above. */
export function launchesIn(files: Files, text: string, source: LaunchSource): LaunchLine[] {
  const home = source.file && dirname(source.file);
  const folders = new Set([source.cwd, ...(home ? [home, dirname(home), dirname(dirname(home))] : [])]);
  let first: LaunchLine[] | undefined;
  for (const cwd of folders) {
    const launches = launchesFrom(files, text, source, cwd);
    if (launches.length === 0 || launches.some(({ script }) => script)) return launches;
    first ??= launches;
  }
  return first ?? [];
}

export const isFound = (launch: LaunchLine): launch is LaunchLine & { script: string } => launch.script !== undefined;
