// Measures whole processes: the `vramlens` command, and what it is compared with.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ensureCodeServer, ensureNativeParser, ensurePython, root } from "../scripts/tools.mjs";

export const FIXTURES = join(root, "test/fixtures/estimate");
export const PROJECTS = join(root, "test/fixtures/projects");
const REPEATS = 3;
const REPORT_MEMORY =
  'data:text/javascript,process.on("exit",()=>console.error("maxRSS",process.resourceUsage().maxRSS))';

function timed(command, args, options = {}) {
  // Where this variable is set, Node reads every certificate before any program starts, which takes about 0.1 s.
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
  const start = performance.now();
  const result = spawnSync(command, args, { cwd: root, env, encoding: "utf8", maxBuffer: 1 << 30, ...options });
  // Status 1 is `check` finding something; a Python failure has it too, but with a traceback.
  if (![0, 1].includes(result.status) || result.stderr.includes("Traceback")) {
    throw new Error(`${args.join(" ")} failed: ${result.stderr}`);
  }
  return { ...result, seconds: (performance.now() - start) / 1000 };
}

const median = (measure) =>
  Array.from({ length: REPEATS }, measure).sort((a, b) => a.seconds - b.seconds)[REPEATS >> 1];

/** Reporting memory starts Node's ES module loader, which the command does not need, so it can be left off. */
function vramlens(args, cwd, reportsMemory = true) {
  const flags = reportsMemory ? ["--import", REPORT_MEMORY] : [];
  const result = median(() =>
    timed(process.execPath, [...flags, join(root, "dist/cli.js"), args[0], "--json", ...args.slice(1)], { cwd }),
  );
  const { status } = JSON.parse(result.stdout);
  if (status === "partial") throw new Error(`${args[1]} is only partly estimated, so its time would flatter`);
  return { seconds: result.seconds, mib: Number(/maxRSS (\d+)/.exec(result.stderr)?.[1]) / 1024 };
}

export function coldEstimateSeconds(script) {
  return vramlens(["estimate", script, "--gpu", "h100", "--python", ensurePython()], dirname(script), false).seconds;
}

/** CPython running the script's `import` lines and nothing else, with its bytecode cached. */
export function importSeconds(script) {
  const imports = readFileSync(script, "utf8")
    .match(/^(?:from \S+ )?import (?:\([^)]*\)|.*)/gm)
    .join("\n");
  const env = {
    ...process.env,
    PYTHONDONTWRITEBYTECODE: undefined,
    PYTHONPYCACHEPREFIX: join(tmpdir(), "vramlens-bench-pyc"),
  };
  const importOnce = () => timed(ensurePython(), ["-c", imports], { cwd: dirname(script), env });
  importOnce();
  return median(importOnce).seconds;
}

/** PyTorch's own estimate of `model`: the whole process, and a repeat inside one. */
export function fakeTensorSeconds(model) {
  const baseline = (...flags) => timed(ensurePython(), ["bench/fake_tensor_baseline.py", model, ...flags]);
  // The warm run goes first, so that the cold one finds Python's bytecode and the files cached, as ours do.
  const warm = Number(/warm ([\d.]+)/.exec(baseline().stdout)[1]);
  return { warm, cold: baseline("--cold").seconds };
}

export function checkTimmSeconds() {
  const python = ensurePython();
  const timm = timed(python, [
    "-c",
    "import importlib.util as u; print(u.find_spec('timm').submodule_search_locations[0])",
  ]).stdout.trim();
  // The prebuilt addon needs Node 22 and a recent libstdc++. The tests' editor brings both.
  const recentNode = join(ensureCodeServer(), "bin/node");
  return {
    check: vramlens(["check", "."], timm).seconds,
    parse: median(() => timed(process.execPath, ["bench/bare-parse.mjs", timm])).seconds,
    native: Number(timed(recentNode, ["bench/native-parse.mjs", timm, ensureNativeParser()]).stdout),
  };
}

const gpt = readFileSync(join(FIXTURES, "gpt.py"), "utf8");

/** gpt.py with renamed copies of its classes, until it has at least `lines` lines. */
export function scriptOfLength(lines) {
  const classes = gpt.slice(gpt.indexOf("class SelfAttention"), gpt.indexOf("def main"));
  const count = Math.ceil((lines - gpt.split("\n").length) / (classes.split("\n").length - 1));
  const copies = Array.from({ length: count }, (_, copy) =>
    classes.replace(/\b(SelfAttention|Block|LanguageModel)\b/g, `$1${copy}`),
  );
  return gpt.replace("def main", `${copies.join("")}def main`);
}

/** Each makes a project of `scale` times its base size, and names the command to run on it. */
export const SCALED_PROJECTS = {
  layers: (scale) => [
    { "train.py": gpt.replace("depth: int = 12", `depth: int = ${24 * scale}`) },
    ["estimate", "train.py"],
  ],
  adapters: (scale) => {
    const [script, config] = ["train.py", "llama/config.json"].map((name) =>
      readFileSync(join(PROJECTS, "transformers-lora", name), "utf8"),
    );
    const deeper = JSON.stringify({ ...JSON.parse(config), num_hidden_layers: 8 * scale });
    return [
      { "train.py": script, "config.json": deeper },
      ["estimate", "train.py", "--python", ensurePython(), "--", "--model", "."],
    ];
  },
  lines: (scale) => [{ "train.py": scriptOfLength(1000 * scale) }, ["check", "."]],
  files: (scale) => [
    Object.fromEntries(Array.from({ length: 30 * scale }, (_, index) => [`train${index}.py`, gpt])),
    ["check", "."],
  ],
};

/** How many times the time and the memory grow with ten times as many of `what`. */
export function growthAtTenfold(what) {
  const [small, large] = [1, 10].map((scale) => {
    const [files, args] = SCALED_PROJECTS[what](scale);
    const folder = join(mkdtempSync(join(tmpdir(), "vramlens-bench-")), "project");
    try {
      mkdirSync(folder);
      for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
      return vramlens(args, folder);
    } finally {
      rmSync(join(folder, ".."), { recursive: true });
    }
  });
  return { small, large, time: large.seconds / small.seconds, memory: large.mib / small.mib };
}
