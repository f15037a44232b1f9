// Code actions: remedies for findings and assumptions, optimisations, and plans that make a run fit.
import { type CodeAction, CodeActionKind, type CodeActionParams } from "vscode-languageserver";
import { InputError } from "../shared/errors";
import type { EstimateRequest } from "../shared/estimate";
import type { FitOptions } from "../shared/plan";
import { remedyTitle } from "../shared/summary";
import { toDiagnostic } from "./diagnostics";
import { workspaceEditOf } from "./edits";
import { FixActions } from "./fix-actions";
import { clientCommand } from "./lenses";
import type { PreparedFit } from "./protocol";
import type { FileResults } from "./results";
import type { Session } from "./session";

export const FIX_ALL = `${CodeActionKind.SourceFixAll}.vramlens`;
export const ACTION_KINDS = [CodeActionKind.QuickFix, CodeActionKind.RefactorRewrite, FIX_ALL];

/** As the status bar's estimate was asked for, so that the worker still has it. */
const asEstimated = (request: EstimateRequest): EstimateRequest => ({ ...request, advises: true });

export class Actions {
  constructor(
    private readonly session: Session,
    private readonly client: { hasCommands: boolean; showsDisabled: boolean },
  ) {}

  async at({ textDocument: { uri }, range, context }: CodeActionParams, cancelled: AbortSignal): Promise<CodeAction[]> {
    const results = this.session.showing(uri);
    if (!results?.configuration) return [];
    const { view } = results;
    // Offsets hold only until the next edit, which also ends the file's check.
    const signal = AbortSignal.any([cancelled, results.checking.signal]);
    const isWanted = (kind: string): boolean =>
      context.only?.some((asked) => `${kind}.`.startsWith(`${asked}.`)) ?? false;
    if (isWanted(FIX_ALL)) return this.fixAll(results, signal);
    if (context.only && !isWanted(CodeActionKind.QuickFix) && !isWanted(CodeActionKind.RefactorRewrite)) return [];

    const [first, last] = [range.start, range.end].map((position) => view.lines.lineAt(view.offsetAt(uri, position)));
    const findings = results.findings.filter(({ line, endLine }) => line <= last && endLine >= first);
    const coverage = this.session.coverageOf(results);
    const isEstimated = coverage && !coverage.snapshot.isStale;
    const place = isEstimated ? { file: view.path, line: first } : undefined;
    if (!place && findings.length === 0) return [];
    const configuration = await this.session.configurationFor(view.path);
    const [request, options] = [asEstimated(configuration.request), configuration.checkOptions];
    const fixes = new FixActions(this.session.open, configuration, this.client.hasCommands);
    const offers = await this.session.estimator.run("offers", { request, options, place, findings }, signal, true);

    const actions = findings.flatMap((finding, index) => {
      const diagnostics = [toDiagnostic(view, finding).diagnostic];
      const remedies = offers.remedies[index].map((offer) => fixes.actionOf(offer, uri, diagnostics));
      const kind = CodeActionKind.QuickFix;
      const command = (title: string, made: CodeAction["command"]): CodeAction[] =>
        this.client.hasCommands ? [{ title, kind, diagnostics, command: made }] : [];
      const isOom = finding.rule === "predicted-oom";
      return [
        ...(isOom ? command("Make it fit…", clientCommand("Make it fit", "vramlens.makeItFit", view.path)) : []),
        ...remedies,
        ...command(`Explain ${finding.rule}`, clientCommand("Explain", "vramlens.openRuleDocs", finding.rule)),
      ];
    });
    const offered = new Set(offers.remedies.flat().map(({ name }) => name));
    actions.push(
      ...offers.optimisations.filter(({ name }) => !offered.has(name)).map((each) => fixes.actionOf(each, uri)),
    );

    const assumptions = coverage?.snapshot.estimate.assumptions.map((each, index) => ({ ...each, index })) ?? [];
    for (const { line, remedy, index } of coverage?.locate(assumptions) ?? []) {
      if (!remedy || line < first || line > last || !this.client.hasCommands) continue;
      const command = clientCommand(remedyTitle(remedy), "vramlens.settleAssumption", view.path, index);
      actions.push({ title: command.title, kind: CodeActionKind.QuickFix, command });
      if (remedy.kind !== "comment" || !remedy.text.includes("shape=") || coverage?.snapshot.estimate.isModelOnly)
        continue;
      // The command asks for trust before it runs anything.
      const learn = clientCommand("Read the shapes from a run", "vramlens.learnShapes", view.path);
      actions.push({ title: learn.title, kind: CodeActionKind.QuickFix, command: learn });
    }
    return actions.filter(({ disabled }) => !disabled || this.client.showsDisabled);
  }

  async fit(path: string, { batchSource, isFirstOnly }: FitOptions, cancelled: AbortSignal): Promise<PreparedFit> {
    const { open, estimator } = this.session;
    const configuration = await this.session.configurationFor(path);
    const { run, checkOptions } = configuration;
    const [request, options] = [asEstimated(configuration.request), { ...checkOptions, isFirstOnly }];
    const before = open.all();
    const fit = await estimator.run("fit", { request, options, batchSource }, cancelled, true);
    const offered = [...fit.plans, ...fit.recipes];
    const edited = new Set(offered.flatMap((plan) => plan.files.map(({ file }) => file)));
    if (before.some((view) => edited.has(view.path) && open.get(view.path)?.text !== view.text)) {
      throw new InputError("The code changed while the plans were being made. Try again.");
    }
    const fixes = new FixActions(open, configuration, this.client.hasCommands);
    return { ...fit, plans: offered.map((plan) => fixes.prepare(plan)), run };
  }

  /** A save can follow an edit at once, so this checks afresh, and does not wait behind an estimate. */
  private async fixAll(results: FileResults, signal: AbortSignal): Promise<CodeAction[]> {
    const { view, configuration } = results;
    if (!configuration) return [];
    const { request, checkOptions: options } = configuration;
    const { files } = await this.session.checker.run("fixAll", { request, options }, signal);
    if (files.length === 0 || results.view !== view) return [];
    return [{ title: "Apply VRAM Lens's safe fixes", kind: FIX_ALL, edit: workspaceEditOf(this.session.open, files) }];
  }
}
