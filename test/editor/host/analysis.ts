// Estimates, findings and fixes, through VS Code's own API.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import { modelBytes } from "../../support/scripts";
import { command, show, suiteOf, until, uriOf } from "./support";

const codesIn = (uri) => vscode.languages.getDiagnostics(uri).map(({ code }) => code?.value ?? code);
const serverIds = () =>
  spawnSync("pgrep", ["-P", String(process.pid), "-f", "cli.js lsp"])
    .stdout.toString()
    .match(/\d+/g) ?? [];

async function replace(document, old, text) {
  const start = document.getText().indexOf(old);
  const edit = new vscode.WorkspaceEdit();
  edit.replace(
    document.uri,
    new vscode.Range(document.positionAt(start), document.positionAt(start + old.length)),
    text,
  );
  assert.ok(start >= 0 && (await vscode.workspace.applyEdit(edit)));
}

export const run = suiteOf({
  async "a project with neither framework starts no server"(api) {
    await show("plain.py");
    await delay(1000);
    assert.deepEqual([serverIds(), api.currentEstimate()], [[], undefined]);
  },

  async "unsaved text in an imported file counts"(api) {
    await show("train.py");
    await until(() => api.currentEstimate()?.parameterBytes === modelBytes());
    assert.equal(serverIds().length, 1);
    await replace(await show("model.py"), "1024", "512");
    await show("train.py");
    await until(() => api.currentEstimate()?.parameterBytes === modelBytes(512));
  },

  async "pyproject.toml applies until a setting overrides it"(api) {
    assert.equal(api.currentEstimate().gpu.id, "t4");
    await vscode.workspace.getConfiguration("vramlens").update("gpu", "l4");
    await until(() => api.currentEstimate()?.gpu.id === "l4");
  },

  async "a finding appears, and its quick-fix removes it"() {
    const document = await show("train.py");
    await replace(document, "backward()", "backward(retain_graph=True)");
    const { range } = await until(() =>
      vscode.languages.getDiagnostics(document.uri).find(({ code }) => code.value === "needless-retain-graph"),
    );
    const fix = await until(async () =>
      (await command("vscode.executeCodeActionProvider", document.uri, range)).find((action) => action.isPreferred),
    );
    assert.ok(await vscode.workspace.applyEdit(fix.edit));
    await until(() => !codesIn(document.uri).includes("needless-retain-graph"));
  },

  async "allocator settings are checked outside Python"() {
    for (const name of ["run.sh", ".env", "Dockerfile", ".vscode/launch.json"]) {
      const { uri } = await show(name);
      await until(() => codesIn(uri).includes("allocator-config"));
    }
  },

  async "a notebook is estimated and checked across its cells"(api) {
    const notebook = await vscode.workspace.openNotebookDocument(uriOf("notes.ipynb"));
    const editor = await vscode.window.showNotebookDocument(notebook);
    const isShown = (width) =>
      api.currentEstimate()?.file.endsWith(".ipynb") && api.currentEstimate().parameterBytes === modelBytes(width);
    await until(() => isShown(1024));
    const [model, loop] = [2, 4].map((index) => notebook.cellAt(index).document);
    await until(() => codesIn(loop.uri).includes("empty-cache-in-loop"));
    // A cell has lenses only once it has been drawn.
    await until(async () => {
      editor.revealRange(new vscode.NotebookRange(4, 5));
      const [lens] = await command("vscode.executeCodeLensProvider", loop.uri);
      return /peak, fits L4/.test(lens.command.title);
    });
    await replace(model, "1024", "256");
    await until(() => isShown(256));

    const removal = new vscode.WorkspaceEdit();
    removal.set(notebook.uri, [vscode.NotebookEdit.deleteCells(new vscode.NotebookRange(4, 5))]);
    assert.ok(await vscode.workspace.applyEdit(removal));
    await until(() => api.currentEstimate()?.trainingLoops.length === 0);
  },

  async "the walkthrough's sample is estimated unsaved"(api) {
    await command("vramlens.openSample");
    await until(() => api.currentEstimate()?.models.some(({ className }) => className === "GPT"));
  },

  async "a server that dies is started again"(api) {
    const document = await show("model.py");
    const [id] = serverIds();
    process.kill(Number(id), "SIGKILL");
    await replace(document, "512", "128");
    await until(() => serverIds().some((other) => other !== id));
    await until(() => api.currentEstimate()?.parameterBytes === modelBytes(128));
  },
});
