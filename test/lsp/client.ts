// A small LSP client that drives `vramlens lsp --stdio`.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished } from "vitest";
import { createProtocolConnection } from "vscode-languageserver-protocol/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { root } from "../../scripts/tools.mjs";
import { temporaryProject } from "../support/project";

export const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 25 });

export async function startServer(files: Record<string, string>, settings = {}) {
  const folder = temporaryProject(files, "我的 project");
  const server = spawn(process.execPath, [join(root, "dist/cli.js"), "lsp", "--stdio"]);
  const connection = createProtocolConnection(server.stdout, server.stdin);
  const [diagnostics, statuses, documents] = [new Map(), new Map(), new Map<string, TextDocument>()];
  const failures = [];
  connection.onNotification("textDocument/publishDiagnostics", (sent) => diagnostics.set(sent.uri, sent.diagnostics));
  const history = [];
  connection.onNotification("vramlens/status", (status) => history.push(status) && statuses.set(status.path, status));
  connection.onNotification("window/logMessage", ({ message }) => failures.push(message));
  connection.onRequest("workspace/configuration", () => [settings]);
  connection.listen();
  onTestFinished(() => {
    connection.dispose();
    server.kill();
    expect(failures).toEqual([]);
  });

  const uriOf = (name) => (name.includes(":") ? name : pathToFileURL(join(folder, name)).href);
  await connection.sendRequest("initialize", {
    processId: process.pid,
    workspaceFolders: [{ uri: pathToFileURL(folder).href, name: "project" }],
    capabilities: { workspace: { configuration: true }, textDocument: { codeAction: { disabledSupport: true } } },
    initializationOptions: { hasCommands: true },
  });
  await connection.sendNotification("initialized", {});

  const setText = (name, text) => {
    const [uri, version] = [uriOf(name), documents.get(uriOf(name)).version + 1];
    documents.set(uri, TextDocument.create(uri, "", version, text));
    return connection.sendNotification("textDocument/didChange", {
      textDocument: { uri, version },
      contentChanges: [{ text }],
    });
  };
  const textOf = (name) => documents.get(uriOf(name)).getText();
  /** The position just inside the first occurrence of `text`. */
  const at = (name, text) => {
    expect(textOf(name)).toContain(text);
    return documents.get(uriOf(name)).positionAt(textOf(name).indexOf(text) + 1);
  };
  const ask = (method, name, params = {}) =>
    connection.sendRequest(`textDocument/${method}`, { textDocument: { uri: uriOf(name) }, ...params });

  return {
    connection,
    pathOf: (name) => join(folder, name),
    uriOf,
    textOf,
    at,
    ask,
    open(name, languageId = "python") {
      const [uri, text] = [uriOf(name), readFileSync(join(folder, name), "utf8")];
      documents.set(uri, TextDocument.create(uri, languageId, 1, text));
      return connection.sendNotification("textDocument/didOpen", {
        textDocument: { uri, languageId, version: 1, text },
      });
    },
    close: (name) => connection.sendNotification("textDocument/didClose", { textDocument: { uri: uriOf(name) } }),
    replace: (name, old, text) => setText(name, textOf(name).replace(old, text)),
    async apply({ documentChanges }) {
      for (const { textDocument, edits } of documentChanges) {
        const document = documents.get(textDocument.uri);
        expect(textDocument.version).toBe(document.version);
        await setText(textDocument.uri, TextDocument.applyEdits(document, edits));
      }
    },
    configure(changed) {
      Object.assign(settings, changed);
      return connection.sendNotification("workspace/didChangeConfiguration", { settings: null });
    },
    /** Every status so far. */
    history,
    status: (name) => statuses.get(join(folder, name)),
    peak: (name) => statuses.get(join(folder, name))?.estimate?.peakAllocatedBytes ?? NaN,
    diagnostics: (name, code?) => diagnostics.get(uriOf(name))?.filter((each) => !code || each.code === code),
    lensTitles: async (name) => (await ask("codeLens", name)).map(({ command }) => command.title),
    actionsAt: (name, text, only?) =>
      ask("codeAction", name, {
        range: { start: at(name, text), end: at(name, text) },
        context: { diagnostics: [], only },
      }),
  };
}
