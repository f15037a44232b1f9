// The figures above the launch lines of a shell script.
import { isDeepStrictEqual } from "node:util";
import type { CodeLens, Command } from "vscode-languageserver";
import type { Estimate } from "../shared/estimate";
import type { Place } from "../shared/place";
import { headline } from "../shared/summary";
import type { FileView } from "./documents";
import type { LaunchCommands } from "./protocol";
import type { LaunchPlan } from "./run-plan";

export interface EstimatedLaunch {
  plan: LaunchPlan;
  /** Its place among the script's launch lines. */
  index: number;
  estimate: Estimate;
}

/** The launch lines of one text of a shell script. */
export interface Launches {
  view: FileView;
  estimated: EstimatedLaunch[];
}

/** Requests take this in place of a file's path. */
export const launchPath = (path: string, index: number): string => `${path}#${index + 1}`;

export function parseLaunchPath(text: string): { path: string; index: number } | undefined {
  const [, path, number] = /^(.+)#(\d+)$/.exec(text) ?? [];
  return path ? { path, index: Number(number) - 1 } : undefined;
}

/** An edit elsewhere in the shell script leaves a line's estimate as it is. */
export function earlierEstimate(launches: Launches | undefined, { request }: LaunchPlan): Estimate | undefined {
  return launches?.estimated.find(({ plan }) => isDeepStrictEqual(plan.request, request))?.estimate;
}

function command<Name extends keyof LaunchCommands>(title: string, name: Name, ...args: LaunchCommands[Name]): Command {
  return { title, command: name, arguments: args };
}

export function launchLensesIn(view: FileView, { view: earlier, estimated }: Launches): CodeLens[] {
  return estimated.flatMap(({ plan, index, estimate }) => {
    const line = view.lineMapFrom(earlier).forward(plan.line);
    const isOfNoInterest =
      estimate.status === "none" && estimate.framework === null && estimate.assumptions.length === 0;
    if (line === undefined || isOfNoInterest) return [];
    const { file } = plan.request;
    const open = (title: string, at?: Place | null): Command =>
      command(title, "vramlens.openLaunch", file, plan.profile, at?.file === file ? at.line : 1);
    const assumed = estimate.assumptions.find((each) => each.file === file);
    const { length } = estimate.assumptions;
    const commands = [
      open(estimate.status === "none" ? "No estimate of GPU memory" : headline(estimate), estimate.peak),
      ...(estimate.fits === false ? [command("Make it fit", "vramlens.fitLaunch", launchPath(view.path, index))] : []),
      ...(length > 0 ? [open(length === 1 ? "1 assumption" : `${length} assumptions`, assumed)] : []),
    ];
    return commands.map((each) => ({ range: view.rangeOfLine(line).range, command: each }));
  });
}
