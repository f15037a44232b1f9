// Text on its way to a terminal.
import { relative } from "node:path";

/** Text from the user's files must not reach the terminal as control sequences. */
export const printable = (text: string): string => text.replace(/\p{Cc}/gu, " ");

/** A line for the user that is no part of the command's result. */
export function tell(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

/** From the working folder, with forward slashes. */
export const shortPath = (file: string): string => relative(".", file).replaceAll("\\", "/") || ".";
