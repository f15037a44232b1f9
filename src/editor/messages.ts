import { basename } from "node:path";
import * as vscode from "vscode";
import type { Place } from "../../server/memory/log";
import { isNotebook } from "../../server/workspace/notebook";

/** Notifications turn [text](target) into a link, even to a command, so text from the user's files is defused. */
export function showMessage(level: "info" | "warning" | "error", text: string): void {
  const { showInformationMessage, showWarningMessage, showErrorMessage } = vscode.window;
  const show = { info: showInformationMessage, warning: showWarningMessage, error: showErrorMessage }[level];
  void show(text.replaceAll("](", "] ("));
}

/** A notebook's lines are those of its joined cells, which would mean nothing to the user. */
export function placeLabel({ file, line }: Place): string {
  return isNotebook(file) ? basename(file) : `${basename(file)}:${line}`;
}
