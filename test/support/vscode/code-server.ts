// A real VS Code with the packaged extension installed, shown in Chromium.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { chromium } from "playwright-core";
import { ensureChromium, ensureCodeServer } from "../../../scripts/tools.mjs";
import { packagedExtension } from "./vsix";
import { Workbench } from "./workbench";

const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

const QUIET_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.tips.enabled": false,
  "workbench.reduceMotion": "on",
  "chat.disableAIFeatures": true,
  "remote.autoForwardPorts": false,
  "extensions.ignoreRecommendations": true,
  "editor.minimap.enabled": false,
  "editor.cursorBlinking": "solid",
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
};

interface VsCodeOptions {
  settings?: Record<string, unknown>;
  /** Opens folders in Restricted Mode. */
  isRestricted?: boolean;
  env?: Record<string, string>;
  /** The folders of other extensions to install. */
  extensions?: string[];
  viewport?: { width: number; height: number };
}

async function pack(cwd: string, packagePath: string): Promise<string> {
  await createVSIX({ cwd, packagePath, dependencies: false, allowMissingRepository: true, skipLicense: true });
  return packagePath;
}

export async function startVsCode({
  settings,
  isRestricted,
  env: extraEnv,
  extensions = [],
  viewport,
}: VsCodeOptions = {}) {
  const home = mkdtempSync(join(tmpdir(), "vramlens-vscode-"));
  mkdirSync(join(home, "user/User"), { recursive: true });
  writeFileSync(join(home, "user/User/settings.json"), JSON.stringify({ ...QUIET_SETTINGS, ...settings }));

  // The launcher runs the first `node` on PATH, and the extension host needs code-server's own.
  const bin = join(ensureCodeServer(), "bin");
  const env = { ...process.env, EXTENSIONS_GALLERY: "{}", XDG_DATA_HOME: join(home, "xdg"), ...extraEnv };
  env.PATH = bin + delimiter + env.PATH;
  const common = ["--config", join(home, "config.yaml"), "--disable-telemetry", "--disable-update-check"];
  common.push("--user-data-dir", join(home, "user"), "--extensions-dir", join(home, "extensions"));
  const others = await Promise.all(extensions.map((folder, index) => pack(folder, join(home, `${index}.vsix`))));
  const installing = [packagedExtension(), ...others].flatMap((vsix) => ["--install-extension", vsix]);
  execFileSync(join(bin, "code-server"), [...common, ...installing], { env });

  const serving = ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-proxy"];
  if (!isRestricted) serving.push("--disable-workspace-trust");
  // The browser goes first: if it fails, no detached server is left behind.
  const browser = await chromium.launch({ executablePath: ensureChromium(), args: CHROMIUM_FLAGS });
  const server = spawn(join(bin, "code-server"), [...common, ...serving], { env, detached: true });
  const exited = once(server, "exit");
  const listening = new Promise<string>((resolve, reject) => {
    let output = "";
    const read = (chunk) => {
      const match = /listening on http:\/\/([\d.:]+)/.exec((output += chunk));
      if (match) resolve(match[1]);
    };
    server.stdout.on("data", read);
    server.stderr.on("data", read);
    void exited.then(() => reject(new Error(`code-server stopped:\n${output}`)));
  });
  const host = await listening;
  const context = await browser.newContext({ viewport: viewport ?? { width: 1280, height: 800 } });
  context.setDefaultTimeout(90_000);

  const remote = (path: string) => `vscode-remote://${host}${path}`;
  const urlOf = (folder: string, payload: string[][]) =>
    `http://${host}/?${new URLSearchParams({ folder, payload: JSON.stringify([...payload, ["skipWelcome", "true"]]) })}`;

  return {
    /** Opens a window on `folder`, showing `file` (relative to it). */
    async open(folder: string, file?: string): Promise<Workbench> {
      const page = await context.newPage();
      await page.goto(urlOf(folder, file ? [["openFile", remote(join(folder, file))]] : []));
      await page
        .locator(file ? ".view-line" : ".monaco-workbench .statusbar")
        .first()
        .waitFor();
      return new Workbench(page);
    },

    /** Runs a CommonJS module that exports `run()` in the extension host, as @vscode/test-electron does. */
    async runSuite(folder: string, extension: string, suite: string): Promise<{ exitCode: number; log: string }> {
      const page = await context.newPage();
      const log: string[] = [];
      let finish;
      const finished = new Promise<number>((resolve) => (finish = resolve));
      await page.exposeFunction("codeAutomationExit", finish);
      await page.exposeFunction("codeAutomationLog", (_type, args) => log.push(args.join(" ")));
      const payload = [
        ["extensionDevelopmentPath", remote(extension)],
        ["extensionTestsPath", remote(suite)],
      ];
      await page.goto(urlOf(folder, payload));
      // An extension host that fails to start never reports.
      const timer = setTimeout(() => finish(-1), 240_000);
      const exitCode = await finished;
      clearTimeout(timer);
      await page.close();
      return { exitCode, log: log.join("\n") };
    },

    async close(): Promise<void> {
      await browser.close();
      process.kill(-Number(server.pid), "SIGTERM");
      await exited;
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

export type VsCode = Awaited<ReturnType<typeof startVsCode>>;
