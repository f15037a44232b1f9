// Decides what to analyse after each change, and keeps the results.
import { basename } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { isConfigText } from "../analysis/allocator-settings";
import { isExcluded } from "../analysis/check";
import { InputError } from "../shared/errors";
import type { Estimate, Status } from "../shared/estimate";
import type { Place } from "../shared/place";
import { diskFiles, MAX_TEXT_BYTES, UnreadableFile } from "../workspace/files";
import { isInstalledPackageFile, mentionsAllocatorSetting, relevanceKey, usesFramework } from "../workspace/relevance";
import { isShellScript, mayLaunchPython } from "../workspace/shell/recognise";
import type { Configuration, FileConfiguration } from "./configuration";
import type { DocumentRange, FileView, OpenFiles } from "./documents";
import { JobQueue } from "./job-queue";
import { earlierEstimate, type EstimatedLaunch, parseLaunchPath } from "./launch-lenses";
import { isOfScript, RecentScripts } from "./recent-scripts";
import { Coverage, FileResults, type Snapshot } from "./results";
import { launchPlansOf } from "./run-plan";

/** Work that can wait starts only when typing has paused this long. */
const PAUSE_MS = 250;
const SETTLE_MS = 700;
/** An estimate waits this long at most for the quick check, which is what the user sees first, to have the processor. */
const HEAD_START_MS = 40;
/** The check of a shorter text is over before an estimate could slow it by much. */
const HEAD_START_CHARACTERS = 10_000;
/** A collection during an estimate mostly copies, so this is as large as a server of 400 MiB allows. */
const ESTIMATOR_YOUNG_MB = 96;
const STATUSES: Status[] = ["complete", "assumed", "partial", "none"];
const SETTINGS_FILES = ["pyproject.toml", "launch.json"];

export interface SessionListener {
  onFindings(results: FileResults): void;
  /** Its estimate, error or busy state has changed, and so may those of the files that the estimate covers. */
  onEstimate(results: FileResults): void;
  /** The figures of a shell script's launch lines have changed. */
  onLaunches(): void;
  onClose(view: FileView): void;
  onFailure(error: unknown): void;
}

export class Session {
  /** Rules have a worker of their own, so that they never wait behind an estimate. */
  readonly checker: JobQueue;
  readonly estimator: JobQueue;
  private readonly results = new Map<string, FileResults>();
  private readonly recent = new RecentScripts();
  private listingsVersion = 0;

  constructor(
    workerPath: string,
    readonly open: OpenFiles,
    readonly configuration: Configuration,
    private readonly listener: SessionListener,
  ) {
    const state = () => ({ overlay: open.overlay(), listingsVersion: this.listingsVersion });
    this.checker = new JobQueue(workerPath, state);
    this.estimator = new JobQueue(workerPath, state, { youngGenerationMb: ESTIMATOR_YOUNG_MB });
  }

  all(): FileResults[] {
    return [...this.results.values()];
  }

  showing(uri: string): FileResults | undefined {
    return this.results.get(this.open.showing(uri)?.path ?? "");
  }

  /** The file's own estimate, unless it is no script and an open script uses it. */
  coverageOf({ view, snapshot: own, configuration }: FileResults): Coverage | undefined {
    if (!configuration) return undefined;
    const isScript = own?.estimate.file === view.path && isOfScript(own.estimate);
    const users = isScript ? [] : this.recent.using(view.path).map((script) => this.results.get(script)?.snapshot);
    const snapshot = users.find(Boolean) ?? own;
    return snapshot && new Coverage(view, snapshot);
  }

  /** The configuration of the script whose run covers `path`, or of the launch line that it names. */
  async configurationFor(path: string): Promise<FileConfiguration> {
    const launch = this.open.files().kind(path) ? undefined : parseLaunchPath(path);
    if (launch) {
      const { configuration, plans } = await this.launchPlans(launch.path);
      const plan = plans.at(launch.index);
      if (!plan) throw new InputError("That launch line is no longer there.");
      return { ...configuration, request: plan.request, run: plan.run };
    }
    const results = this.results.get(path);
    const script = (results && this.coverageOf(results)?.snapshot.estimate.file) ?? path;
    return this.configuration.of(this.open.files(), script);
  }

  locate(path: string, place: Place): DocumentRange {
    const results = this.results.get(path);
    const snapshot = results && this.coverageOf(results)?.snapshot;
    const view = this.open.viewOf(place.file);
    return view.rangeOfLine((snapshot && new Coverage(view, snapshot).lineMap.forward(place.line)) ?? place.line);
  }

  documentChanged(path: string, previous: FileView | undefined): void {
    const view = this.open.get(path);
    const results = this.results.get(path) ?? (view && new FileResults(view));
    const isEdit = view && previous ? view.text !== previous.text : differsFromDisk(view ?? previous);
    const hasSameImports = !!view && !!previous && relevanceKey(view.text) === relevanceKey(previous.text);
    if (view && results) {
      results.view = view;
      this.results.set(path, results);
      this.recent.touch(path);
      if (!previous || (isEdit && !(results.isPassedOver && hasSameImports))) this.refresh(results);
      else this.listener.onFindings(results);
    } else if (results) {
      results.checking.abort();
      results.estimating.abort();
      this.results.delete(path);
      this.listener.onClose(results.view);
      // The files that it covered go on with its figures, from estimates of their own.
      for (const other of this.all()) if (this.recent.using(other.view.path)[0] === path) this.refresh(other);
    }
    if (isEdit) this.refreshDependents(path, !hasSameImports);
  }

  diskChanged(path: string, isCreatedOrDeleted: boolean): void {
    if (isCreatedOrDeleted) this.listingsVersion++;
    if (!this.open.get(path)) this.refreshDependents(path, isCreatedOrDeleted);
  }

  manyFilesChanged(): void {
    this.listingsVersion++;
    for (const results of this.all()) {
      results.launches &&= { ...results.launches, estimated: [] };
      this.refresh(results, PAUSE_MS);
    }
  }

  refreshAll(): void {
    for (const results of this.all()) this.refresh(results);
  }

  refresh(results: FileResults, waitMs = 0): void {
    results.isPassedOver = false;
    const checked = this.start(results, "checking", waitMs, (signal) => this.checkQuickly(results, signal));
    void this.start(results, "estimating", waitMs, (signal) => this.estimateAndSize(results, checked, signal));
  }

  stopEstimate(results: FileResults): void {
    results.estimating.abort();
    results.error = "The estimate was cancelled. The next edit starts another.";
    this.setSnapshot(results, undefined);
  }

  /** `mayFillGaps`: what others lacked may have come, such as a module, a configuration file or a framework's import. */
  private refreshDependents(path: string, mayFillGaps: boolean): void {
    for (const results of this.all()) {
      const { view, snapshot } = results;
      if (view.path === path) continue;
      if (SETTINGS_FILES.includes(basename(path))) this.refresh(results, PAUSE_MS);
      else if (!view.isPython) this.refreshLaunches(results, path);
      else if (snapshot?.request.launch?.source?.file === path) this.refresh(results, PAUSE_MS);
      else if (snapshot && uses(snapshot, path)) this.refresh(results);
      // Its first estimate has not yet told which files it uses, and may have read this one already.
      else if (!snapshot && results.isBusy && this.open.get(path)) this.refresh(results);
      else if (mayFillGaps && snapshot?.estimate.status !== "complete") {
        // A running job that keeps writing logs must not keep restarting an estimate.
        if (path.endsWith(".py") || !(results.isBusy || results.isPassedOver)) this.refresh(results, PAUSE_MS);
      } else if (path.endsWith(".py") && !results.isPassedOver) {
        // Rules follow callers, which are in files that this one does not import.
        void this.start(results, "checking", PAUSE_MS, async (signal) => {
          const before = results.quick?.findings;
          await this.checkQuickly(results, signal);
          if (!isDeepStrictEqual(before, results.quick?.findings)) this.refresh(results);
        });
      }
    }
  }

  /** After a change of `path`, which may be a script that a launch line starts, or a launcher's configuration. */
  private refreshLaunches(results: FileResults, path: string): void {
    const { launches } = results;
    const unaffected = launches?.estimated.filter(({ estimate }) => !estimate.inputFiles.includes(path)) ?? [];
    if (!launches || (unaffected.length === launches.estimated.length && !/\.(ya?ml|sh)$/.test(path))) return;
    results.launches = { ...launches, estimated: unaffected };
    this.refresh(results, PAUSE_MS);
  }

  private async launchPlans(path: string) {
    const files = this.open.files();
    const configuration = await this.configuration.of(files, path);
    const plans = await launchPlansOf(files, path, this.configuration.folderOf(path), configuration.settings);
    return { configuration, plans };
  }

  private async estimateLaunches(results: FileResults, signal: AbortSignal): Promise<void> {
    const { view, launches: earlier } = results;
    await delay(earlier ? PAUSE_MS : 0, undefined, { signal });
    const { configuration, plans } = await this.launchPlans(view.path);
    const isWanted = configuration.display.codeLens !== false && !isExcluded(configuration.settings, view.path);
    const estimated: EstimatedLaunch[] = [];
    const show = (): void => {
      signal.throwIfAborted();
      results.launches = { view, estimated: [...estimated] };
      this.listener.onLaunches();
    };
    for (const [index, plan] of (isWanted ? plans : []).entries()) {
      if (!plan) continue;
      const known = earlierEstimate(earlier, plan);
      estimated.push({ plan, index, estimate: known ?? (await this.estimator.run("estimate", plan.request, signal)) });
      if (!known) show();
    }
    show();
  }

  /** Runs `task` in place of the file's earlier task of that kind. The result never rejects. */
  private start(
    results: FileResults,
    kind: "checking" | "estimating",
    waitMs: number,
    task: (signal: AbortSignal) => Promise<void>,
  ): Promise<void> {
    results[kind].abort();
    const { signal } = (results[kind] = new AbortController());
    return (waitMs > 0 ? delay(waitMs, undefined, { signal }).then(() => task(signal)) : task(signal)).catch(
      (error: unknown) => {
        if (signal.aborted) return;
        const isUsersToMend = error instanceof InputError || error instanceof UnreadableFile;
        if (!isUsersToMend) this.listener.onFailure(error);
        if (kind === "checking") return this.setQuick(results, results.view, []);
        results.error = isUsersToMend ? error.message : "The analysis failed. The VRAM Lens output has the details.";
        this.setSnapshot(results, undefined);
      },
    );
  }

  /** Undefined for a file that is not worth analysing, or that the user has excluded. */
  private async configure(view: FileView, signal: AbortSignal): Promise<FileConfiguration | undefined> {
    const { path, text } = view;
    if (isInstalledPackageFile(path) || text.length > MAX_TEXT_BYTES) return undefined;
    const files = this.open.files();
    const isRelevant = view.isPython
      ? mentionsAllocatorSetting(text) || usesFramework(files, path, text, this.configuration.folderOf(path))
      : isConfigText(path) && mentionsAllocatorSetting(text);
    if (!isRelevant) return undefined;
    const configuration = await this.configuration.of(files, path);
    signal.throwIfAborted();
    return isExcluded(configuration.settings, path) ? undefined : configuration;
  }

  private async checkQuickly(results: FileResults, signal: AbortSignal): Promise<void> {
    const { view } = results;
    const configuration = await this.configure(view, signal);
    signal.throwIfAborted();
    const input = configuration && { path: view.path, options: configuration.checkOptions };
    this.setQuick(results, view, input ? await this.checker.run("check", input, signal) : []);
  }

  private setQuick(results: FileResults, view: FileView, findings: FileResults["findings"]): void {
    results.quick = { view, findings };
    this.listener.onFindings(results);
  }

  private async estimateAndSize(results: FileResults, checked: Promise<void>, signal: AbortSignal): Promise<void> {
    const configuration = await this.configure(results.view, signal);
    signal.throwIfAborted();
    results.configuration = configuration;
    const launchesPython = mayLaunchPython(results.view.path, results.view.text);
    results.isPassedOver = !configuration && !isShellScript(results.view.path, results.view.text);
    results.error = undefined;
    if (launchesPython || results.launches) await this.estimateLaunches(results, signal);
    if (!configuration || !results.view.isPython) return this.setSnapshot(results, undefined);

    results.isBusy = true;
    results.firstStepBytes = undefined;
    this.listener.onEstimate(results);
    if (results.view.text.length > HEAD_START_CHARACTERS) await Promise.race([checked, delay(HEAD_START_MS)]);
    const latest = await this.estimate(configuration, signal, (bytes) => {
      if (signal.aborted) return;
      results.firstStepBytes = bytes;
      this.listener.onEstimate(results);
    });
    const lastGood = results.snapshot?.estimate.syntaxErrors.length === 0 ? results.snapshot : undefined;
    const isBroken = latest.estimate.syntaxErrors.length > 0;
    if (isBroken && lastGood) return this.setSnapshot(results, { ...lastGood, isStale: true });
    // Half a name is valid syntax, so a result that knows less than the last is shown only if the text stays that way.
    if (lastGood && STATUSES.indexOf(latest.estimate.status) > STATUSES.indexOf(lastGood.estimate.status)) {
      await delay(SETTLE_MS, undefined, { signal });
    }
    this.setSnapshot(results, latest);

    await delay(PAUSE_MS, undefined, { signal });
    for (const covered of this.all().filter((each) => this.coverageOf(each)?.snapshot === latest)) {
      await this.size(covered, latest, signal).catch((error: unknown) => {
        if (!signal.aborted) this.listener.onFailure(error);
      });
    }
  }

  private async estimate(
    { request, run }: FileConfiguration,
    signal: AbortSignal,
    onFirstStep: (bytes: number) => void,
  ): Promise<Snapshot> {
    const views = new Map(this.open.all().map((view) => [view.path, view]));
    let estimate: Estimate = await this.estimator.run("estimate", request, signal, false, onFirstStep);
    const isScript = estimate.file === request.file && isOfScript(estimate);
    const [used] = isScript ? [] : this.recent.using(request.file).filter((script) => this.open.files().kind(script));
    if (used ?? estimate.file !== request.file) {
      // A model file is estimated through a script that builds it, which has arguments of its own.
      const tried = { ...request, file: estimate.file };
      ({ request, run } = await this.configuration.of(this.open.files(), used ?? estimate.file));
      if (!isDeepStrictEqual(request, tried)) estimate = await this.estimator.run("estimate", request, signal);
    }
    signal.throwIfAborted();
    return { request, run, estimate, views, isStale: false };
  }

  private setSnapshot(results: FileResults, snapshot: Snapshot | undefined): void {
    results.snapshot = snapshot;
    if (snapshot) this.recent.learn(results.view.path, snapshot.estimate);
    results.isBusy = false;
    if (!snapshot || snapshot.estimate.status === "none") results.sized = undefined;
    this.listener.onEstimate(results);
  }

  private async size(results: FileResults, snapshot: Snapshot, signal: AbortSignal): Promise<void> {
    const [{ view, configuration }, { request, estimate }] = [results, snapshot];
    if (!configuration || !view.isPython || estimate.status === "none") return;
    // That the run fails, or no longer does, is shown at once: the audit and the trials of remedies each take another run.
    const didFail = results.sized?.findings.some(({ severity }) => severity === "error");
    if (didFail || estimate.outOfMemory || estimate.errors.length > 0) {
      const input = { path: view.path, options: configuration.checkOptions, estimate };
      results.sized = { view, findings: await this.checker.run("checkAgainst", input, signal) };
      this.listener.onFindings(results);
    }
    // Hovers say from it what holds a tensor, and the rules read it too.
    if (!estimate.isModelOnly) snapshot.audit ??= await this.estimator.run("audit", { request, estimate }, signal);
    const input = {
      path: view.path,
      options: configuration.checkOptions,
      run: { request, estimate, audit: snapshot.audit },
    };
    results.sized = { view, findings: await this.estimator.run("check", input, signal) };
    this.listener.onFindings(results);
  }
}

function uses({ estimate }: Snapshot, path: string): boolean {
  return estimate.inputFiles.includes(path);
}

/** Opening or closing a file changes nothing for the others unless it holds unsaved text. */
function differsFromDisk(view: FileView | undefined): boolean {
  try {
    return view !== undefined && diskFiles.readText(view.path) !== view.content;
  } catch {
    return true;
  }
}
