// For the suites in this folder, which run inside VS Code's extension host.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";

export const uriOf = (name) => vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, name);
export const show = async (name) => (await vscode.window.showTextDocument(uriOf(name), { preview: false })).document;
export const command = (name, ...args) => vscode.commands.executeCommand(name, ...args);
export const ourExtension = () => vscode.extensions.getExtension("vramlens.vramlens");

/** An error counts as "not yet", since VS Code cancels a request that an edit or a refresh overtakes. */
export async function until(read) {
  let failure = "";
  for (const deadline = Date.now() + 90_000; Date.now() < deadline; await delay(100)) {
    try {
      const value = await read();
      if (value) return value;
    } catch (error) {
      failure = String(error);
    }
  }
  assert.fail(`timed out waiting for ${read} ${failure}`);
}

/** The `run` that the extension host calls. The tests run in order, and each gets the extension's exports. */
export const suiteOf = (tests) => async () => {
  const api = await ourExtension().activate();
  for (const [name, test] of Object.entries(tests)) {
    console.log(`Running: ${name}`);
    await test(api);
  }
  console.log("All passed.");
};
