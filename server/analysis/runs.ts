// The runs of one script's edited texts. Each is made once, and most need a single interpretation: an edit leaves the
// guesses as they were, so what the script's own estimate has settled about them is carried over.
import { estimate, inspect } from "../estimate";
import { CHECKS } from "../estimate/checks";
import { singleRun } from "../estimate/checks/single-run";
import { recalled } from "../estimate/recall";
import { relocated } from "../estimate/relocation";
import type { EditedScript } from "../fixes/draft";
import { applyEdits, offsetAfter } from "../fixes/edits";
import type { Audit } from "../shared/audit";
import type { TextEdit } from "../shared/change";
import type { CheckFacts } from "../shared/checks";
import type { Estimate, EstimateRequest } from "../shared/estimate";
import { LineIndex } from "../shared/lines";
import type { Moves } from "../syntax/same-code";
import { type Files, withOverlay } from "../workspace/files";
import { pythonTextOf } from "../workspace/notebook";
import { auditOf } from "./check-audit";

export interface RunOptions {
  /** The request's estimate, when it is at hand and the files have not changed since. */
  estimate?: Estimate;
  /** Explore the guesses of every edited text anew. */
  isThorough?: boolean;
  /** See `estimate`. */
  isCancelled?: () => boolean;
}

function movesOf(text: string, edits: readonly TextEdit[]): Moves {
  const [before, after] = [new LineIndex(text), new LineIndex(applyEdits(text, edits))];
  const moved = (offset: number): number => offsetAfter(offset, edits);
  return {
    line: (line) => after.lineAt(moved(before.startOf(line) + before.textOf(line).search(/\S|$/))),
    branchStart: moved,
    span: ({ start, end }) => ({ start: moved(start), end: moved(end) }),
  };
}

const troubleIn = ({ assumptions, possibleErrors }: Estimate): number =>
  assumptions.filter(({ kind }) => kind === "skipped").length + possibleErrors.length;

export class Runs {
  private readonly results = new Map<string, unknown>();
  private own: Estimate | undefined;

  constructor(
    private readonly request: EstimateRequest,
    private readonly files: Files,
    private readonly options: RunOptions,
  ) {
    this.own = options.estimate;
  }

  estimate(script: EditedScript): Estimate {
    const { base } = this;
    if (script.texts.size === 0 && script.args === this.request.args) return base;
    const isOwnRun = base.file === this.request.file && !base.isModelOnly && base.status !== "none";
    const carried = isOwnRun && !this.options.isThorough && this.carriedTo(script);
    const single =
      carried &&
      this.kept("single", script, (files) =>
        recalled("single", carried, files, (read) =>
          inspect(carried, read, { ...base, guesses: [] }, singleRun, this.options.isCancelled),
        ),
      );
    return single && single.status !== "none" && troubleIn(single) <= troubleIn(base) ? single : this.explored(script);
  }

  /** With its own guesses explored, as the user will see it once the edit is made. */
  explored(script: EditedScript): Estimate {
    return this.kept("explored", script, (files) => estimate(this.requestFor(script), files, this.options.isCancelled));
  }

  watch<Name extends keyof CheckFacts>(check: Name, script: EditedScript, known: Estimate): CheckFacts[Name] {
    const request = this.carriedTo(script) ?? this.requestFor(script);
    return this.kept(check, script, (files) =>
      recalled(`${check} ${known.file}`, request, files, (read) =>
        inspect(request, read, known, CHECKS[check], this.options.isCancelled),
      ),
    );
  }

  audit(script: EditedScript, known: Estimate): Audit {
    const request = (!known.settled && this.carriedTo(script)) || this.requestFor(script);
    return this.kept("audit", script, (files) => auditOf(request, files, known, this.options.isCancelled));
  }

  private get base(): Estimate {
    return (this.own ??= estimate(this.request, this.files, this.options.isCancelled));
  }

  private requestFor({ args }: EditedScript): EstimateRequest {
    return { ...this.request, args: [...args], advises: undefined };
  }

  /** Undefined if a settled guess has no place in the edited text. */
  private carriedTo(script: EditedScript): EstimateRequest | undefined {
    const { settled = [] } = this.base;
    if (settled.length === 0) return this.requestFor(script);
    const moves = script.change.files.map(({ file, edits }): [string, Moves] => [
      file,
      movesOf(pythonTextOf(this.files, file), edits),
    ]);
    const moved = relocated(settled, new Map(moves));
    return moved && { ...this.requestFor(script), overrides: Object.fromEntries(moved) };
  }

  private kept<Result>(kind: string, { texts, args }: EditedScript, make: (files: Files) => Result): Result {
    const key = JSON.stringify([kind, args, ...texts]);
    if (!this.results.has(key)) this.results.set(key, make(withOverlay(this.files, texts)));
    return this.results.get(key) as Result;
  }
}
