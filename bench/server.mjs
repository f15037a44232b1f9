// Measures a warm language server through the protocol: how soon results follow an edit, and its memory over many.
import { execFileSync, spawn } from "node:child_process";
import { EventEmitter } from "node:events";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { createProtocolConnection } from "vscode-languageserver-protocol/node";
import { ensurePython, root } from "../scripts/tools.mjs";
import { bareParser } from "./bare-parse.mjs";
import { FIXTURES, scriptOfLength } from "./commands.mjs";

const WARM_UP_EDITS = 4;
const TIMED_EDITS = 200;

const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];

/** Opens `text` as the script at `path`. */
async function openInServer(path, text, gpu = "h100") {
  const server = spawn(process.execPath, [join(root, "dist/cli.js"), "lsp", "--stdio"]);
  const connection = createProtocolConnection(server.stdout, server.stdin);
  const messages = new EventEmitter();
  connection.onNotification((method, params) => messages.emit(method, params));
  connection.onRequest("workspace/configuration", () => [{ gpu, python: ensurePython() }]);
  connection.listen();
  const capabilities = { workspace: { configuration: true } };
  await connection.sendRequest("initialize", { rootUri: pathToFileURL(dirname(path)).href, capabilities });

  const next = (method, isWanted) =>
    new Promise((resolve) => {
      messages.on(method, function listener(params) {
        if (!isWanted(params)) return;
        messages.off(method, listener);
        resolve(params);
      });
    });
  const nextEstimate = async () => {
    const { estimate, error } = await next("vramlens/status", (it) => it.error || (it.estimate && !it.isBusy));
    if (error || !["complete", "assumed"].includes(estimate.status))
      throw new Error(`${path}: ${error ?? estimate.status}`);
    return estimate;
  };

  const uri = pathToFileURL(path).href;
  let version = 1;
  await connection.sendNotification("textDocument/didOpen", {
    textDocument: { uri, languageId: "python", version, text },
  });
  return {
    estimate: await nextEstimate(),
    nextEstimate,
    uri,
    request: (method, params) => connection.sendRequest(method, params),
    nextDiagnostics: (isWanted) =>
      next("textDocument/publishDiagnostics", (it) => it.version === version && isWanted(it.diagnostics)),
    edit: (edited) =>
      connection.sendNotification("textDocument/didChange", {
        textDocument: { uri, version: ++version },
        contentChanges: [{ text: edited }],
      }),
    residentMib: () => Number(execFileSync("ps", ["-o", "rss=", "-p", String(server.pid)])) / 1024,
    close() {
      connection.dispose();
      server.kill();
    },
  };
}

async function timeEach(action, count = TIMED_EDITS) {
  const times = [];
  for (let index = 0; index < WARM_UP_EDITS + count; index++) {
    const start = performance.now();
    await action(index);
    times.push(performance.now() - start);
  }
  return times.slice(WARM_UP_EDITS);
}

/** Each text is new, and moves every line, so that no result can be reused. */
const variant = (text, index) => `edit = ${index}\n${"\n".repeat(index % 2)}${text}`;

/** The median milliseconds from an edit of code to the new estimate, and from an edit of a comment. */
export async function editToEstimate(path, count) {
  const text = readFileSync(path, "utf8");
  const server = await openInServer(path, text);
  const timeEdits = async (textAt) => {
    const times = await timeEach((index) => Promise.all([server.nextEstimate(), server.edit(textAt(index))]), count);
    return percentile(times, 0.5);
  };
  const codeMs = await timeEdits((index) => variant(text, index));
  const commentMs = await timeEdits((index) => text.replace("\n\n", `\n\n# ${index}\n${"\n".repeat(index % 2)}`));
  server.close();
  return { codeMs, commentMs };
}

const ANSWERS = 5;
/** Of the memory that the script would need, so that it does not fit. */
const SHARE_GIVEN = 0.8;

/** Median milliseconds on a card that is too small: an edit's estimate, then the first plan or the light bulb's titles. */
export async function estimateToAnswers(path) {
  const text = readFileSync(path, "utf8");
  const roomy = await openInServer(path, text);
  const { peakAllocatedBytes, budgetBytes, gpu } = roomy.estimate;
  roomy.close();
  const cardBytes = peakAllocatedBytes * SHARE_GIVEN + gpu.totalBytes - budgetBytes;
  const server = await openInServer(path, text, `${(cardBytes / 2 ** 30).toFixed(2)}GiB`);
  let edits = 0;
  const estimateTimes = [];
  async function timeAnswers(ask) {
    const times = [];
    for (let index = 0; index < ANSWERS; index++) {
      const [edited, start] = [variant(text, edits++), performance.now()];
      await Promise.all([server.nextEstimate(), server.edit(edited)]);
      const estimated = performance.now();
      if ((await ask(edited)).length === 0) throw new Error(`${path}: nothing is offered`);
      estimateTimes.push(estimated - start);
      times.push(performance.now() - estimated);
    }
    return percentile(times, 0.5);
  }
  const planMs = await timeAnswers(
    async () => (await server.request("vramlens/fit", { path, isFirstOnly: true })).plans,
  );
  const bulbMs = await timeAnswers((edited) => {
    const at = {
      line: edited.split("\n").findIndex((line) => /\.backward\(|TrainingArguments\(/.test(line)),
      character: 0,
    };
    const asked = { textDocument: { uri: server.uri }, range: { start: at, end: at }, context: { diagnostics: [] } };
    return server.request("textDocument/codeAction", asked);
  });
  server.close();
  return { estimateMs: percentile(estimateTimes, 0.5), planMs, bulbMs };
}

/** The 95th percentile, in milliseconds, from an edit of a 1,000-line script to its findings, and of a bare parse. */
export async function editToDiagnostics() {
  const text = scriptOfLength(1000);
  const mistaken = text.replace(/^( +)scaler.scale/m, "$1torch.cuda.empty_cache()\n$&");
  const server = await openInServer(join(FIXTURES, "gpt.py"), text);
  const times = await timeEach((index) => {
    const isMistaken = index % 2 === 0;
    const isCurrent = (found) => found.some(({ code }) => code === "empty-cache-in-loop") === isMistaken;
    return Promise.all([server.nextDiagnostics(isCurrent), server.edit(isMistaken ? mistaken : text)]);
  });
  server.close();

  const parse = await bareParser();
  const parses = await timeEach(() => parse(text));
  return { diagnosticsMs: percentile(times, 0.95), parseMs: percentile(parses, 0.95) };
}

/** Resident MiB after each quarter of `edits` edits of a transformers script, every tenth of which is waited for. */
export async function memoryOverEdits(edits, path) {
  const text = readFileSync(path, "utf8");
  const server = await openInServer(path, text);
  const samples = [];
  for (let index = 1; index <= edits; index++) {
    const settled = index % 10 === 0 ? server.nextEstimate() : server.nextDiagnostics(() => true);
    await Promise.all([settled, server.edit(variant(text, index))]);
    if (index % Math.ceil(edits / 4) === 0) samples.push(Math.round(server.residentMib()));
  }
  server.close();
  return samples;
}
