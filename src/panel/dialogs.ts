// Asks which recording to open, and where to save.
import { homedir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";

export function inWorkspace(name: string): string {
  return join(vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir(), name);
}

export async function chooseRecording(title: string): Promise<string | undefined> {
  const defaultUri = vscode.workspace.workspaceFolders?.[0]?.uri;
  const filters = { "Memory recordings": ["jsonl"] };
  return (await vscode.window.showOpenDialog({ title, filters, defaultUri }))?.[0].fsPath;
}

/** A URI, since in a remote window the dialog also offers the local machine's files. */
export async function chooseDestination(name: string): Promise<vscode.Uri | undefined> {
  return vscode.window.showSaveDialog({ defaultUri: vscode.Uri.file(inWorkspace(name)) });
}
