// The extension's entry point. Activation is cheap: the server starts only once a file uses a framework.
import * as vscode from "vscode";
import { AnalysisClient } from "./editor/client";
import { registerCommands } from "./editor/commands";
import { EditorSettings } from "./editor/settings";
import { StatusBar } from "./editor/status-bar";
import { activateLive } from "./panel/activate";

let client: AnalysisClient | undefined;

export function activate(context: vscode.ExtensionContext) {
  const settings = new EditorSettings(context);
  const analysis = (client = new AnalysisClient(context, settings));
  context.subscriptions.push(settings, new StatusBar(analysis));
  registerCommands(context, analysis, settings);

  const host = {
    currentEstimate: () => analysis.currentStatus()?.estimate ?? undefined,
    onDidChangeEstimate: analysis.onDidChange,
    estimateFor: (file: string, args?: string[]) => analysis.estimate(file, args).catch(() => undefined),
    interpreter: (resource?: vscode.Uri) => settings.interpreter(resource),
    launchSettings(script: vscode.Uri) {
      const run = analysis.currentStatus()?.run;
      return run?.script === script.fsPath ? { args: run.args, ...run.launch } : {};
    },
  };
  activateLive(context, host);
  // The extension-host tests see the extension through this.
  return host;
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
