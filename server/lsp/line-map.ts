import { diffArrays } from "diff";

/** Beyond this many changed lines, old results say little about the text, and comparing gets slow. */
const MAX_CHANGED_LINES = 200;

/** Carries results for an earlier text over to the present one. Lines count from 1. */
export class LineMap {
  /** Unset when the texts are the same. */
  private readonly moved: Map<number, { line: number; isEdited: boolean }> | undefined;

  constructor(before: string, after: string) {
    if (before === after) return;
    const split = (text: string): string[] => text.split(/\r\n?|\n/);
    const changes = diffArrays(split(before), split(after), { maxEditLength: MAX_CHANGED_LINES }) ?? [];
    this.moved = new Map();
    let [from, to] = [1, 1];
    for (const [index, { added, removed, count }] of changes.entries()) {
      // Lines that were replaced are paired up in order, so a line that is being typed keeps its figures.
      const replacements = changes[index + 1]?.added ? changes[index + 1].count : 0;
      const paired = added ? 0 : removed ? Math.min(count, replacements) : count;
      for (let row = 0; row < paired; row++) this.moved.set(from + row, { line: to + row, isEdited: removed });
      if (!added) from += count;
      if (!removed) to += count;
    }
  }

  /** Where an earlier line is now; undefined if it is gone. */
  forward(line: number): number | undefined {
    return this.moved ? this.moved.get(line)?.line : line;
  }

  /** Where a present line was; undefined if it is new or edited. */
  backward(line: number): number | undefined {
    if (!this.moved) return line;
    for (const [from, to] of this.moved) if (to.line === line && !to.isEdited) return from;
    return undefined;
  }
}
