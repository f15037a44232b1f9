// Applying and combining lists of text edits.
import type { TextEdit } from "../shared/change";

export function applyEdits(text: string, edits: readonly TextEdit[]): string {
  let result = "";
  let position = 0;
  for (const edit of edits) {
    result += text.slice(position, edit.start) + edit.text;
    position = edit.end;
  }
  return result + text.slice(position);
}

/** A range of the original text that survives, or new text. */
type Piece = { start: number; end: number } | string;

const lengthOf = (piece: Piece): number => (typeof piece === "string" ? piece.length : piece.end - piece.start);

function slicePieces(pieces: readonly Piece[], from: number, to: number): Piece[] {
  const result: Piece[] = [];
  let offset = 0;
  for (const piece of pieces) {
    const [low, high] = [Math.max(from - offset, 0), Math.min(to - offset, lengthOf(piece))];
    offset += lengthOf(piece);
    if (low >= high) continue;
    result.push(
      typeof piece === "string" ? piece.slice(low, high) : { start: piece.start + low, end: piece.start + high },
    );
  }
  return result;
}

function editPieces(pieces: readonly Piece[], edits: readonly TextEdit[]): Piece[] {
  const kept = edits.flatMap((edit, index) => [
    ...slicePieces(pieces, edits[index - 1]?.end ?? 0, edit.start),
    edit.text,
  ]);
  return [...kept, ...slicePieces(pieces, edits.at(-1)?.end ?? 0, Infinity)];
}

/** The edits of a text of `length` that do the same as `first` and then `second`, whose offsets follow `first`. */
export function composeEdits(length: number, first: readonly TextEdit[], second: readonly TextEdit[]): TextEdit[] {
  const pieces = editPieces(editPieces([{ start: 0, end: length }], first), second);
  const edits: TextEdit[] = [];
  let start = 0;
  let text = "";
  for (const piece of [...pieces, { start: length, end: length }]) {
    if (typeof piece === "string") {
      text += piece;
      continue;
    }
    if (piece.start > start || text !== "") edits.push({ start, end: piece.start, text });
    [start, text] = [piece.end, ""];
  }
  return edits;
}

/** Where an offset into the edited text was before the edits. One inside new text gives the start of its edit. */
export function offsetBefore(offset: number, edits: readonly TextEdit[]): number {
  let growth = 0;
  for (const { start, end, text } of edits) {
    if (offset < start + growth) break;
    if (offset < start + growth + text.length) return start;
    growth += text.length - (end - start);
  }
  return offset - growth;
}

/** Where the character at an offset has gone. One that was replaced gives the start of what replaced it. */
export function offsetAfter(offset: number, edits: readonly TextEdit[]): number {
  let growth = 0;
  for (const { start, end, text } of edits) {
    if (offset < end) return Math.min(offset, start) + growth;
    growth += text.length - (end - start);
  }
  return offset + growth;
}
