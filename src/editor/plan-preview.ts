// Shows a plan's edit as a diff. Both sides are read-only copies, so a preview never holds unsaved text.
import * as vscode from "vscode";
import type { PreparedPlan } from "../../server/lsp/protocol";

const SCHEME = "vramlens-preview";

/** The diff would open at the first change, which is often only an import. */
function lastChangedLine(before: string, after: string): number {
  const [old, made] = [before.split("\n"), after.split("\n")];
  const last = made.findLastIndex((line, index) => line !== old[index + old.length - made.length]);
  return Math.max(last, 0);
}

export class PlanPreview implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private copyCount = 0;
  /** Previews open one after another, so that none is left behind by `close`. */
  private opening = Promise.resolve();
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.texts.get(uri.query) ?? "",
  });

  show(plan: PreparedPlan): void {
    this.opening = this.opening.then(() => this.open(plan)).catch(() => undefined);
  }

  async close(): Promise<void> {
    await this.opening;
    await this.closeTabs();
  }

  dispose(): void {
    this.provider.dispose();
  }

  private async open({ previews, title }: PreparedPlan): Promise<void> {
    await this.closeTabs();
    if (previews.length === 0) return;
    const documents = await Promise.all(
      previews.map(({ uri }) => vscode.workspace.openTextDocument(vscode.Uri.parse(uri))),
    );
    const copyOf = (texts: string[]): vscode.Uri => {
      const query = String(++this.copyCount);
      const heading = (index: number): string =>
        `# ── ${vscode.workspace.asRelativePath(documents[index].uri.fsPath)}\n`;
      this.texts.set(query, texts.map((text, index) => (texts.length > 1 ? heading(index) : "") + text).join("\n"));
      return vscode.Uri.from({ scheme: SCHEME, path: documents[0].uri.path.replace(/\.ipynb$/, ".py"), query });
    };
    const [before, after] = [documents.map((each) => each.getText()), previews.map(({ text }) => text)].map(copyOf);
    const line = lastChangedLine(this.texts.get(before.query) ?? "", this.texts.get(after.query) ?? "");
    await vscode.commands.executeCommand("vscode.diff", before, after, `Preview: ${title}`, {
      preserveFocus: true,
      preview: false,
      selection: new vscode.Range(line, 0, line, 0),
    });
  }

  private async closeTabs(): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const ours = tabs.filter(
      ({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.scheme === SCHEME,
    );
    await vscode.window.tabGroups.close(ours, true);
    this.texts.clear();
  }
}
