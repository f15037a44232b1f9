// The interpreter selected in Microsoft's Python extension, where that is installed.
import type { PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";

/** Its selection can come from the workspace, so it is left alone until that is trusted. */
export function pythonExtension(): vscode.Extension<PythonExtension> | undefined {
  return vscode.workspace.isTrusted ? vscode.extensions.getExtension("ms-python.python") : undefined;
}

export class SelectedPython implements vscode.Disposable {
  private api: PythonExtension | undefined;
  private activation: Promise<void> | undefined;
  private subscription: vscode.Disposable | undefined;

  constructor(private readonly onChange: () => void) {}

  /** Undefined until `activate` has finished. The file may no longer exist. */
  pathFor(file: vscode.Uri | undefined): string | undefined {
    const path = this.api?.environments.getActiveEnvironmentPath(file).path;
    // "python" is its way of saying that nothing has been selected.
    return path === "python" ? undefined : path;
  }

  activate(): Promise<void> {
    const extension = pythonExtension();
    if (!extension) return Promise.resolve();
    // If it fails to start, the other ways to find an interpreter remain.
    return (this.activation ??= this.follow(extension).catch(() => undefined));
  }

  dispose(): void {
    this.subscription?.dispose();
  }

  private async follow(extension: vscode.Extension<PythonExtension>): Promise<void> {
    const api = await extension.activate();
    this.subscription = api.environments.onDidChangeActiveEnvironmentPath(this.onChange);
    this.api = api;
    this.onChange();
  }
}
