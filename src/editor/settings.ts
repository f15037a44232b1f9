// What the editor contributes to the settings: the user's own, and what it detects or remembers.
import * as vscode from "vscode";
import { type EditorOptions, SETTINGS_SECTION } from "../../server/lsp/protocol";
import { findExecutable, WORKSPACE_ENVIRONMENTS } from "../../server/workspace/environment";
import { diskFiles } from "../../server/workspace/files";
import { loadSettings, readLayer } from "../../server/workspace/settings";
import { detectLocalGpu } from "./local-gpu";
import { SelectedPython } from "./python-extension";

const KEYS = "gpu gpus python args env profiles rules minFindingSize exclude codeLens inlayHints".split(" ");
/** Where an environment keeps its interpreter: on POSIX, in a Windows venv, and in a Windows conda one. */
const INTERPRETERS = ["bin/python", "Scripts/python", "python"];
const LAST_GPU = "lastGpu";
const profileKey = (script: string): string => `profile:${script}`;

export class EditorSettings implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  /** Something other than a `vramlens.*` setting has changed; the language client reports those itself. */
  readonly onDidChange = this.changed.event;
  private readonly selectedPython = new SelectedPython(() => this.changed.fire());
  private readonly trustListener = vscode.workspace.onDidGrantWorkspaceTrust(() => this.changed.fire());
  private detection: Promise<string | undefined> | undefined;

  constructor(private readonly context: vscode.ExtensionContext) {}

  localGpu(): Promise<string | undefined> {
    return (this.detection ??= detectLocalGpu());
  }

  async forServer(file: vscode.Uri): Promise<EditorOptions & Record<string, unknown>> {
    // The first figures do not wait for the Python extension, which can take seconds to start.
    void this.selectedPython.activate();
    return {
      ...Object.fromEntries(KEYS.map((key) => [key, this.chosenValue(key, file)])),
      profile: this.context.workspaceState.get(profileKey(file.fsPath)),
      detected: {
        gpu: (await this.localGpu()) ?? this.context.globalState.get(LAST_GPU),
        python: this.selectedPython.pathFor(file),
      },
      isRestricted: !vscode.workspace.isTrusted,
    };
  }

  /** The interpreter to run a script with, in a trusted workspace. The server reads packages in the same order. */
  async interpreter(resource = vscode.workspace.workspaceFolders?.[0]?.uri): Promise<string> {
    const path = resource?.fsPath ?? process.cwd();
    const folder = (resource && vscode.workspace.getWorkspaceFolder(resource)?.uri.fsPath) ?? path;
    const find = (command: string | undefined) => command && findExecutable(diskFiles, command, folder);
    await this.selectedPython.activate();
    const selected = find(this.selectedPython.pathFor(resource));
    if (selected) return selected;
    const layer = readLayer({ python: this.chosenValue("python", resource) ?? null }, SETTINGS_SECTION, folder);
    const local = WORKSPACE_ENVIRONMENTS.flatMap((name) => INTERPRETERS.map((each) => `${name}/${each}`));
    return loadSettings(diskFiles, path, layer).python ?? [...local, "python3"].map(find).find(Boolean) ?? "python";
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
    for (const part of [this.changed, this.selectedPython, this.trustListener]) part.dispose();
  }

  /** A setting's default must not hide what pyproject.toml says, so only what the user set counts. */
  private chosenValue(key: string, file: vscode.Uri | undefined): unknown {
    const configuration = vscode.workspace.getConfiguration(SETTINGS_SECTION, file);
    const values = configuration.inspect(key);
    const isSet = (values?.workspaceFolderValue ?? values?.workspaceValue ?? values?.globalValue) !== undefined;
    const value = isSet ? configuration.get(key) : undefined;
    return value === "" ? undefined : value;
  }
}
