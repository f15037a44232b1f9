import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { InputError } from "../../server/shared/errors";
import { UnreadableFile } from "../../server/workspace/files";
import { temporaryProject } from "../support/project";
import { commandsIn, LEAKY } from "./commands";

const withLine = (line) => LEAKY.replace("optimizer = ", `${line}\noptimizer = `);
const clean = commandsIn(temporaryProject({ "train.py": LEAKY })).estimate();

/** Also runs `check` and `fix`, which must end without an error. */
function estimateAndMend(folder) {
  const commands = commandsIn(folder);
  const { refused, applied } = commands.fix(commands.check()[0].rule);
  expect(refused !== null || applied.length > 0).toBe(true);
  return commands.estimate();
}

describe("ends, and says what was left out", () => {
  const bomb = Array.from({ length: 30 }, (_, at) => `l${at + 1}: &l${at + 1} [${Array(9).fill(`*l${at}`).join()}]`);
  test.each([
    ["an endless loop", "while True: pass", /did not end/],
    ["endless recursion", "def f(): return f() + f()\nf()", /nested/],
    ["a huge power", "n = 10**10**10", /limited/],
    ["a huge list", "n = [0] * 10**12", /limited/],
    ["a doubling string", "s = 'a'\nfor _ in range(99): s += s", /limited|long loop/],
    ["a billion layers", "deep = nn.Sequential(*[nn.Linear(8, 8) for _ in range(10**9)]).cuda()", /layers/],
    [
      "a billion copies of a layer",
      "deep = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2), 10**9).cuda()",
      /layers/,
    ],
    [
      "too many layers made on the GPU",
      "deep = [nn.TransformerEncoderLayer(8, 2, device='cuda') for _ in range(10**6)]",
      /layers/,
    ],
    [
      "10,000 nested brackets",
      `model.append(nn.Linear(${"(".repeat(10_000)}8${")".repeat(10_000)}, 8))`,
      /syntax|nested/,
    ],
    ["10,000 nested lists", `model.append(nn.Linear(${"[".repeat(10_000)}8${"]".repeat(10_000)}, 8))`, /TypeError/],
    [
      "a YAML alias bomb",
      "import yaml\nmodel.append(nn.Linear(yaml.safe_load(open('bomb.yaml'))['n'], 8))",
      /expands to more/,
    ],
  ])(
    "%s",
    (_, line, message) => {
      const result = estimateAndMend(
        temporaryProject({ "train.py": withLine(line), "bomb.yaml": ["l0: &l0 x", ...bomb].join("\n") }),
      );
      expect(result.status).not.toBe("complete");
      expect([result.reason, ...result.assumptions.map((it) => it.message)].join("\n")).toMatch(message);
    },
    90_000,
  );
});

test.each([
  ["50 MB", "x = 1\n".repeat(9_000_000), "larger than 4 MiB"],
  [
    "4 MB list literal",
    `import torch; v = [${"1,".repeat(2_000_000)}]`,
    "too much to parse by line 1; a table this large belongs in a data file",
  ],
  ["binary", new Uint8Array([0x7f, 0x45, 0x4c, 0x46, 0, 1, 0, 0xff]), "is a binary file"],
])("a %s file is refused by name, as a script or as an import", (_, content, reason) => {
  const script = withLine("import other\nmodel.append(other.Layer())");
  const folder = temporaryProject({ "other.py": content, "train.py": script });
  const direct = commandsIn(folder, "other.py");
  expect(direct.estimate).toThrow(new InputError(`${join(folder, "other.py")}: ${reason}`));
  expect(direct.check).toThrow(UnreadableFile);
  expect(() => direct.fix("amp")).toThrow(reason);
  const { status, assumptions } = estimateAndMend(folder);
  expect(status).toBe("partial");
  expect(assumptions[0].message).toContain(reason);
});

test("cycles of imports and of symbolic links change nothing", () => {
  const walks =
    "import a, glob, os, pathlib\nfound = list(os.walk('.', followlinks=True))\nfound += glob.glob('**/*.py', recursive=True) + list(pathlib.Path('.').rglob('*'))";
  const folder = temporaryProject({
    "train.py": withLine(walks),
    "a.py": "from b import *",
    "b.py": "from a import *",
  });
  for (const name of ["one", "two", "three"]) symlinkSync(folder, join(folder, name));
  symlinkSync("self.py", join(folder, "self.py"));
  expect(estimateAndMend(folder).peakAllocatedBytes).toBe(clean.peakAllocatedBytes);
  expect(commandsIn(folder, "self.py").estimate).toThrow(InputError);
}, 60_000);

describe.each(["pipe", "/dev/zero"])("%s as a data path is never read", (path) => {
  test.each([
    "len(open(PATH).read())",
    "len(open(PATH, 'rb').readlines())",
    "len(__import__('pathlib').Path(PATH).read_bytes())",
    "__import__('json').load(open(PATH))['n']",
    "__import__('numpy').load(PATH).shape[0]",
    "len(__import__('numpy').memmap(PATH, mode='r'))",
    "len(__import__('pandas').read_csv(PATH))",
    "torch.load(PATH)['n']",
  ])("%s", (read) => {
    const folder = temporaryProject({
      "train.py": withLine(`PATH = '${path}'\nkept = torch.empty(${read}, device='cuda')`),
    });
    execFileSync("mkfifo", [join(folder, "pipe")]);
    expect(estimateAndMend(folder).status).toMatch(/partial|assumed/);
  });
});
