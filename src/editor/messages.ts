import * as vscode from "vscode";

/** Notifications turn [text](target) into a link, even to a command, so text from the user's files is defused. */
export function showMessage(level: "info" | "warning" | "error", text: string): void {
  const { showInformationMessage, showWarningMessage, showErrorMessage } = vscode.window;
  const show = { info: showInformationMessage, warning: showWarningMessage, error: showErrorMessage }[level];
  void show(text.replaceAll("](", "] ("));
}
