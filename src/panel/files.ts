// The panel's dealings with files: dialogs, and finding a run's source on this machine.
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import * as vscode from "vscode";
import type { Place } from "./messages";

const RECORDINGS = { "Memory recordings": ["jsonl"] };

export function workspaceFolders(): string[] {
  return vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
}

export function inWorkspace(name: string): string {
  return join(workspaceFolders()[0] ?? homedir(), name);
}

export async function chooseRecording(title: string): Promise<string | undefined> {
  const defaultUri = vscode.workspace.workspaceFolders?.[0]?.uri;
  return (await vscode.window.showOpenDialog({ title, filters: RECORDINGS, defaultUri }))?.[0].fsPath;
}

export async function chooseDestination(name: string): Promise<string | undefined> {
  return (await vscode.window.showSaveDialog({ defaultUri: vscode.Uri.file(inWorkspace(name)) }))?.fsPath;
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** A recording from a container or a cluster has that machine's paths, so ever shorter endings of them are tried. */
export function findSource(file: string, folders: string[]): string | undefined {
  const parts = file.split(/[\\/]+/).filter(Boolean);
  // A network path in a stranger's recording must not make this machine connect anywhere.
  const isLocal = (path: string): boolean => !/^[\\/]{2}/.test(path);
  const roots = [...folders.filter(isLocal), ...workspaceFolders()];
  const endings = parts.flatMap((_, skipped) => roots.map((root) => resolve(root, ...parts.slice(skipped))));
  return [...(isAbsolute(file) && isLocal(file) ? [file] : []), ...endings].find(isFile);
}

export async function revealPlace({ file, line }: Place, folders: string[], viewColumn: vscode.ViewColumn) {
  const path = findSource(file, folders);
  if (!path) throw new Error(`${file} is not on this machine.`);
  const uri = vscode.Uri.file(path);
  if (path.endsWith(".ipynb")) return vscode.commands.executeCommand<void>("vscode.open", uri, viewColumn);
  const position = new vscode.Position(Math.max(0, line - 1), 0);
  await vscode.window.showTextDocument(uri, { viewColumn, selection: new vscode.Range(position, position) });
}

/** Notifications turn `[text](command:...)` into a link, and these messages quote paths and a program's output. */
export function showFailure(error: unknown): void {
  void vscode.window.showErrorMessage((error as Error).message.replaceAll("](", "] ("));
}
