// Tells the client what the session has found.
import { basename } from "node:path";
import type { ClientCapabilities, Connection, WorkDoneProgressServerReporter } from "vscode-languageserver";
import { diagnosticsOf } from "./diagnostics";
import type { FileView } from "./documents";
import { statusNotification } from "./protocol";
import type { FileResults, Snapshot } from "./results";
import type { Session, SessionListener } from "./session";

/** An estimate that is quicker than this is not worth a progress indicator. */
const PROGRESS_AFTER_MS = 1000;

interface Shown {
  run: string;
  snapshot: Snapshot | undefined;
  error: string | undefined;
  isBusy: boolean;
  firstStepBytes: number | undefined;
  uris: string;
}

interface Progress {
  timer: NodeJS.Timeout;
  reporter?: Promise<WorkDoneProgressServerReporter>;
}

export class Reporter implements SessionListener {
  capabilities: ClientCapabilities = {};
  /** A client with our status bar shows errors there. */
  hasStatusBar = false;
  private readonly shown = new Map<string, Shown>();
  private readonly progress = new Map<string, Progress>();

  constructor(
    private readonly connection: Connection,
    private readonly session: () => Session,
  ) {}

  onFindings(results: FileResults): void {
    const placed = diagnosticsOf(results, this.session().coverageOf(results));
    for (const { uri, version } of results.view.documents) {
      const diagnostics = placed.filter((each) => each.uri === uri).map(({ diagnostic }) => diagnostic);
      void this.connection.sendDiagnostics({ uri, version, diagnostics });
    }
    this.sendStatus(results);
  }

  onEstimate(results: FileResults): void {
    if (results.isBusy) {
      this.startProgress(results);
      return this.sendStatus(results);
    }
    this.endProgress(results.view.path);
    this.showEstimates();
  }

  onLaunches(): void {
    this.refreshFigures();
  }

  onClose(view: FileView): void {
    this.endProgress(view.path);
    this.shown.delete(view.path);
    for (const { uri } of view.documents) void this.connection.sendDiagnostics({ uri, diagnostics: [] });
    const status = { path: view.path, uris: [], estimate: null, run: null, isStale: false, isBusy: false, error: null };
    void this.connection.sendNotification(statusNotification, status);
    this.showEstimates();
  }

  onFailure(error: unknown): void {
    this.connection.console.error(error instanceof Error ? error.message : String(error));
  }

  private showEstimates(): void {
    const session = this.session();
    const changed = session.all().filter((results) => {
      return this.shown.get(results.view.path)?.snapshot !== session.coverageOf(results)?.snapshot;
    });
    for (const results of changed) this.onFindings(results);
    for (const results of session.all()) this.sendStatus(results);
  }

  private sendStatus(results: FileResults): void {
    const { view, error } = results;
    const snapshot = this.session().coverageOf(results)?.snapshot;
    const uris = view.documents.map(({ uri }) => uri);
    const isBusy = !!this.progress.get(view.path)?.reporter;
    const firstStepBytes = isBusy ? results.firstStepBytes : undefined;
    // A run may be started before the estimate has caught up with new arguments.
    const own = view.isPython ? results.configuration?.run : undefined;
    const run = (own && own.script === (snapshot?.run ?? own).script ? own : snapshot?.run) ?? null;
    const now: Shown = { snapshot, run: JSON.stringify(run), error, isBusy, firstStepBytes, uris: uris.join() };
    const before = this.shown.get(view.path);
    if (before && (Object.keys(now) as (keyof Shown)[]).every((key) => before[key] === now[key])) return;
    this.shown.set(view.path, now);

    if (error && error !== before?.error && !this.hasStatusBar) {
      void this.connection.sendNotification("window/showMessage", { type: 1, message: `VRAM Lens: ${error}` });
    }
    void this.connection.sendNotification(statusNotification, {
      path: view.path,
      uris,
      estimate: snapshot && view.isPython ? { ...snapshot.estimate, tensors: [] } : null,
      run,
      isStale: snapshot?.isStale ?? false,
      isBusy,
      firstStepBytes,
      error: error ?? null,
    });
    if (snapshot !== before?.snapshot) this.refreshFigures();
  }

  private refreshFigures(): void {
    const { codeLens, inlayHint } = this.capabilities.workspace ?? {};
    const ignoreFailure = (): void => {};
    if (codeLens?.refreshSupport) this.connection.sendRequest("workspace/codeLens/refresh").catch(ignoreFailure);
    if (inlayHint?.refreshSupport) this.connection.languages.inlayHint.refresh().catch(ignoreFailure);
  }

  private startProgress(results: FileResults): void {
    const { path } = results.view;
    if (this.progress.has(path)) return;
    const begin = async (): Promise<WorkDoneProgressServerReporter> => {
      const reporter = await this.connection.window.createWorkDoneProgress();
      reporter.begin("Estimating GPU memory", undefined, basename(path), true);
      reporter.token.onCancellationRequested(() => this.session().stopEstimate(results));
      return reporter;
    };
    const progress: Progress = {
      timer: setTimeout(() => {
        progress.reporter = begin();
        this.sendStatus(results);
      }, PROGRESS_AFTER_MS),
    };
    this.progress.set(path, progress);
  }

  private endProgress(path: string): void {
    const progress = this.progress.get(path);
    this.progress.delete(path);
    clearTimeout(progress?.timer);
    void progress?.reporter?.then((reporter) => reporter.done());
  }
}
