// VS Code's notifications, lists and commands, as every part of the extension uses them.
import * as vscode from "vscode";

/** Notifications and prompts turn [text](target) into a link, even to a command, and ours quote the user's files. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

export function showMessage(level: "info" | "warning" | "error", text: string): void {
  const { showInformationMessage, showWarningMessage, showErrorMessage } = vscode.window;
  const show = { info: showInformationMessage, warning: showWarningMessage, error: showErrorMessage }[level];
  void show(withoutLinks(text));
}

export function showFailure(error: unknown): void {
  showMessage("error", `VRAM Lens: ${error instanceof Error ? error.message : String(error)}`);
}

/** A handler reports a failure by throwing it. */
export function registerHandlers(handlers: Record<string, (...args: never[]) => unknown>): vscode.Disposable[] {
  return Object.entries(handlers).map(([command, handler]) =>
    vscode.commands.registerCommand(command, async (...args: never[]) => {
      try {
        await handler(...args);
      } catch (error) {
        showFailure(error);
      }
    }),
  );
}

/** Shows a list until an item is accepted or the list is dismissed, and then disposes of it. */
export function pickFrom<Item extends vscode.QuickPickItem>(picker: vscode.QuickPick<Item>): Promise<Item | undefined> {
  return new Promise<Item | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}

/** Shows progress with a Cancel button. Cancelled work gives undefined, and no error. */
export async function whileCancellable<Result>(
  title: string,
  work: (token: vscode.CancellationToken) => Promise<Result>,
): Promise<Result | undefined> {
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, (_progress, token) =>
    work(token).catch((error: unknown) => {
      if (token.isCancellationRequested) return undefined;
      throw error;
    }),
  );
}
