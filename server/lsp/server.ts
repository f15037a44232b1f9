// The language server: connects the protocol's messages to the session. Nothing here waits for an analysis to answer
// a lens, a hint or a hover.
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import {
  type CancellationToken,
  createConnection,
  DidChangeConfigurationNotification,
  DidChangeWatchedFilesNotification,
  FileChangeType,
  LSPErrorCodes,
  ResponseError,
  type ServerCapabilities,
  TextDocumentSyncKind,
} from "vscode-languageserver/node";
import { version } from "../../package.json";
import { packagePath } from "../shared/assets";
import { tuneForServer } from "../shared/engine-tuning";
import { ACTION_KINDS, Actions } from "./actions";
import { allocatorCompletionsAt, allocatorHoverAt } from "./allocator-help";
import { Configuration } from "./configuration";
import { DiskEvents } from "./disk-events";
import { OpenFiles } from "./documents";
import { inlayHintsIn, tensorHoverAt } from "./hints";
import { launchLensesIn } from "./launch-lenses";
import { lensesIn } from "./lenses";
import { workspaceEditOf } from "./edits";
import {
  estimateRequest,
  fitRequest,
  type InitializationOptions,
  learnRequest,
  locateRequest,
  SETTINGS_SECTION,
} from "./protocol";
import { serveRecipes } from "./recipe-requests";
import { Reporter } from "./reporter";
import { Coverage } from "./results";
import { Session } from "./session";

const CAPABILITIES: ServerCapabilities = {
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
  notebookDocumentSync: { notebookSelector: [{ notebook: "jupyter-notebook", cells: [{ language: "python" }] }] },
  codeLensProvider: {},
  inlayHintProvider: true,
  hoverProvider: true,
  completionProvider: { triggerCharacters: ["=", ",", ":"] },
  codeActionProvider: { codeActionKinds: ACTION_KINDS },
  workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
};

const WATCHED_FILES = "**/*.{py,sh,json,yaml,yml,toml,ini,cfg}";

/** Runs a request's slow work. A failure becomes the response's message, and an edit or a cancellation drops it. */
async function answer<Result>(token: CancellationToken, work: (signal: AbortSignal) => Promise<Result>) {
  const controller = new AbortController();
  token.onCancellationRequested(() => controller.abort());
  try {
    return await work(controller.signal);
  } catch (error) {
    const { name, message } = error as Error;
    const aborted = controller.signal.aborted ? LSPErrorCodes.RequestCancelled : LSPErrorCodes.ContentModified;
    throw new ResponseError(name === "AbortError" ? aborted : LSPErrorCodes.RequestFailed, message);
  }
}

function pathsOf(items: { uri: string }[]): string[] {
  return items.filter(({ uri }) => uri.startsWith("file:")).map(({ uri }) => join(fileURLToPath(uri), "."));
}

export function serve(): void {
  tuneForServer();
  const connection = createConnection(process.stdin, process.stdout);
  const configuration = new Configuration(connection);
  const reporter = new Reporter(connection, () => session);
  const open = new OpenFiles(
    connection,
    () => configuration.folders[0] ?? homedir(),
    (path, previous) => session.documentChanged(path, previous),
  );
  const session: Session = new Session(packagePath("dist/cli.js"), open, configuration, reporter);
  const client = { hasCommands: false, showsDisabled: false };
  const actions = new Actions(session, client);

  connection.onInitialize(({ capabilities, workspaceFolders, rootUri, initializationOptions }) => {
    configuration.folders = pathsOf(workspaceFolders ?? (rootUri ? [{ uri: rootUri }] : []));
    configuration.canAsk = capabilities.workspace?.configuration ?? false;
    client.hasCommands = (initializationOptions as InitializationOptions | null)?.hasCommands ?? false;
    client.showsDisabled = capabilities.textDocument?.codeAction?.disabledSupport ?? false;
    reporter.capabilities = capabilities;
    reporter.hasStatusBar = client.hasCommands;
    return { capabilities: CAPABILITIES, serverInfo: { name: "vramlens", version } };
  });

  connection.onInitialized(() => {
    const { didChangeWatchedFiles, didChangeConfiguration, workspaceFolders } = reporter.capabilities.workspace ?? {};
    if (didChangeWatchedFiles?.dynamicRegistration) {
      void connection.client.register(DidChangeWatchedFilesNotification.type, {
        watchers: [{ globPattern: WATCHED_FILES }],
      });
    }
    if (didChangeConfiguration?.dynamicRegistration) {
      void connection.client.register(DidChangeConfigurationNotification.type, { section: SETTINGS_SECTION });
    }
    if (!workspaceFolders) return;
    connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
      const kept = configuration.folders.filter((folder) => !pathsOf(removed).includes(folder));
      configuration.folders = [...kept, ...pathsOf(added)];
      session.refreshAll();
    });
  });

  connection.onDidChangeConfiguration(({ settings }) => {
    configuration.reset(settings);
    session.refreshAll();
  });

  const diskEvents = new DiskEvents(session);
  connection.onDidChangeWatchedFiles(({ changes }) => {
    for (const change of changes) {
      for (const path of pathsOf([change])) diskEvents.add(path, change.type !== FileChangeType.Changed);
    }
  });

  // Packages and data lie outside what is watched, so saving is the way to say "look again".
  connection.onDidSaveTextDocument(({ textDocument: { uri } }) => {
    const results = session.showing(uri);
    if (results && results.snapshot?.estimate.status !== "complete") session.refresh(results);
  });

  const coverageOf = (uri: string, option?: "codeLens" | "inlayHints") => {
    const results = session.showing(uri);
    const isOn = results?.view.isPython && (!option || results.configuration?.display[option] !== false);
    return isOn ? session.coverageOf(results) : undefined;
  };

  connection.onCodeLens(({ textDocument: { uri } }) => {
    const shell = session.showing(uri);
    if (shell?.launches) return launchLensesIn(shell.view, shell.launches);
    const coverage = coverageOf(uri, "codeLens");
    if (!coverage) return [];
    // Until the next estimate is in, the verdict is that of an earlier text: a fix may just have changed it.
    const { view, snapshot } = coverage;
    const isOutdated = snapshot.estimate.inputFiles.some((path) => {
      const [then, now] = [snapshot.views.get(path), open.get(path)];
      return then && now && then.text !== now.text;
    });
    return lensesIn(uri, isOutdated ? new Coverage(view, { ...snapshot, isStale: true }) : coverage);
  });

  connection.languages.inlayHint.on(({ textDocument: { uri }, range }) => {
    const coverage = coverageOf(uri, "inlayHints");
    return coverage ? inlayHintsIn(uri, range, coverage) : [];
  });

  connection.onHover(({ textDocument: { uri }, position }) => {
    const [view, coverage] = [open.showing(uri), coverageOf(uri)];
    return (view && allocatorHoverAt(view, uri, position)) ?? (coverage && tensorHoverAt(uri, position, coverage));
  });

  connection.onCompletion(({ textDocument: { uri }, position }) => {
    const view = open.showing(uri);
    return view ? allocatorCompletionsAt(view, uri, position) : [];
  });

  connection.onCodeAction((params, token) =>
    answer(token, (signal) =>
      // The light bulb asks at every move of the cursor, so a failure is logged instead of shown.
      actions.at(params, signal).catch((error: Error) => {
        if (error.name !== "AbortError") reporter.onFailure(error);
        return [];
      }),
    ),
  );

  connection.onRequest(fitRequest, ({ path, ...wanted }, token) =>
    answer(token, (signal) => actions.fit(path, wanted, signal)),
  );

  connection.onRequest(estimateRequest, ({ path, args }, token) =>
    answer(token, async (signal) => {
      const { request } = await configuration.of(open.files(), path);
      return session.estimator.run("estimate", { ...request, args: args ?? request.args }, signal, true);
    }),
  );

  connection.onRequest(learnRequest, ({ path, args, sightings }, token) =>
    answer(token, async (signal) => {
      const { request } = await configuration.of(open.files(), path);
      const job = { request: { ...request, args: args ?? request.args }, sightings };
      const lesson = await session.estimator.run("learn", job, signal, true);
      return { ...lesson, edit: workspaceEditOf(open, lesson.files) };
    }),
  );

  connection.onRequest(locateRequest, ({ path, place }) => session.locate(path, place));

  serveRecipes(connection, session, answer);

  connection.listen();
}
