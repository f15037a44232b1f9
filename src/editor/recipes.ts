// The commands behind a launch line's lens and the what-if chart, and the one for a model with no script.
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { modelRequest, whatIfEditRequest, whatIfRequest } from "../../server/lsp/protocol";
import { formatBytes } from "../../server/shared/format";
import { figuresOf, type ModelUse } from "../../server/shared/model-table";
import type { WhatIfAnswer, WhatIfQuestion } from "../../server/shared/what-if";
import { diskFiles } from "../../server/workspace/files";
import { describeModel, downloadConfigurations } from "../../server/workspace/hub-configs";
import { registerHandlers, showFailure, whileCancellable, withoutLinks } from "../ui";
import type { AnalysisClient } from "./client";
import type { Planner } from "./make-it-fit";
import type { EditorSettings } from "./settings";

/** The script with the row's arguments as its defaults, so that its own estimate is the row's. */
async function openAsStartingPoint({ script, args }: ModelUse): Promise<void> {
  let content = await readFile(script, "utf8");
  for (const [at, flag] of args.entries()) {
    const value = /^\d+$/.test(args[at + 1])
      ? args[at + 1]
      : JSON.stringify(args[at + 1] ?? true).replace(/^true$/, "True");
    const declaration = new RegExp(`(add_argument\\("${flag}".*?)(required=True|default=[^,)]+|action="store_true")`);
    if (/^--[\w-]+$/.test(flag))
      content = content.replace(declaration, (_, start: string) => `${start}default=${value}`);
  }
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: "python", content }));
}

/** False if the user would rather not. */
async function ensureConfiguration(name: string, folder: string): Promise<boolean> {
  if (describeModel(diskFiles, name, folder, process.env)) return true;
  const question = withoutLinks(
    `${name} is not on this machine. Download its configuration files? No weights are fetched.`,
  );
  if (!(await vscode.window.showInformationMessage(question, { modal: true }, "Download"))) return false;
  const isDone = await whileCancellable(withoutLinks(`Downloading the configuration of ${name}`), async (token) => {
    const controller = new AbortController();
    token.onCancellationRequested(() => controller.abort());
    await downloadConfigurations(name, { signal: controller.signal });
    return true;
  });
  return isDone === true;
}

async function sizeModel(client: AnalysisClient): Promise<void> {
  const typed = await vscode.window.showInputBox({
    title: "Size a model",
    prompt: "Its name on the Hugging Face hub, or a folder with its config.json",
    placeHolder: "Qwen/Qwen2.5-7B-Instruct",
  });
  const [name, folder] = [typed?.trim(), vscode.workspace.workspaceFolders?.[0].uri.fsPath ?? homedir()];
  if (!name || !(await ensureConfiguration(name, folder))) return;
  const connection = await client.connect();
  const table = await whileCancellable(withoutLinks(`Sizing ${name}`), (token) =>
    connection.sendRequest(modelRequest, { path: join(folder, "train.py"), name }, token),
  );
  if (!table) return;
  const items = table.uses.map((use) => {
    const { peak, verdict, longest, cache } = figuresOf(use, table);
    const details = [longest && `Longest sequence: ${longest}`, cache && `Tokens of cache: ${cache}`, use.problem];
    return {
      label: use.title,
      description: [peak, verdict].filter(Boolean).join(", "),
      detail: details.filter(Boolean).join(" · "),
      use,
    };
  });
  const picked = await vscode.window.showQuickPick(items, {
    title: `${name} on ${table.gpuName} (${formatBytes(table.budgetBytes)} usable), for ${table.workload}`,
    placeHolder: "Enter opens the script that was estimated, as a starting point",
    ignoreFocusOut: true,
  });
  if (picked) await openAsStartingPoint(picked.use);
}

export function registerRecipeCommands(
  client: AnalysisClient,
  settings: EditorSettings,
  planner: Planner,
): vscode.Disposable[] {
  let charting: vscode.CancellationTokenSource | undefined;

  /** A newer question replaces one that is still being answered. The panel shows a failure itself. */
  async function whatIf(path: string, { point, ...choice }: WhatIfQuestion): Promise<WhatIfAnswer> {
    try {
      const connection = await client.connect();
      if (point) {
        const { plan, run } = await connection.sendRequest(whatIfEditRequest, { path, ...choice, ...point });
        planner.offer(plan, run).catch(showFailure);
        return {};
      }
      charting?.cancel();
      const { token } = (charting = new vscode.CancellationTokenSource());
      const chart = await connection.sendRequest(whatIfRequest, { path, ...choice }, token).catch((error: unknown) => {
        if (!token.isCancellationRequested) throw error;
      });
      return chart && !token.isCancellationRequested ? { chart } : { isSuperseded: true };
    } catch (error) {
      return { error: error instanceof Error ? error.message : String(error) };
    }
  }

  return [
    vscode.commands.registerCommand("vramlens.whatIf", whatIf),
    ...registerHandlers({
      "vramlens.sizeModel": () => sizeModel(client),
      "vramlens.fitLaunch": (launch: string) => planner.makeItFit(launch),
      async "vramlens.openLaunch"(script: string, profile: string, line: number) {
        await settings.chooseProfile(script, profile);
        await vscode.window.showTextDocument(vscode.Uri.file(script), {
          selection: new vscode.Range(line - 1, 0, line - 1, 0),
        });
      },
    }),
  ];
}
