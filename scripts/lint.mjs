// Lints and checks the formatting of all TypeScript and Python, tests included. --write formats instead.
import { ensureNodePackages, ensurePython, run } from "./tools.mjs";

ensureNodePackages();
const python = ensurePython();
if (process.argv.includes("--write")) {
  run("npx", ["prettier", "--write", "--log-level", "warn", "."]);
  run(python, ["-m", "ruff", "format", "."]);
} else {
  run("npx", ["oxlint", "--type-aware", "--deny-warnings"]);
  run("npx", ["prettier", "--check", "."]);
  run(python, ["-m", "ruff", "check", "."]);
  run(python, ["-m", "ruff", "format", "--check", "."]);
}
