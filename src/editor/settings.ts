// What the editor contributes to the settings: the user's own, and what it detects or remembers.
import type { PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";
import { type EditorOptions, SETTINGS_SECTION } from "../../server/lsp/protocol";
import { findExecutable } from "../../server/workspace/environment";
import { diskFiles } from "../../server/workspace/files";
import { loadSettings, readLayer } from "../../server/workspace/settings";
import { detectLocalGpu } from "./local-gpu";

const KEYS = "gpu gpus python args env profiles rules minFindingSize exclude codeLens inlayHints".split(" ");
const LAST_GPU = "lastGpu";
const profileKey = (script: string): string => `profile:${script}`;

export class EditorSettings implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  /** Something other than a `vramlens.*` setting has changed; the language client reports those itself. */
  readonly onDidChange = this.changed.event;
  private readonly subscriptions = [this.changed, vscode.workspace.onDidGrantWorkspaceTrust(() => this.changed.fire())];
  private detection: Promise<string | undefined> | undefined;
  private pythonExtension: PythonExtension | undefined;
  private pythonActivation: Promise<void> | undefined;

  constructor(private readonly context: vscode.ExtensionContext) {}

  localGpu(): Promise<string | undefined> {
    return (this.detection ??= detectLocalGpu());
  }

  async forServer(file: vscode.Uri): Promise<EditorOptions & Record<string, unknown>> {
    // The first figures do not wait for the Python extension, which can take seconds to start.
    void this.activatePythonExtension();
    return {
      ...Object.fromEntries(KEYS.map((key) => [key, this.chosenValue(key, file)])),
      profile: this.context.workspaceState.get(profileKey(file.fsPath)),
      detected: {
        gpu: (await this.localGpu()) ?? this.context.globalState.get(LAST_GPU),
        python: this.activePython(file),
      },
      isRestricted: !vscode.workspace.isTrusted,
    };
  }

  /** The interpreter to run a script with. */
  async interpreter(resource = vscode.workspace.workspaceFolders?.[0]?.uri): Promise<string> {
    const path = resource?.fsPath ?? process.cwd();
    const folder = (resource && vscode.workspace.getWorkspaceFolder(resource)?.uri.fsPath) ?? path;
    const layer = readLayer({ python: this.chosenValue("python", resource) ?? null }, SETTINGS_SECTION, folder);
    const named = vscode.workspace.isTrusted ? loadSettings(diskFiles, path, layer).python : layer.python;
    if (named) return named;
    await this.activatePythonExtension();
    const local = vscode.workspace.isTrusted
      ? [".venv", "venv"].flatMap((name) => [`${name}/bin/python`, `${name}/Scripts/python`])
      : [];
    const found = [...local, "python3"].map((command) => findExecutable(diskFiles, command, folder));
    return this.activePython(resource) ?? found.find((each) => each !== undefined) ?? "python";
  }

  async setGpu(gpu: string | undefined, file: vscode.Uri | undefined): Promise<void> {
    await this.context.globalState.update(LAST_GPU, gpu);
    await this.save("gpu", () => gpu, file);
    this.changed.fire();
  }

  async chooseProfile(script: string, name: string): Promise<void> {
    await this.context.workspaceState.update(profileKey(script), name);
    this.changed.fire();
  }

  /** Changes a setting of the file's workspace folder, or of the user when the file is in none. */
  async save<Value>(
    key: string,
    change: (old: Value | undefined) => Value,
    file: vscode.Uri | undefined,
  ): Promise<void> {
    const configuration = vscode.workspace.getConfiguration(SETTINGS_SECTION, file);
    const values = configuration.inspect<Value>(key);
    if (file && vscode.workspace.getWorkspaceFolder(file)) {
      await configuration.update(key, change(values?.workspaceFolderValue), vscode.ConfigurationTarget.WorkspaceFolder);
    } else {
      await configuration.update(key, change(values?.globalValue), vscode.ConfigurationTarget.Global);
    }
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  /** A setting's default must not hide what pyproject.toml says, so only what the user set counts. */
  private chosenValue(key: string, file: vscode.Uri | undefined): unknown {
    const configuration = vscode.workspace.getConfiguration(SETTINGS_SECTION, file);
    const values = configuration.inspect(key);
    const isSet = (values?.workspaceFolderValue ?? values?.workspaceValue ?? values?.globalValue) !== undefined;
    const value = isSet ? configuration.get(key) : undefined;
    return value === "" ? undefined : value;
  }

  private activePython(file: vscode.Uri | undefined): string | undefined {
    const path = this.pythonExtension?.environments.getActiveEnvironmentPath(file).path;
    // "python" is its way of saying that nothing has been selected.
    return path === "python" ? undefined : path;
  }

  private activatePythonExtension(): Promise<void> {
    const extension = vscode.workspace.isTrusted && vscode.extensions.getExtension<PythonExtension>("ms-python.python");
    if (!extension) return Promise.resolve();
    const activate = async (): Promise<void> => {
      const api = await extension.activate();
      this.subscriptions.push(api.environments.onDidChangeActiveEnvironmentPath(() => this.changed.fire()));
      this.pythonExtension = api;
      this.changed.fire();
    };
    // Without it, the environment is found as on the command line.
    return (this.pythonActivation ??= activate().catch(() => undefined));
  }
}
