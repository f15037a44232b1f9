// "Make it fit": lists the planner's plans, shows each as a diff while it is highlighted, and applies the one picked.
import { basename } from "node:path";
import { join as joinWords } from "shlex";
import * as vscode from "vscode";
import type { Location } from "vscode-languageclient";
import { fitRequest, type PreparedFit, type PreparedPlan } from "../../server/lsp/protocol";
import { formatBytes } from "../../server/shared/format";
import { pickFrom, showFailure, showMessage, whileCancellable } from "../ui";
import type { AnalysisClient } from "./client";
import { PlanPreview } from "./plan-preview";
import { saveArguments } from "./profiles";
import type { EditorSettings } from "./settings";

interface PlanItem extends vscode.QuickPickItem {
  /** Unset for a separator. */
  plan?: PreparedPlan;
}

function batchSentence({ maxBatchSize, batchSize }: PreparedFit): string {
  if (maxBatchSize === null || maxBatchSize === 0) return "";
  return `As it stands, the largest batch is ${maxBatchSize}${batchSize ? ` (now ${batchSize})` : ""}.`;
}

/** The last edit of each document, which is past any new import. */
function placesOf({ edit }: PreparedPlan): Location[] {
  return (edit.documentChanges ?? []).flatMap((change) =>
    "textDocument" in change
      ? change.edits.slice(-1).map(({ range }) => ({ uri: change.textDocument.uri, range }))
      : [],
  );
}

function itemsOf(plans: PreparedPlan[]): PlanItem[] {
  return plans.flatMap((plan, index) => [
    ...(!plan.changesTraining === !plans[index - 1]?.changesTraining
      ? []
      : [{ label: plan.changesTraining ? "changes what is trained" : "", kind: vscode.QuickPickItemKind.Separator }]),
    {
      label: plan.title,
      description: [...new Set(placesOf(plan).map(({ uri }) => basename(vscode.Uri.parse(uri).path)))].join(" · "),
      // The peak leads the second line, since a long title pushes the description out of sight.
      detail: [
        `${formatBytes(plan.peakAllocatedBytes)} peak.`,
        ...plan.costs,
        ...(plan.args ? [`New arguments: ${joinWords(plan.args)}`] : []),
      ].join(" "),
      plan,
    },
  ]);
}

export class Planner implements vscode.Disposable {
  private readonly preview = new PlanPreview();

  constructor(
    private readonly client: AnalysisClient,
    private readonly settings: EditorSettings,
  ) {}

  dispose(): void {
    this.preview.dispose();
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
      if (fit.fits === null && fit.peakAllocatedBytes === 0) return showMessage("warning", fit.advice.join(" "));
      const verdict = fit.fits
        ? `It already fits ${fit.gpuName}.`
        : `No edit was found that makes it fit ${fit.gpuName}.`;
      return showMessage(fit.fits ? "info" : "warning", [verdict, batchSentence(fit), ...fit.advice].join(" "));
    }
    const title = `Ways to fit ${formatBytes(fit.peakAllocatedBytes)} into ${fit.gpuName}, least intrusive first`;
    const connection = await this.client.connect();
    const plan = await this.pick(fit.plans, title, "Enter applies a plan.", (token) =>
      connection.sendRequest(fitRequest, { path, batchSource }, token),
    );
    if (plan) await this.apply(fit, plan);
  }

  /** Previews one edit, and applies it if it is accepted. */
  async offer(plan: PreparedPlan, run: PreparedFit["run"]): Promise<void> {
    if (await this.pick([plan], "What if", "Enter applies the edit.")) await this.apply({ run }, plan);
  }

  private async plan(path: string, batchSource: string | undefined): Promise<PreparedFit | undefined> {
    const connection = await this.client.connect();
    return whileCancellable("Looking for ways to fit", (token) =>
      connection.sendRequest(fitRequest, { path, batchSource, isFirstOnly: true }, token),
    );
  }

  /** `findAll` gives the whole list, which replaces `plans` when it comes. */
  private async pick(
    plans: PreparedPlan[],
    title: string,
    placeholder: string,
    findAll?: (token: vscode.CancellationToken) => Promise<PreparedFit>,
  ): Promise<PreparedPlan | undefined> {
    const picker = vscode.window.createQuickPick<PlanItem>();
    Object.assign(picker, { title, placeholder, ignoreFocusOut: true, items: itemsOf(plans), busy: !!findAll });
    const search = new vscode.CancellationTokenSource();
    findAll?.(search.token).then(
      (fit) => {
        if (search.token.isCancellationRequested) return;
        const items = itemsOf(fit.plans.length > 0 ? fit.plans : plans);
        Object.assign(picker, { items, placeholder: `${placeholder} ${batchSentence(fit)}`, busy: false });
      },
      (error: unknown) => {
        if (search.token.isCancellationRequested) return;
        picker.busy = false;
        showFailure(error);
      },
    );
    picker.onDidChangeActive(([item]) => item?.plan && this.preview.show(item.plan));
    const picked = await pickFrom(picker);
    search.cancel();
    await this.preview.close();
    return picked?.plan;
  }

  private async apply({ run }: Pick<PreparedFit, "run">, plan: PreparedPlan): Promise<void> {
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
    const active = vscode.window.activeTextEditor?.document.uri.toString();
    const places = placesOf(plan);
    const isInSight = places.some(({ uri }) => uri === active);
    await afterFix(this.settings, run, plan.args, plan.costs, isInSight ? null : places.at(-1));
  }
}

/** What a fix needs beyond its edit: new arguments saved, its notes shown, and an edit that is out of sight brought into it. */
export async function afterFix(
  settings: EditorSettings,
  run: PreparedFit["run"],
  args: string[] | null,
  notes: string[],
  shown?: Location | null,
): Promise<void> {
  if (shown) {
    // With the focus there, the next undo takes the fix back.
    const { line, character } = shown.range.start;
    const selection = new vscode.Range(line, character, line, character);
    await vscode.window.showTextDocument(vscode.Uri.parse(shown.uri), { selection, preview: false });
  }
  if (args) await saveArguments(settings, run, args);
  const sentences = [...(args ? [`Run the script with: ${joinWords(args)}`] : []), ...notes];
  if (sentences.length > 0) showMessage("info", sentences.join(" "));
}
