// What the VS Code extension and the language server say to each other beyond standard LSP. Both import it.
import { type Location, NotificationType, RequestType, type WorkspaceEdit } from "vscode-languageserver-protocol";
import type { Estimate } from "../shared/estimate";
import type { ModelTable } from "../shared/model-table";
import type { Place } from "../shared/place";
import type { Fit, FitOptions, Plan } from "../shared/plan";
import type { Lesson, Sightings } from "../shared/sightings";
import type { WhatIf, WhatIfChoice, WhatIfPoint } from "../shared/what-if";

export { type EditorOptions, SETTINGS_SECTION } from "../workspace/editor-settings";

export interface InitializationOptions {
  /** The client implements `ClientCommands`. */
  hasCommands?: boolean;
}

/** How a script is taken to be run. */
export interface Launch {
  script: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
  /** Where the arguments come from, in words; null for the plain settings. */
  origin: string | null;
  profile: string | null;
  /** What a new profile must keep of the launch.json entry that it replaces. */
  launch: { env?: Record<string, string>; cwd?: string };
  /** The profiles that could apply to it. */
  profiles: { name: string; args: string[] }[];
}

export interface FileStatus {
  path: string;
  /** The documents that show it: its own, or a notebook's cells. */
  uris: string[];
  /** Without `tensors`. Null until there is one, and for a file that uses neither framework. */
  estimate: Estimate | null;
  run: Launch | null;
  /** The estimate is of an earlier text, since the present one has a syntax error. */
  isStale: boolean;
  isBusy: boolean;
  /** While it is busy: the peak of the new estimate's first step, once that is known. */
  firstStepBytes?: number;
  error: string | null;
}

export const statusNotification = new NotificationType<FileStatus>("vramlens/status");

export const estimateRequest = new RequestType<{ path: string; args?: string[] }, Estimate, void>("vramlens/estimate");

/** Where a line of the estimate that covers `path` is now. For a notebook, that is in one of its cells. */
export const locateRequest = new RequestType<{ path: string; place: Place }, Location, void>("vramlens/locate");

export interface PreparedPlan extends Plan {
  /** Set for a recipe. */
  changesTraining?: boolean;
  edit: WorkspaceEdit;
  /** Each changed document's whole text after the edit. */
  previews: { uri: string; text: string }[];
}

export interface PreparedFit extends Omit<Fit, "plans"> {
  plans: PreparedPlan[];
  run: Launch;
}

export const fitRequest = new RequestType<{ path: string } & FitOptions, PreparedFit, void>("vramlens/fit");

export interface PreparedLesson extends Lesson {
  edit: WorkspaceEdit;
}

export const learnRequest = new RequestType<
  { path: string; args?: string[]; sightings: Sightings },
  PreparedLesson,
  void
>("vramlens/learn");

export const whatIfRequest = new RequestType<{ path: string } & WhatIfChoice, WhatIf, void>("vramlens/whatIf");

/** The edit that leads to one cell of the what-if chart. */
export const whatIfEditRequest = new RequestType<
  { path: string } & WhatIfChoice & WhatIfPoint,
  { plan: PreparedPlan; run: Launch },
  void
>("vramlens/whatIfEdit");

/** `path` is a file whose settings apply. */
export const modelRequest = new RequestType<{ path: string; name: string }, ModelTable, void>("vramlens/model");

/** The commands of the lenses above a shell script's launch lines. */
export interface LaunchCommands {
  /** `launch` is the script's path, "#" and the launch line's number. Requests take that as their `path`. */
  "vramlens.fitLaunch": [launch: string];
  "vramlens.openLaunch": [script: string, profile: string, line: number];
}

/** The commands that lenses and code actions ask the client to run, with their arguments. */
export interface ClientCommands {
  "vramlens.showMenu": [path: string];
  "vramlens.makeItFit": [path: string];
  "vramlens.showAssumptions": [path: string];
  "vramlens.settleAssumption": [path: string, index: number];
  "vramlens.afterFix": [run: Launch, newArgs: string[] | null, notes: string[], shown?: Location | null];
  "vramlens.learnShapes": [path: string];
  "vramlens.openRuleDocs": [rule: string];
}
