// "Make it fit": lists the planner's plans, shows each as a diff while it is highlighted, and applies the one picked.
import { join as joinWords } from "shlex";
import * as vscode from "vscode";
import { formatBytes } from "../../server/format";
import { fitRequest, type PreparedFit, type PreparedPlan } from "../../server/lsp/protocol";
import type { AnalysisClient } from "./client";
import { showMessage } from "./messages";
import { saveArguments } from "./profiles";
import type { EditorSettings } from "./settings";

const PREVIEW_SCHEME = "vramlens-preview";

interface PlanItem extends vscode.QuickPickItem {
  plan: PreparedPlan;
}

function batchSentence({ maxBatchSize, batchSize }: PreparedFit): string {
  if (maxBatchSize === null || maxBatchSize === 0) return "";
  return `The largest batch size as the code stands is ${maxBatchSize}${batchSize ? ` (now ${batchSize})` : ""}.`;
}

export class Planner implements vscode.Disposable {
  private readonly previews = new Map<string, string>();
  private previewCount = 0;
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(PREVIEW_SCHEME, {
    provideTextDocumentContent: (uri) => this.previews.get(uri.query) ?? "",
  });

  constructor(
    private readonly client: AnalysisClient,
    private readonly settings: EditorSettings,
  ) {}

  dispose(): void {
    this.provider.dispose();
  }

  async makeItFit(path: string, batchSource?: string): Promise<void> {
    const fit = await this.plan(path, batchSource);
    if (!fit) return;
    if (batchSource === undefined && fit.batchSources.length > 1 && fit.maxBatchSize === null) {
      const items = fit.batchSources.map(({ id, description }) => ({ label: id, description }));
      const picked = await vscode.window.showQuickPick(items, { title: "Which of these sets the batch size?" });
      return picked && this.makeItFit(path, picked.label);
    }
    if (fit.plans.length === 0) {
      const verdict = fit.fits
        ? `It already fits ${fit.gpuName}.`
        : `No edit was found that makes it fit ${fit.gpuName}.`;
      return showMessage(fit.fits ? "info" : "warning", [verdict, batchSentence(fit), ...fit.advice].join(" "));
    }
    const plan = await this.pick(fit);
    if (plan) await this.apply(fit, plan);
  }

  private async plan(path: string, batchSource: string | undefined): Promise<PreparedFit | undefined> {
    const connection = await this.client.connect();
    const options = {
      location: vscode.ProgressLocation.Notification,
      title: "Looking for ways to fit",
      cancellable: true,
    };
    return vscode.window.withProgress(options, (_progress, token) =>
      connection.sendRequest(fitRequest, { path, batchSource }, token).catch((error: unknown) => {
        if (token.isCancellationRequested) return undefined;
        throw error;
      }),
    );
  }

  private async pick(fit: PreparedFit): Promise<PreparedPlan | undefined> {
    const picker = vscode.window.createQuickPick<PlanItem>();
    picker.title = `Ways to fit ${formatBytes(fit.peakAllocatedBytes)} into ${fit.gpuName}, least intrusive first`;
    picker.placeholder = `Enter applies the plan shown. ${batchSentence(fit)}`;
    picker.ignoreFocusOut = true;
    picker.items = fit.plans.map((plan) => ({
      label: plan.title,
      description: plan.title.includes("→") ? undefined : `${formatBytes(plan.peakAllocatedBytes)} peak`,
      detail: [...plan.costs, ...(plan.args ? [`New arguments: ${joinWords(plan.args)}`] : [])].join(" "),
      plan,
    }));
    // Previews open one after another, so that none is left behind when the list closes.
    let previewing = Promise.resolve();
    picker.onDidChangeActive(([item]) => {
      if (item) previewing = previewing.then(() => this.preview(item.plan)).catch(() => undefined);
    });
    const picked = await new Promise<PlanItem | undefined>((resolve) => {
      picker.onDidAccept(() => resolve(picker.selectedItems[0]));
      picker.onDidHide(() => resolve(undefined));
      picker.show();
    });
    picker.dispose();
    await previewing;
    await this.closePreviews();
    return picked?.plan;
  }

  /** Both sides are read-only copies, so a preview never holds unsaved text. */
  private async preview({ previews, title }: PreparedPlan): Promise<void> {
    await this.closePreviews();
    if (previews.length === 0) return;
    const documents = await Promise.all(
      previews.map(({ uri }) => vscode.workspace.openTextDocument(vscode.Uri.parse(uri))),
    );
    const copyOf = (texts: string[]): vscode.Uri => {
      const query = String(++this.previewCount);
      const heading = (index: number): string =>
        `# ── ${vscode.workspace.asRelativePath(documents[index].uri.fsPath)}\n`;
      this.previews.set(query, texts.map((text, index) => (texts.length > 1 ? heading(index) : "") + text).join("\n"));
      return vscode.Uri.from({ scheme: PREVIEW_SCHEME, path: documents[0].uri.path.replace(/\.ipynb$/, ".py"), query });
    };
    const [before, after] = [documents.map((each) => each.getText()), previews.map(({ text }) => text)].map(copyOf);
    await vscode.commands.executeCommand("vscode.diff", before, after, `Preview: ${title}`, {
      preserveFocus: true,
      preview: false,
    });
  }

  private async closePreviews(): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const ours = tabs.filter(
      ({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.scheme === PREVIEW_SCHEME,
    );
    await vscode.window.tabGroups.close(ours, true);
    this.previews.clear();
  }

  private async apply({ run }: PreparedFit, plan: PreparedPlan): Promise<void> {
    const connection = await this.client.connect();
    const isOutdated = plan.edit.documentChanges?.some((change) => {
      if (!("textDocument" in change) || change.textDocument.version === null) return false;
      const { uri, version } = change.textDocument;
      return vscode.workspace.textDocuments.some((each) => each.uri.toString() === uri && each.version !== version);
    });
    const edit = await connection.protocol2CodeConverter.asWorkspaceEdit(plan.edit);
    if (isOutdated || !(await vscode.workspace.applyEdit(edit))) {
      throw new Error("The code has changed since the plan was made, so nothing was applied.");
    }
    await afterFix(this.settings, run, plan.args, plan.costs);
  }
}

/** What a fix needs beyond its edit: new arguments saved, and its notes shown. */
export async function afterFix(
  settings: EditorSettings,
  run: PreparedFit["run"],
  args: string[] | null,
  notes: string[],
): Promise<void> {
  if (args) await saveArguments(settings, run, args);
  const sentences = [...(args ? [`Run the script with: ${joinWords(args)}`] : []), ...notes];
  if (sentences.length > 0) showMessage("info", sentences.join(" "));
}
