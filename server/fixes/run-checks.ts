// What every edit's run is checked for, and the words for what a check finds.
import type { Remark } from "../shared/checks";
import { errorsOf } from "../shared/estimate";
import type { Draft } from "./draft";

const CHANGES_RESULT = "Changes the result";

export const changesResult = (note: string): boolean => note.startsWith(CHANGES_RESULT);

/** `draft` is the text that the remark's line is in. */
export const inWords = (draft: Draft, remark: Remark): string => `${draft.describe(remark)} ${remark.predicate}`;

export const changeNote = (draft: Draft, remark: Remark): string => `${CHANGES_RESULT}: ${inWords(draft, remark)}.`;

/** The first exception of the edited run, on a line that had none. */
export function newErrorIn(edited: Draft, draft: Draft): Remark | undefined {
  const known = new Set(errorsOf(draft.run).map((error) => draft.describe(error)));
  const error = errorsOf(edited.run).find((each) => !known.has(edited.describe(each)));
  return error && { ...error, predicate: `would raise ${error.message}` };
}

/** How far its run falls short of checking an edited text. */
export function coverageNotes(edited: Draft): string[] {
  if (!edited.estimate) return ["Unchecked: no estimate covers this edit, so try it on a short run."];
  const gap = edited.estimate.assumptions.find(({ kind }) => kind === "skipped");
  return gap ? [`Partly unchecked: the estimate leaves out work on ${edited.describe(gap)}.`] : [];
}
