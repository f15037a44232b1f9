// Turns settings into the request to estimate one script.
import { type EstimateRequest, InputError } from "../analysis/types";
import { DEFAULT_GPU } from "../memory/gpus";
import type { Settings } from "./settings";

/** The profile asked for, else the first one written for `file`. */
export function profileNameFor({ profiles }: Settings, file: string, asked?: string): string | undefined {
  const names = Object.keys(profiles);
  if (asked === undefined) return names.find((name) => profiles[name].script === file);
  if (names.includes(asked)) return asked;
  throw new InputError(
    `unknown profile "${asked}"; ${names.length > 0 ? `try ${names.join(", ")}` : "none is defined"}`,
  );
}

export function requestFor(settings: Settings, file: string, run: { cwd: string; profile?: string }): EstimateRequest {
  const name = profileNameFor(settings, file, run.profile);
  const profile = name === undefined ? {} : settings.profiles[name];
  return {
    file,
    cwd: profile.cwd ?? run.cwd,
    args: profile.args ?? settings.args,
    env: { ...settings.env, ...profile.env },
    gpu: settings.gpu ?? DEFAULT_GPU.id,
    gpuCount: settings.gpus,
    device: "gpu",
    python: settings.python,
  };
}
