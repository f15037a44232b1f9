// Runs host-suite.ts in code-server, or in desktop VS Code when VRAMLENS_TEST_VSCODE names a version to download.
import { join } from "node:path";
import { runTests } from "@vscode/test-electron";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../../scripts/tools.mjs";
import { temporaryProject } from "../support/project";
import { NOTEBOOK, PROJECT } from "../support/scripts";
import { startVsCode } from "../support/vscode/code-server";
import { outputFolder } from "../support/vscode/vsix";

const BAD_VALUE = "max_split_size_mb=128";

test("the extension-host suite passes", async () => {
  const suite = join(outputFolder, "host-suite.cjs");
  const entryPoints = [join(root, "test/editor/host-suite.ts")];
  await build({ entryPoints, outfile: suite, bundle: true, platform: "node", external: ["vscode"] });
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

  const version = process.env.VRAMLENS_TEST_VSCODE;
  if (version) {
    const launchArgs = [folder, "--disable-extensions", "--disable-workspace-trust"];
    expect(await runTests({ version, extensionDevelopmentPath: root, extensionTestsPath: suite, launchArgs })).toBe(0);
  } else {
    const vscode = await startVsCode();
    onTestFinished(() => vscode.close());
    const { exitCode, log } = await vscode.runSuite(folder, root, suite);
    expect(exitCode, log).toBe(0);
    expect(log).toContain("All passed.");
  }
});
