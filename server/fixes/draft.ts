// A script with some fixes applied in memory: its code, and on demand its estimate.
import { basename } from "node:path";
import type { FileFlow } from "../flow/file";
import type { Project } from "../flow/project";
import type { Audit } from "../shared/audit";
import type { Change, FileEdit } from "../shared/change";
import type { CheckFacts } from "../shared/checks";
import type { Estimate, Status } from "../shared/estimate";
import type { Finding } from "../shared/finding";
import { LineIndex } from "../shared/lines";
import type { Place } from "../shared/place";
import { stopIfCancelled } from "../shared/watchdog";
import type { Call } from "../syntax/ast";
import { type Files, withOverlay } from "../workspace/files";
import { cellPlace, isNotebook, pythonTextOf, withPythonText } from "../workspace/notebook";
import { isInstalledPackageFile } from "../workspace/relevance";
import { applyEdits, composeEdits, offsetBefore } from "./edits";

/** Imports beyond this many files are not searched for training steps and switches. */
const MAX_SCRIPT_FILES = 200;

const STATUS_RANK: Record<Status, number> = { complete: 0, assumed: 0, partial: 1, none: 2 };

export interface EditedScript {
  /** They replace files' contents. */
  texts: ReadonlyMap<string, string>;
  args: readonly string[];
  change: Change;
}

/** The script as it stands, and the ways to analyse an edited copy of it. */
export interface Subject {
  files: Files;
  entry: string;
  args: readonly string[];
  hasBfloat16: boolean;
  openProject(files: Files): Project;
  /** The findings in one file, without sizes. */
  check(draft: Draft, path: string): Finding[];
  /** Undefined when no estimate can be had. An edited text's takes the guesses of the script as it stands. */
  estimate(script: EditedScript): Estimate | undefined;
  /** The same with guesses of its own, which may take several runs. */
  explored(script: EditedScript): Estimate;
  /** Runs the same text under one of the checks, with the guesses of `known`. */
  watch<Name extends keyof CheckFacts>(check: Name, script: EditedScript, known: Estimate): CheckFacts[Name];
  /** The facts of the run that gave `known`. They are kept with it. */
  audit(script: EditedScript, known: Estimate): Audit;
  /** One rule's findings in one file of a draft, with those that only its run shows. */
  findings(draft: Draft, path: string, rule: string): Finding[];
  /** Undefined for a distribution that is not installed. */
  versionOf(distribution: string): string | undefined;
}

/** One change to `files` that does what `first` and then `next` do. */
export function composeChanges(files: Files, first: Change, next: Change): Change {
  const byFile = new Map(first.files.map((edit): [string, FileEdit] => [edit.file, edit]));
  for (const { file, edits } of next.files) {
    const { length } = pythonTextOf(files, file);
    byFile.set(file, { file, edits: composeEdits(length, byFile.get(file)?.edits ?? [], edits) });
  }
  return { files: [...byFile.values()], args: next.args ?? first.args };
}

export class Draft implements EditedScript {
  readonly files: Files;
  readonly args: readonly string[];
  readonly texts = new Map<string, string>();
  private readonly lazy: { project?: Project; flows?: FileFlow[]; estimate?: { value: Estimate | undefined } } = {};

  /** `change` is everything that sets the draft apart from `subject`. */
  constructor(
    readonly subject: Subject,
    readonly change: Change = { files: [], args: null },
  ) {
    for (const { file, edits } of change.files) {
      const text = applyEdits(pythonTextOf(subject.files, file), edits);
      this.texts.set(file, isNotebook(file) ? withPythonText(text) : text);
    }
    this.files = this.texts.size > 0 ? withOverlay(subject.files, this.texts) : subject.files;
    this.args = change.args ?? subject.args;
  }

  /** `next` is relative to this draft. */
  apply(next: Change): Draft {
    return new Draft(this.subject, composeChanges(this.subject.files, this.change, next));
  }

  /** Where a line of this draft was in the user's own text. */
  originOf({ file, line }: Place): Place {
    const edits = this.change.files.find((edit) => edit.file === file)?.edits;
    if (!edits) return { file, line };
    const lines = new LineIndex(pythonTextOf(this.files, file));
    const offset = lines.startOf(line) + lines.textOf(line).search(/\S|$/);
    return { file, line: new LineIndex(pythonTextOf(this.subject.files, file)).lineAt(offsetBefore(offset, edits)) };
  }

  /** That place for the user: "line 12", or "model.py:12" outside the script. */
  describe(place: Place): string {
    const { file, line } = this.originOf(place);
    const inCell = cellPlace(this.subject.files, file, line);
    if (inCell) return `line ${inCell.line} of code cell ${inCell.cell}`;
    return file === this.subject.entry ? `line ${line}` : `${basename(file)}:${line}`;
  }

  get project(): Project {
    return (this.lazy.project ??= this.subject.openProject(this.files));
  }

  /** The result of interpreting it, whether or not that sized anything. */
  get run(): Estimate | undefined {
    return (this.lazy.estimate ??= { value: this.subject.estimate(this) }).value;
  }

  /** Interprets it once more under a check, with the guesses of `known`'s run. Undefined when it is no script. */
  watch<Name extends keyof CheckFacts>(check: Name, known: Draft = this): CheckFacts[Name] | undefined {
    const { run } = known;
    return run && !run.isModelOnly ? this.subject.watch(check, this, run) : undefined;
  }

  /** Undefined when the script runs no model on the GPU that can be sized. */
  get estimate(): Estimate | undefined {
    const value = this.run;
    if (!value || value.status === "none" || value.peakAllocatedBytes === 0 || value.isModelOnly) return undefined;
    const stoppedBeforeAnyPass = value.status === "partial" && value.activationBytes + value.gradientBytes === 0;
    return stoppedBeforeAnyPass ? undefined : value;
  }

  /** Whether the estimate still holds when this text's own guesses are explored, as they are once it is saved. */
  get isConfirmed(): boolean {
    const { run } = this;
    if (!run || run.settled) return true;
    const { peakAllocatedBytes, fits } = this.subject.explored(this);
    return peakAllocatedBytes === run.peakAllocatedBytes && fits === run.fits;
  }

  /** Who holds the estimate's memory, and whether anything reads it. It costs one more run. */
  get audit(): Audit | undefined {
    const { estimate } = this;
    return estimate && this.subject.audit(this, estimate);
  }

  /** The estimate, unless the edit hid work from it: a figure that fell for that reason is no saving. */
  estimateComparableTo(earlier: Draft): Estimate | undefined {
    const before = earlier.estimate;
    const after = before && this.estimate;
    if (!before || !after) return undefined;
    // A recomputed block meets its gaps again, on the line of the backward pass.
    const skipped = ({ assumptions }: Estimate): number =>
      new Set(assumptions.flatMap(({ kind, message }) => (kind === "skipped" ? message : []))).size;
    const stillTrains = after.gradientBytes > 0 || before.gradientBytes === 0;
    return stillTrains && STATUS_RANK[after.status] <= STATUS_RANK[before.status] && skipped(after) <= skipped(before)
      ? after
      : undefined;
  }

  /** The user's Python files that the script runs, itself first. */
  get flows(): FileFlow[] {
    return (this.lazy.flows ??= this.collectFlows());
  }

  get calls(): Call[] {
    return this.flows.flatMap(({ calls }) => calls);
  }

  /** The script's calls to outside functions whose dotted name matches. */
  callsTo(pattern: RegExp): Call[] {
    return this.calls.filter((call) => this.project.isCallTo(call, pattern));
  }

  /** False when the distribution is not installed, so that edits follow the current API. */
  isOlderThan(distribution: string, major: number, minor: number): boolean {
    const [ownMajor, ownMinor] = (this.subject.versionOf(distribution) ?? "").split(".").map((part) => parseInt(part));
    return ownMajor < major || (ownMajor === major && ownMinor < minor);
  }

  private collectFlows(): FileFlow[] {
    const { modules } = this.project;
    const ran = this.estimate?.inputFiles.filter((path) => path.endsWith(".py")) ?? [];
    const paths = new Set([this.subject.entry, ...ran]);
    const flows: FileFlow[] = [];
    for (const path of paths) {
      stopIfCancelled();
      const flow =
        flows.length < MAX_SCRIPT_FILES &&
        (path === this.subject.entry || !isInstalledPackageFile(path)) &&
        modules.flow(path);
      if (!flow) continue;
      flows.push(flow);
      for (const { module, level, member } of flow.imports) {
        const location = modules.locate(path, module, level);
        const submodule = location && member ? modules.submodule(location, member) : undefined;
        for (const file of [location?.file, submodule?.file]) if (file) paths.add(file);
      }
    }
    return flows;
  }
}
