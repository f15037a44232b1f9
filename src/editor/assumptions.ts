// Lists what an estimate assumed, and settles each assumption in one step.
import * as vscode from "vscode";
import { type FileStatus, locateRequest } from "../../server/lsp/protocol";
import type { Assumption } from "../../server/shared/estimate";
import { rootCauses } from "../../server/shared/root-causes";
import { remedyTitle } from "../../server/shared/summary";
import { downloadConfigurations } from "../../server/workspace/hub-configs";
import { CACHE_VARIABLE } from "../../server/workspace/request";
import { showMessage, whileCancellable, withoutLinks } from "../ui";
import type { AnalysisClient } from "./client";
import { placeLabel } from "./place-label";
import { askForArguments } from "./profiles";
import { pythonExtension } from "./python-extension";
import type { EditorSettings } from "./settings";

export class Assumptions {
  constructor(
    private readonly client: AnalysisClient,
    private readonly settings: EditorSettings,
  ) {}

  async show(status: FileStatus): Promise<void> {
    const itemFor = (assumption: Assumption, icon: string) => ({
      label: `${icon} ${assumption.message}`,
      description: placeLabel(assumption),
      detail: assumption.remedy && remedyTitle(assumption.remedy),
      assumption,
      consequences: [] as Assumption[],
    });
    const items = rootCauses(status.estimate?.assumptions ?? []).flatMap(({ lead, consequences, hasSkippedWork }) => {
      const own = itemFor(lead, `$(${hasSkippedWork ? "debug-step-over" : "question"})`);
      const more = {
        ...own,
        label: `$(blank) $(chevron-right) ${consequences.length} more with this cause`,
        description: "",
        detail: undefined,
        consequences,
      };
      return consequences.length > 0 ? [own, more] : [own];
    });
    if (items.length === 0) return showMessage("info", "This estimate assumes nothing.");
    let picked = await vscode.window.showQuickPick(items, { title: "What the estimate assumed or skipped" });
    if (picked?.consequences.length) {
      const folded = picked.consequences.map((each) => itemFor(each, "$(debug-step-into)"));
      picked = await vscode.window.showQuickPick(folded, {
        title: `Because ${picked.assumption.cause ?? "of the same"}`,
      });
    }
    if (picked) await this.settle(status, picked.assumption);
  }

  async settle(status: FileStatus, assumption: Assumption): Promise<void> {
    const { remedy } = assumption;
    if (remedy?.kind === "argument" && status.run)
      return askForArguments(this.settings, status.run, { missing: remedy.name });
    if (remedy?.kind === "install") return this.choosePython();
    if (remedy?.kind === "downloadConfig") return this.download(remedy.model, status.run?.env ?? {});

    const connection = await this.client.connect();
    const location = await connection.sendRequest(locateRequest, { path: status.path, place: assumption });
    const { uri, range } = connection.protocol2CodeConverter.asLocation(location);
    const editor = await vscode.window.showTextDocument(uri, { selection: range });
    if (remedy?.kind === "comment") await editor.insertSnippet(commentSnippet(remedy.text), range.end);
  }

  private async choosePython(): Promise<void> {
    if (pythonExtension()) {
      await vscode.commands.executeCommand("python.setInterpreter");
    } else {
      await vscode.commands.executeCommand("workbench.action.openSettings", "vramlens.python");
    }
  }

  private async download(model: string, scriptEnv: Record<string, string>): Promise<void> {
    // A trusted workspace may move the cache. It may never choose the server, which is sent the user's token.
    const moved = Object.entries(scriptEnv).filter(([name]) => vscode.workspace.isTrusted && CACHE_VARIABLE.test(name));
    const env = { ...process.env, ...Object.fromEntries(moved) };
    await whileCancellable(withoutLinks(`Downloading the configuration of ${model}`), (token) => {
      const controller = new AbortController();
      token.onCancellationRequested(() => controller.abort());
      return downloadConfigurations(model, { env, signal: controller.signal });
    });
    await this.client.refresh();
  }
}

/** The comment, with each value as a field to fill in. */
function commentSnippet(text: string): vscode.SnippetString {
  const snippet = new vscode.SnippetString().appendText("  ");
  for (const [index, piece] of text.split(/((?<==\()[^)]*|(?<==)[^\s(]+)/).entries()) {
    if (index % 2 === 1) snippet.appendPlaceholder(piece);
    else snippet.appendText(piece);
  }
  return snippet;
}
