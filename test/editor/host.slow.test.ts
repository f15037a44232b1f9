// Runs the suites of host/ in code-server, or in desktop VS Code when VRAMLENS_TEST_VSCODE names a version to download.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runTests } from "@vscode/test-electron";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../../scripts/tools.mjs";
import { findPackageRoots } from "../../server/workspace/environment";
import { diskFiles } from "../../server/workspace/files";
import { temporaryProject } from "../support/project";
import { runPython } from "../support/python";
import { NOTEBOOK, PROJECT } from "../support/scripts";
import { startVsCode } from "../support/vscode/code-server";
import { outputFolder } from "../support/vscode/vsix";

/** `extensions` are the folders of other extensions to run beside ours. */
async function expectSuiteToPass(name, folder, extensions = []) {
  const suite = join(outputFolder, `${name}-suite.cjs`);
  const entryPoints = [join(root, `test/editor/host/${name}.ts`)];
  await build({ entryPoints, outfile: suite, bundle: true, platform: "node", external: ["vscode"] });
  const version = process.env.VRAMLENS_TEST_VSCODE;
  if (version) {
    const launchArgs = [folder, "--disable-extensions", "--disable-workspace-trust"];
    const extensionDevelopmentPath = [root, ...extensions];
    expect(await runTests({ version, extensionDevelopmentPath, extensionTestsPath: suite, launchArgs })).toBe(0);
  } else {
    const vscode = await startVsCode({ extensions });
    onTestFinished(() => vscode.close());
    const { exitCode, log } = await vscode.runSuite(folder, root, suite);
    expect(exitCode, log).toBe(0);
    expect(log).toContain("All passed.");
  }
}

const BAD_VALUE = "max_split_size_mb=128";

test("the analysis suite passes", async () => {
  const folder = temporaryProject({
    ...PROJECT,
    "plain.py": "import json\n",
    "notes.ipynb": NOTEBOOK,
    "pyproject.toml": '[tool.vramlens]\ngpu = "t4"\n',
    "run.sh": `export PYTORCH_CUDA_ALLOC_CONF=${BAD_VALUE}\n`,
    ".env": `PYTORCH_CUDA_ALLOC_CONF=${BAD_VALUE}\n`,
    Dockerfile: `FROM scratch\nENV PYTORCH_CUDA_ALLOC_CONF=${BAD_VALUE}\n`,
    ".vscode/launch.json": JSON.stringify({ configurations: [{ env: { PYTORCH_CUDA_ALLOC_CONF: BAD_VALUE } }] }),
  });
  await expectSuiteToPass("analysis", folder);
});

// A real run, which alone has the probe's variables, reports and ends before the slow import.
const REPORT = `import json, os, sys
from installed import SIZE

if "VRAMLENS_ADDRESS" in os.environ:
    report = dict(prefix=sys.prefix, size=SIZE, args=sys.argv[1:], env=dict(os.environ), cwd=os.getcwd())
    with open(os.path.join(os.path.dirname(__file__), "report.json"), "w") as file:
        json.dump(report, file)
else:
    import torch

    model = torch.nn.Linear(SIZE * int(os.environ.get("SCALE", "1")), 1, bias=False).cuda()
    model(torch.ones(model.in_features, device="cuda")).backward()
`;

test("the launching suite passes", async () => {
  const folder = temporaryProject({ "report.py": REPORT, "data/keep": "" });
  for (const [index, name] of ["env", "by-setting", "by-extension"].entries()) {
    runPython(["-m", "venv", "--without-pip", "--system-site-packages", join(folder, name)]);
    const [packages] = findPackageRoots(diskFiles, `${name}/bin/python`, folder);
    writeFileSync(join(packages, "installed.py"), `SIZE = ${1024 << index}\n`);
  }
  await expectSuiteToPass("launching", folder, [join(root, "test/editor/python-extension")]);
});
