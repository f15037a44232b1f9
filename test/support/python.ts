import { execFileSync, type ExecFileSyncOptions } from "node:child_process";
import { ensurePython } from "../../scripts/tools.mjs";

/** The interpreter with real PyTorch, Paddle and the libraries; installed on first use. */
export const python: string = ensurePython();

export function runPython(args: string[], options: ExecFileSyncOptions = {}): string {
  const env = { ...process.env, PYTHONDONTWRITEBYTECODE: "1", ...options.env };
  return execFileSync(python, args, { maxBuffer: 1 << 28, ...options, env }).toString();
}
