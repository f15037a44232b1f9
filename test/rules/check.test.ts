import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { checkPaths } from "../../server/analysis/check-paths";
import { checkText, sarifOf } from "../../server/cli/check-output";
import { diskFiles } from "../../server/workspace/files";
import { loadSettings } from "../../server/workspace/settings";
import { temporaryProject } from "../support/project";
import { findingsIn } from "./harness";

const validation = (comment = "", above = "") => `import torch
def validate(model, loader):
    model.eval()
    for x in loader:
        ${above}
        print(model(x).sum().item())  ${comment}
`;

async function check(files: Record<string, string | Uint8Array>, paths = ["."], gpu?: string) {
  const root = temporaryProject(files);
  symlinkSync(root, join(root, "loop"));
  const targets = paths.map((path) => ({
    path: join(root, path),
    settings: loadSettings(diskFiles, join(root, path), { gpu }),
  }));
  const result = await checkPaths(diskFiles, targets, root);
  const shown = (file: string) => relative(root, file);
  return {
    result,
    shown,
    places: result.findings.map((it) => `${shown(it.file)}:${it.line} ${it.rule} ${it.severity}`),
  };
}

describe("suppression and levels", () => {
  test.each([
    ["# vramlens: ignore[missing-no-grad]", "", 0],
    ["# noqa  # vramlens: ignore[graph-retained, missing-no-grad]", "", 0],
    ["# vramlens: ignore", "", 0],
    ["", "# vramlens: ignore[missing-no-grad]", 0],
    ["# vramlens: ignore[graph-retained]", "", 1],
    ["", "pass  # vramlens: ignore[missing-no-grad]", 1],
    ['; "# vramlens: ignore"', "", 1],
  ])("%j after, %j above", (comment, above, count) => {
    expect(findingsIn(validation(comment, above))).toHaveLength(count);
  });

  test("a level replaces the severity, or turns the rule off", () => {
    expect(findingsIn(validation(), { levels: { "missing-no-grad": "error" } })).toMatchObject([{ severity: "error" }]);
    expect(findingsIn(validation(), { levels: { "missing-no-grad": "off" } })).toEqual([]);
  });

  test("a misspelled rule in the settings is refused", async () => {
    const settings = '[tool.vramlens.rules]\nmissing-nograd = "off"\n';
    await expect(check({ "pyproject.toml": settings })).rejects.toThrow('there is no rule "missing-nograd"');
  });
});

describe("folders", () => {
  test("leave out what is ignored, excluded or in a virtual environment", async () => {
    const { places } = await check({
      ".gitignore": "build/\nold_*.py\n",
      "pyproject.toml": '[tool.vramlens]\nexclude = ["vendor/"]\n',
      "src/.gitignore": "!old_kept.py\n",
      "py311/pyvenv.cfg": "",
      ...Object.fromEntries(
        ["a.py", "old_a.py", "build/a.py", "vendor/a.py", "py311/a.py", "src/old_kept.py"].map((name) => [
          name,
          validation(),
        ]),
      ),
    });
    expect(places).toEqual(["a.py:6 missing-no-grad warning", "src/old_kept.py:6 missing-no-grad warning"]);
  });

  test("name each file that fails, and check the others", async () => {
    const files = { "binary.py": new Uint8Array([0, 1]), "broken.py": "\ndef f(:\n", "good.py": validation() };
    const { result, shown, places } = await check(files, [".", "missing.py"]);
    expect(result.failures.map(({ file, reason }) => `${shown(file)}: ${reason}`)).toEqual([
      "binary.py: is a binary file",
      "broken.py: syntax error on line 2",
      "missing.py: no such file",
    ]);
    expect(places).toEqual(["good.py:6 missing-no-grad warning"]);
  });

  test("give a single file the callers in its neighbours", async () => {
    const caller = "import torch\nfrom scoring import validate\nwith torch.no_grad():\n    validate(net, data)\n";
    expect((await check({ "scoring.py": validation(), "run.py": caller }, ["scoring.py"])).places).toEqual([]);
  });
});

describe("output", () => {
  test("text has an excerpt that marks the span", async () => {
    const { result, shown } = await check({ "a.py": validation() });
    expect(checkText(diskFiles, result, shown, false).split("\n")).toEqual([
      expect.stringMatching(/^a\.py:6:15: warning \[missing-no-grad\] .*`eval\(\)` does not stop that/),
      "  6 |         print(model(x).sum().item())",
      "    |               ^^^^^^^^",
      "",
      "1 file checked: 1 warning.",
      "",
    ]);
  });

  test("a notebook's findings are placed by cell", async () => {
    const cells = ["%pip install torch", validation()].map((source) => ({ cell_type: "code", source }));
    const { result, shown } = await check({ "a.ipynb": JSON.stringify({ cells }) });
    expect(checkText(diskFiles, result, shown, false)).toMatch(/^a\.ipynb:cell 2:6:15: warning/);
  });

  test("SARIF has the rule, the region and an escaped path", async () => {
    const { result, shown } = await check({ "my files/a.py": validation() });
    const physicalLocation = {
      artifactLocation: { uri: "my%20files/a.py" },
      region: { startLine: 6, startColumn: 15, endColumn: 23 },
    };
    expect(sarifOf(diskFiles, result, shown)).toMatchObject({
      version: "2.1.0",
      runs: [{ results: [{ ruleId: "missing-no-grad", level: "warning", locations: [{ physicalLocation }] }] }],
    });
  });
});

describe("messages about a kept graph say what is kept", () => {
  const loop = (backward: string) =>
    `import torch\ndef run(model, loader):\n    model.eval()\n    total = 0\n    for x in loader:\n        loss = model(x).sum()\n        ${backward}\n        total += loss\n`;
  const messageOf = (text: string) => findingsIn(text).find((it) => it.rule === "graph-retained")?.message;

  test("after backward", () => expect(messageOf(loop("loss.backward()"))).toContain("graph nodes in host memory"));
  test("without backward", () => expect(messageOf(loop("pass"))).toContain("activations stay on the GPU"));
});

describe("with a GPU named", () => {
  const script = (rows: number) => `import torch
net = torch.nn.Sequential(torch.nn.Linear(1024, 1024), torch.nn.ReLU(), torch.nn.Linear(1024, 1)).cuda().eval()
x = torch.randn(${rows}, 1024, device="cuda")
for _ in range(3):
    print(net(x).sum().item())
`;

  test("a finding gains its size: here, the one activation that both layers save", async () => {
    const { result } = await check({ "run.py": script(65536) }, ["."], "24GiB");
    expect(result.findings).toMatchObject([{ rule: "missing-no-grad", severity: "warning", bytes: 65536 * 1024 * 4 }]);
    expect(result.findings[0].message).toContain("keeps 256 MiB of activations");
  });

  test("a cost under the threshold is a hint", async () => {
    expect((await check({ "run.py": script(64) }, ["."], "24GiB")).places).toEqual(["run.py:5 missing-no-grad hint"]);
    const settings = '[tool.vramlens]\ngpu = "24GiB"\nmin-finding-size = "1KiB"\n';
    expect((await check({ "run.py": script(64), "pyproject.toml": settings })).places).toEqual([
      "run.py:5 missing-no-grad warning",
    ]);
  });

  test("so is a needless graph with no size of its own, in a run that is under the threshold as a whole", async () => {
    const text = `import torch
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Conv2d(1, 4, 3)
    def forward(self, x):
        return self.layer(x)
net = Net().cuda()
net(torch.ones(2, 1, 8, 8, device="cuda")).sum().backward()
net.eval()
for x in torch.utils.data.DataLoader(torch.ones(4, 1, 8, 8), batch_size=2):
    print(net(x.cuda()).sum().item())
`;
    expect((await check({ "run.py": text })).places).toEqual(["run.py:12 missing-no-grad warning"]);
    expect((await check({ "run.py": text }, ["."], "24GiB")).places).toEqual(["run.py:12 missing-no-grad hint"]);
  });

  test("a run that does not fit is reported at the allocation that fails", async () => {
    const { places } = await check({ "run.py": script(2 ** 20) }, ["."], "8GiB");
    expect(places).toContain("run.py:5 predicted-oom error");
  });
});

test("long chains of helpers and of variables end", () => {
  const helpers = Array.from({ length: 3000 }, (_, i) => `def f${i}(m, x):\n    return f${i + 1}(m, x)\n`).join("");
  const aliases = Array.from({ length: 3000 }, (_, i) => `    v${i + 1} = v${i} + 1\n`).join("");
  const loop = `def g(m, v0):\n${aliases}    for x in v3000:\n        f0(m, x).backward()\n        torch.cuda.empty_cache()\n`;
  expect(findingsIn(`import torch\n${helpers}${loop}`)).toMatchObject([{ rule: "empty-cache-in-loop" }]);
});
