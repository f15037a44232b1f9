import { dirname } from "node:path";
import { FRAMEWORK_NATIVES } from "../../server/frameworks";
import { startContext } from "../../server/frameworks/framework";
import { findGpu } from "../../server/memory/gpus";
import { AllocationLog } from "../../server/memory/log";
import { assume, run } from "../../server/python";
import { startSession } from "../../server/tensor";
import { findPackageRoots } from "../../server/workspace/environment";
import { diskFiles } from "../../server/workspace/files";
import { interpretFile } from "./interpret";
import { python } from "./python";

/** Interprets a script that uses the installed libraries, and returns what it printed and noted. */
export function interpretWithLibraries(script, args = []) {
  const log = new AllocationLog(() => run.place);
  startContext({ gpu: findGpu("h100"), gpuCount: 1, device: "gpu", log });
  startSession({ log, assume });
  const packageRoots = findPackageRoots(diskFiles, python, dirname(script));
  return interpretFile(script, { args, natives: FRAMEWORK_NATIVES, packageRoots });
}
