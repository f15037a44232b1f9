// The run that a shell script or a command starts.
import { resolve } from "node:path";
import { estimate } from "../analysis/estimate";
import { InputError } from "../shared/errors";
import { formatBytes } from "../shared/format";
import { diskFiles } from "../workspace/files";
import { isFound, type LaunchLine, launchesIn } from "../workspace/launchers";
import { launchSourceFor, onGpus, requestForLaunch } from "../workspace/launchers/requests";
import type { Invocation } from "./command";
import { settingsFrom } from "./options";
import type { Extra, Target } from "./target";
import { shortPath, tell } from "./terminal";

function chooseLines(launches: LaunchLine[], name: string, line: number | undefined): LaunchLine[] {
  if (launches.length === 0)
    throw new InputError(
      `${name} starts no Python script with python, torchrun, accelerate launch, deepspeed or a console program of the Python environment`,
    );
  const reached = launches.some(({ isReached }) => isReached)
    ? launches.filter(({ isReached }) => isReached)
    : launches;
  const wanted = line === undefined ? reached : launches.filter((launch) => launch.line === line);
  const lines = [...new Set(launches.map((launch) => launch.line))].join(", ");
  if (wanted.length === 0) throw new InputError(`no command starts on line ${line} of ${name}; try --line ${lines}`);
  if (!wanted.some(isFound)) throw new InputError(`${name} starts ${wanted[0].target}, which was not found`);
  return wanted;
}

/** Of several runs, the one that needs most memory decides whether the job fits. */
function largestOf(targets: (Target & { line: number })[]): Target {
  const sized = targets.map((target) => ({ ...target, estimate: estimate(target.request, diskFiles) }));
  const largest = sized.reduce((best, each) =>
    each.estimate.peakAllocatedBytes > best.estimate.peakAllocatedBytes ? each : best,
  );
  for (const { line, estimate: each } of sized) {
    const figure = each.status === "none" ? "nothing sized" : formatBytes(each.peakAllocatedBytes);
    tell(`Line ${line}, ${shortPath(each.file)}: ${figure}`);
  }
  tell(`Line ${largest.line} needs the most. --line chooses another.`);
  return largest;
}

export function launchedTarget(invocation: Invocation, path: string | undefined, text: string, extra: Extra): Target {
  if (invocation.has("profile"))
    throw new InputError("--profile is for a Python script; a command has its own arguments");
  const settings = settingsFrom(invocation, path ?? ".");
  const source = launchSourceFor(settings, path && resolve(path), process.cwd(), invocation.rest);
  const launches = launchesIn(diskFiles, text, source);
  const name = path ?? "the command";
  const chosen = chooseLines(launches, name, invocation.count("line"));
  for (const { line, target } of chosen.filter((launch) => !isFound(launch)))
    tell(`Line ${line} starts ${target}, which was not found.`);
  const targets = chosen.filter(isFound).map((launch) => {
    const request = requestForLaunch(settings, launch, source, launches.indexOf(launch));
    const gpuCount = invocation.count("gpus") ?? request.gpuCount;
    return { name, line: launch.line, settings, request: { ...onGpus(request, gpuCount), ...extra } };
  });
  return targets.length === 1 ? targets[0] : largestOf(targets);
}
