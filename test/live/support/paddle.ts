import { existsSync } from "node:fs";
import { join } from "node:path";
import { runPython } from "../../support/python";

const folder = runPython([
  "-c",
  "import importlib.util as u; print(u.find_spec('paddle').submodule_search_locations[0])",
]);
const openMp = join(folder.trim(), "libs/libiomp5.so");

/** In a conda environment Paddle loads two OpenMP runtimes and hangs at exit, with or without the probe. */
export const paddleEnv = existsSync(openMp) ? { LD_PRELOAD: openMp } : {};
