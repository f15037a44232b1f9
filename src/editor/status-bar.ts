// The status bar item: the active file's peak and verdict, with the breakdown in its tooltip.
import { basename } from "node:path";
import { join as joinWords } from "shlex";
import * as vscode from "vscode";
import type { FileStatus } from "../../server/lsp/protocol";
import type { Estimate } from "../../server/shared/estimate";
import { formatBytes } from "../../server/shared/format";
import { rootCauses } from "../../server/shared/root-causes";
import { breakEvenText, headline, machineName, partsOf, PHASE_NAMES, rangeText } from "../../server/shared/summary";
import type { AnalysisClient } from "./client";
import { placeLabel } from "./place-label";
import { basisText, onDidChangeUnsaved } from "./unsaved";

const BAR_CELLS = 16;

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("vramlens.status", vscode.StatusBarAlignment.Left, -10);
  private readonly subscription: vscode.Disposable;

  constructor(client: AnalysisClient) {
    this.item.name = "VRAM Lens";
    this.item.command = "vramlens.showMenu";
    const update = (): void => this.show(client.currentStatus());
    this.subscription = vscode.Disposable.from(client.onDidChange(update), onDidChangeUnsaved(update));
  }

  dispose(): void {
    this.subscription.dispose();
    this.item.dispose();
  }

  private show(status: FileStatus | undefined): void {
    if (!status || !(status.estimate ?? status.error ?? status.isBusy)) return this.item.hide();
    const { estimate, error, isBusy, isStale, firstStepBytes } = status;
    const hasFigures = estimate !== null && estimate.status !== "none";
    const isOver = hasFigures && estimate.fits === false && firstStepBytes === undefined;
    const icon = isBusy ? "sync~spin" : isStale ? "history" : error || isOver ? "warning" : "chip";
    const settled = hasFigures ? headline(estimate) + basisText(status) : undefined;
    const early = firstStepBytes === undefined ? undefined : `${formatBytes(firstStepBytes)} in the first step…`;
    const text = early ?? settled ?? (isBusy ? "Estimating GPU memory" : "No GPU memory estimate");
    this.item.text = `$(${icon}) ${text}${isStale ? " (stale)" : ""}`;
    this.item.tooltip = tooltipOf(status);
    const background = isOver && !estimate.isTentative ? "errorBackground" : error || isOver ? "warningBackground" : "";
    this.item.backgroundColor = background ? new vscode.ThemeColor(`statusBarItem.${background}`) : undefined;
    this.item.show();
  }
}

/** Whatever comes from the user's files goes in through `appendText`, which escapes it. */
function tooltipOf({ estimate, error, isStale, run }: FileStatus): vscode.MarkdownString {
  const tooltip = new vscode.MarkdownString();
  const paragraph = (text: string): void => void tooltip.appendText(text).appendMarkdown("\n\n");
  if (error) paragraph(error);
  if (isStale) paragraph("These figures are from before the syntax error.");
  if (estimate?.reason) paragraph(estimate.reason);
  if (estimate?.peak) {
    const { peak, peakReservedBytes, budgetBytes } = estimate;
    paragraph(`The peak falls in ${PHASE_NAMES[peak.phase]} (${placeLabel(peak)}).`);
    tooltip.appendMarkdown(`${breakdownTable(estimate, peak)}\n\n`);
    paragraph(
      `Reserved: ${formatBytes(peakReservedBytes)}. Available on ${machineName(estimate)}: ${formatBytes(budgetBytes)}.`,
    );
    const [range, breakEven] = [rangeText(estimate), breakEvenText(estimate)];
    if (range) paragraph(`Range over the guesses: ${range}.`);
    if (breakEven) paragraph(`It needs ${breakEven}.`);
    if (estimate.growthBytesPerStep > 0) paragraph(`Grows by ${formatBytes(estimate.growthBytesPerStep)} a step.`);
    const causes = rootCauses(estimate.assumptions);
    if (causes.length > 0) paragraph(`Assumptions: ${causes.length}. Click to see them.`);
  }
  if (run)
    paragraph(`Run as: ${joinWords([basename(run.script), ...run.args])}${run.origin ? ` (${run.origin})` : ""}`);
  // The escaping also makes spaces unbreakable, so a long message would not wrap between words.
  return new vscode.MarkdownString(tooltip.value.replaceAll("&nbsp;", " "));
}

function breakdownTable({ peakAllocatedBytes }: Estimate, peak: NonNullable<Estimate["peak"]>): string {
  const rows = partsOf(peak.breakdown)
    .filter(({ bytes }) => bytes > 0)
    .map(({ label, bytes }) => {
      const bar = "█".repeat(Math.round((BAR_CELLS * bytes) / peakAllocatedBytes)) || "▏";
      return `| ${label} | ${formatBytes(bytes)} | ${bar} |`;
    });
  return [`| At the peak | ${formatBytes(peakAllocatedBytes)} | |`, "|:--|--:|:--|", ...rows].join("\n");
}
