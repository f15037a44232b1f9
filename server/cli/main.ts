// The `vramlens` command: picks a subcommand, and turns failures into one line and an exit status.
import { version } from "../../package.json";
import { tuneForShortRun } from "../shared/engine-tuning";
import { InputError } from "../shared/errors";
import { UnreadableFile } from "../workspace/files";
import { type Command, EXIT, Invocation } from "./command";

interface CommandEntry {
  summary: string;
  /** Deferred, so that a command pays only for its own start-up. */
  load(): Promise<{ command: Command }>;
}

const COMMANDS: Record<string, CommandEntry> = {
  estimate: { summary: "Estimate the GPU memory of a script", load: () => import("./estimate") },
  check: { summary: "Find memory mistakes in files and folders", load: () => import("./check") },
  explain: { summary: "Print the page of a rule", load: () => import("./explain") },
  fix: { summary: "Apply fixes such as mixed precision or checkpointing", load: () => import("./fix") },
  fit: { summary: "Find the largest batch size, and ways to fit a GPU", load: () => import("./fit") },
  model: { summary: "Size the ways to train or serve a model, with no script", load: () => import("./model") },
  gpus: { summary: "List the GPUs that --gpu takes", load: () => import("./gpus") },
  doctor: { summary: "Show the GPU, platform and Python that estimates use", load: () => import("./doctor") },
  record: { summary: "Run a command and record its memory", load: () => import("./record") },
  report: { summary: "Summarize a recording or a PyTorch snapshot", load: () => import("./report-run") },
  learn: { summary: "Read batch shapes from the start of a real run", load: () => import("./learn") },
  dap: { summary: "Run the debug adapter", load: () => import("./dap") },
  lsp: { summary: "Run the language server", load: () => import("./lsp") },
};

const ESTIMATING = new Set(["estimate", "fix", "fit", "model"]);

function table(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([name]) => name.length));
  return rows.map(([name, help]) => `  ${name.padEnd(width)}  ${help}`).join("\n");
}

function generalHelp(): string {
  return [
    "Estimates the GPU memory of PyTorch and PaddlePaddle code without running it.",
    "Usage: vramlens COMMAND [OPTIONS]",
    table(Object.entries(COMMANDS).map(([name, { summary }]) => [name, summary])),
    "`vramlens COMMAND --help` lists a command's options.",
    "Exit status: 0 fine; 1 problems found, or does not fit the GPU named; 2 bad usage or unreadable input.",
  ].join("\n\n");
}

function commandHelp(name: string, { usage, options }: Command): string {
  const rows = Object.entries(options).map(([option, { value, help }]): [string, string] => [
    value ? `--${option} ${value}` : `--${option}`,
    help,
  ]);
  return [COMMANDS[name].summary, `Usage: vramlens ${name} ${usage}`, table(rows)].join("\n\n").trimEnd();
}

function print(text: string): number {
  process.stdout.write(`${text}\n`);
  return EXIT.ok;
}

async function dispatch([name, ...argv]: string[]): Promise<number> {
  if (name === undefined) throw new InputError("no command given; see vramlens --help");
  if (name === "help" && argv.length > 0) return dispatch([argv[0], "--help"]);
  if (["--help", "-h", "help"].includes(name)) return print(generalHelp());
  if (["--version", "-V"].includes(name)) return print(`vramlens ${version}`);
  if (!Object.hasOwn(COMMANDS, name)) {
    if (/\.(py|ipynb)$/.test(name)) throw new InputError(`no command given; try: vramlens estimate ${name}`);
    throw new InputError(`unknown command "${name}"; the commands are ${Object.keys(COMMANDS).join(", ")}`);
  }
  const { command } = await COMMANDS[name].load();
  const own = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  if (own.includes("--help") || own.includes("-h")) return print(commandHelp(name, command));
  if (ESTIMATING.has(name)) tuneForShortRun();
  return command.run(new Invocation(argv, command.options));
}

function reportFailure(error: unknown): number {
  const isUsersToMend = error instanceof InputError || error instanceof UnreadableFile;
  const text = isUsersToMend
    ? error.message
    : `internal error: ${error instanceof Error ? error.stack : String(error)}`;
  process.stderr.write(`vramlens: ${text}\n`);
  return EXIT.badInput;
}

// `vramlens ... | head` closes the pipe early, which is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

void dispatch(process.argv.slice(2))
  .catch(reportFailure)
  .then((status) => (process.exitCode = status));
