import { dirname } from "node:path";
import { createScriptModule, runScript, startInterpreter, untilStopped } from "../../server/python/interpreter";
import { diskFiles, withOverlay } from "../../server/workspace/files";

const idle = { trainingCount: 0, isInsideLayer: false, digest: 0, eventCount: 0 };

const hostWithoutTensors = {
  progress: () => idle,
  parametersMade: () => 0,
  observeLoop: () => {
    throw new Error("no device work can happen here");
  },
  unknownCall: () => {},
  observeValue: () => {},
  declareTensor: () => null,
};

/** Interprets plain Python, with no framework, and returns what it printed and what was noted. */
export function interpretFile(
  script,
  { args = [], env = {}, files = diskFiles, natives = {}, packageRoots = [] } = {},
) {
  let output = "";
  const run = startInterpreter({
    files,
    script,
    args,
    env,
    cwd: dirname(script),
    packageRoots: () => packageRoots,
    natives,
    host: hostWithoutTensors,
    output: (text) => (output += text),
  });
  const stopped = untilStopped(() => runScript(createScriptModule()));
  return { output, notes: [...run.notes.values()], stopped };
}

/** `others` maps paths under /project to their text. */
export function interpret(text, others = {}, options = {}) {
  const texts = Object.entries({ "main.py": text, ...others }).map(([name, content]) => [`/project/${name}`, content]);
  return interpretFile("/project/main.py", { ...options, files: withOverlay(diskFiles, new Map(texts)) });
}
