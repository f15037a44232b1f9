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
      const run = analysis.statusOf(script.fsPath)?.run;
      if (!run) return {};
      // What the run inherits anyway is left out, since `env` would override the workspace's .env file.
      const added = Object.entries(run.env).filter(([name, value]) => process.env[name] !== value);
      return { args: run.args, env: Object.fromEntries(added), cwd: run.cwd };
    },
  };
  activateLive(context, host);
  // The extension-host tests see the extension through this.
  return host;
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
