// Launches a real script, and holds what it saw against what the estimate assumed.
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import * as vscode from "vscode";
import { command, ourExtension, show, suiteOf, until, uriOf } from "./support";

const pathOf = (name) => uriOf(name).fsPath;
const pythonIn = (environment) => pathOf(`${environment}/bin/python`);
const configure = (key, value) => vscode.workspace.getConfiguration("vramlens").update(key, value);

/** Returns what report.py wrote. */
async function reportOf(start = () => command("vramlens.runWithPanel", uriOf("report.py"))) {
  rmSync(pathOf("report.json"), { force: true });
  let hasEnded = false;
  const listener = vscode.debug.onDidTerminateDebugSession(() => (hasEnded = true));
  await start();
  await until(() => hasEnded);
  listener.dispose();
  return JSON.parse(readFileSync(pathOf("report.json"), "utf8"));
}

function launch(keys) {
  const configuration = { type: "vramlens", request: "launch", name: "Report", program: pathOf("report.py"), ...keys };
  return reportOf(() => vscode.debug.startDebugging(vscode.workspace.workspaceFolders[0], configuration));
}

/** Each environment has a package with a size of its own, which the script makes a parameter of. */
async function expectBothToUse(api, environment) {
  const { prefix, size } = await reportOf();
  assert.equal(basename(prefix), environment);
  await until(() => api.currentEstimate()?.parameterBytes === 4 * size);
}

export const run = suiteOf({
  async "with nothing chosen, the workspace's environment serves the launch and the estimate"(api) {
    await show("report.py");
    await until(() => api.currentEstimate());
    await expectBothToUse(api, "env");
  },

  async "the setting outranks that"(api) {
    await configure("python", "by-setting/bin/python");
    await expectBothToUse(api, "by-setting");
  },

  async "the Python extension outranks the setting"(api) {
    await command("python.setInterpreter", pythonIn("by-extension"));
    await expectBothToUse(api, "by-extension");
  },

  async "a launch configuration's own interpreter outranks them all"() {
    assert.equal(basename((await launch({ python: pythonIn("env") })).prefix), "env");
  },

  async "an interpreter that the Python extension remembers, but that is gone, is passed over"(api) {
    await command("python.setInterpreter", pythonIn("deleted"));
    await expectBothToUse(api, "by-setting");
  },

  async "a program given by a relative path has its project's interpreter"() {
    await configure("python", undefined);
    writeFileSync(pathOf("pyproject.toml"), '[tool.vramlens]\npython = "by-setting/bin/python"\n');
    assert.equal(basename((await launch({ program: "report.py" })).prefix), "by-setting");
  },

  async "the run has the arguments, variables and folder that were estimated"(api) {
    await configure("env", { FROM_SETTING: "1" });
    await configure("profiles", { mine: { script: "report.py", args: ["a b"], env: { SCALE: "3" }, cwd: "data" } });
    const { size } = await launch({});
    await until(() => api.currentEstimate()?.parameterBytes === 4 * 3 * size);
    const { args, env, cwd } = await reportOf();
    assert.deepEqual([args, env.FROM_SETTING, env.SCALE, cwd], [["a b"], "1", "3", pathOf("data")]);
  },

  // In a remote window, "Show Local" in the save dialog gives a URI of another file system.
  async "a recording is saved to the file system that its URI names"() {
    const saved = new Map();
    const unused = ["readDirectory", "readFile", "createDirectory", "delete", "rename"];
    const provider = {
      ...Object.fromEntries(unused.map((name) => [name, () => assert.fail(`${name} was called`)])),
      onDidChangeFile: new vscode.EventEmitter().event,
      watch: () => new vscode.Disposable(() => {}),
      stat(uri) {
        if (uri.path.endsWith(".jsonl") && !saved.has(uri.path)) throw vscode.FileSystemError.FileNotFound(uri);
        return {
          type: saved.has(uri.path) ? vscode.FileType.File : vscode.FileType.Directory,
          ctime: 0,
          mtime: 0,
          size: 0,
        };
      },
      writeFile: (uri, bytes) => void saved.set(uri.path, Buffer.from(bytes).toString()),
    };
    vscode.workspace.registerFileSystemProvider("elsewhere", provider);
    const destination = uriOf("run.jsonl").with({ scheme: "elsewhere" });
    await command("vramlens.saveRecording", destination);
    assert.match(saved.get(destination.path) ?? "", /^\{"type":"header".*report\.py/);
  },

  async "in a remote window it runs beside the files, and every command of the manifest exists"() {
    const { extensionKind, packageJSON } = ourExtension();
    if (vscode.env.remoteName) assert.equal(extensionKind, vscode.ExtensionKind.Workspace);
    const registered = await vscode.commands.getCommands();
    const missing = packageJSON.contributes.commands.filter(({ command: name }) => !registered.includes(name));
    assert.deepEqual(missing, []);
  },
});
