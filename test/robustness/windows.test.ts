// The analysis with Windows' paths, over a disk that ignores case as those of Windows and macOS do.
import { expect, test, vi } from "vitest";
import { temporaryProject } from "../support/project";
import { commandsIn, LEAKY } from "./commands";

const FILES = {
  "My 项目/train.py": LEAKY.replace(
    "model = ",
    `import json, os
from pathlib import Path
from parts import Head
sizes = json.loads((Path(__file__).parent / "conf" / "sizes.json").read_text())
assert os.path.isfile(os.path.join(os.path.dirname(__file__), "conf/sizes.json"))
head = Head(sizes["width"]).cuda()
other = torch.optim.AdamW(head.parameters())
model = `,
  ),
  "My 项目/parts/__init__.py": "from .head import *",
  "My 项目/parts/head.py": "import torch\ndef Head(width): return torch.nn.Linear(width, width)",
  "My 项目/conf/sizes.json": '{"width": 512}',
};

async function actAsWindows() {
  const [fs, { posix, win32 }] = await Promise.all([import("node:fs"), import("node:path")]);
  const inAnyCase = (folder, part) => {
    const entries = fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? fs.readdirSync(folder) : [];
    return posix.join(folder, entries.find((entry) => entry.toLowerCase() === part.toLowerCase()) ?? part);
  };
  const onDisk = (path) => path.replace(/^c:/i, "").split(/[\\/]/).reduce(inAnyCase, "/");
  const readers = ["statSync", "readFileSync", "readdirSync", "openSync"].map((name) => [
    name,
    (path, ...rest) => fs[name](onDisk(path), ...rest),
  ]);
  const { loadParser, ...parser } = await import("../../server/syntax/parser");
  vi.resetModules();
  vi.doMock("../../server/syntax/parser", () => ({ loadParser, ...parser }));
  vi.doMock("node:path", () => ({ ...win32, default: win32 }));
  vi.doMock("node:fs", () => ({ ...fs, ...Object.fromEntries(readers) }));
  return { commands: await import("./commands"), windowsPath: (path) => `C:${win32.normalize(path)}` };
}

test("a project gives the same estimate, findings and fix as on Linux", async () => {
  const folder = `${temporaryProject(FILES)}/My 项目`;
  const resultsOf = (commands) => {
    const { status, peakAllocatedBytes, parameterBytes, optimizerBytes } = commands.estimate();
    const findings = commands.check().map(({ rule, message }) => [rule, message]);
    const mended = commands.fix(findings[0][0]).applied.length;
    return { status, peakAllocatedBytes, parameterBytes, optimizerBytes, findings, mended };
  };
  const expected = resultsOf(commandsIn(folder));
  expect(expected).toMatchObject({ status: "complete", mended: 1 });

  const { commands, windowsPath } = await actAsWindows();
  const onWindows = commands.commandsIn(windowsPath(folder));
  expect(resultsOf(onWindows)).toEqual(expected);
  expect(onWindows.estimate().inputFiles).toContain(windowsPath(`${folder}/parts/head.py`));
});
