// Spares a run after an edit that cannot change it: one to comments, spacing, or a function that is never called.
import { isDeepStrictEqual } from "node:util";
import { hasBeenReached } from "../python/compile/reached";
import type { EstimateRequest, Overrides } from "../shared/estimate";
import { type Moves, movesBetween } from "../syntax/same-code";
import { type Files, UnreadableFile } from "../workspace/files";
import { RecordedFiles } from "../workspace/recorded-files";
import { readSource } from "../workspace/sources";
import { relocated } from "./relocation";

/** One text takes about twenty: its estimate, its audit, and the runs of each fix. A large project's take 0.7 MB each. */
const MAX_KEPT = 24;

interface Kept {
  key: string;
  overrides: Overrides | undefined;
  inputs: RecordedFiles;
  result: unknown;
}

/** Latest first. */
let kept: Kept[] | undefined;

/** For a process that outlives edits. The environment variables that it started with must stay as they are. */
export function keepResults(isOn = true): void {
  kept = isOn ? [] : undefined;
}

function movesSince(inputs: RecordedFiles, files: Files): Map<string, Moves> | undefined {
  const movesByFile = new Map<string, Moves>();
  for (const path of inputs.changedSources(files)) {
    const [before, after] = [inputs.sources.get(path), readSource(files, path)];
    if (before?.text === after.text) continue;
    const moves =
      before &&
      movesBetween(before, after, {
        isBodyRelevant: (name) => hasBeenReached(path, name),
        isCommentRelevant: ({ text }) => text.includes("vramlens:"),
      });
    if (!moves) return undefined;
    movesByFile.set(path, moves);
  }
  return movesByFile;
}

function recall({ overrides, inputs, result }: Kept, request: EstimateRequest, files: Files): unknown {
  try {
    const moves = movesSince(inputs, files);
    // Overrides name their guesses by where those were.
    const isSameRequest = moves && isDeepStrictEqual(relocated([overrides], moves), [request.overrides]);
    return isSameRequest && inputs.agreesWith(files) ? relocated(result, moves) : undefined;
  } catch (error) {
    if (error instanceof UnreadableFile) return undefined;
    throw error;
  }
}

/** `compute` gives plain data that follows from `kind`, `request` and what it reads through its own `files`. */
export function recalled<Result>(
  kind: string,
  request: EstimateRequest,
  files: Files,
  compute: (files: Files) => Result,
): Result {
  if (!kept) return compute(files);
  const key = JSON.stringify([kind, { ...request, overrides: undefined }]);
  for (const each of kept) {
    const result = each.key === key ? recall(each, request, files) : undefined;
    if (result === undefined) continue;
    kept = [each, ...kept.filter((other) => other !== each)];
    return result as Result;
  }
  const inputs = new RecordedFiles(files);
  const result = compute(inputs);
  kept = [{ key, overrides: request.overrides, inputs, result }, ...kept.slice(0, MAX_KEPT - 1)];
  return result;
}
