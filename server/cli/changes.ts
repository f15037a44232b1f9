// Showing and writing the edits of `fix` and `fit`.
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { relative } from "node:path";
import type { Change } from "../fixes/types";
import { editedText, writeEdits } from "../fixes/write";
import type { Files } from "../workspace/files";

export const DIFF_OPTION = { diff: { help: "print the edit as a unified diff, and write nothing" } };

const shortPath = (file: string): string => relative(process.cwd(), file).replaceAll("\\", "/");
const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

export const shellWords = (words: readonly string[]): string => words.map(shellWord).join(" ");
export const tell = (line: string): void => void process.stderr.write(`${line}\n`);

function printDiff(files: Files, change: Change): void {
  for (const edit of change.files) {
    const [path, text] = [shortPath(edit.file), files.readText(edit.file)];
    process.stdout.write(
      createTwoFilesPatch(`a/${path}`, `b/${path}`, text, editedText(text, edit), undefined, undefined, {
        context: 3,
        headerOptions: FILE_HEADERS_ONLY,
      }),
    );
  }
}

/** `files` holds the texts that were analysed. */
export function deliver(files: Files, change: Change, isPreview: boolean): void {
  if (isPreview) printDiff(files, change);
  else {
    writeEdits(files, change.files);
    for (const { file } of change.files) tell(`Wrote ${shortPath(file)}`);
  }
  if (change.args) tell(`The script's arguments have to change too. Run it with: ${shellWords(change.args)}`);
}
