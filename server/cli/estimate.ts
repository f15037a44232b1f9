import { estimate } from "../analysis/estimate";
import { InputError } from "../shared/errors";
import { diskFiles } from "../workspace/files";
import { type Command, EXIT, printJson } from "./command";
import { DOWNLOAD_OPTION } from "./download";
import { JSON_OPTION, SCRIPT_OPTIONS } from "./options";
import { adviceFor, EstimateReport } from "./report";
import { LAUNCH_OPTIONS, targetFrom } from "./target";

export const command: Command = {
  usage: "FILE [OPTIONS] [-- SCRIPT ARGS]",
  options: {
    ...SCRIPT_OPTIONS,
    ...LAUNCH_OPTIONS,
    steps: { value: "N", help: "stop after this many optimizer steps" },
    device: { value: "gpu|cpu", help: "cpu estimates the tensors of a run on a machine with no GPU" },
    ...DOWNLOAD_OPTION,
    ...JSON_OPTION,
  },

  async run(invocation) {
    const device = invocation.text("device") ?? "gpu";
    if (device !== "gpu" && device !== "cpu") throw new InputError(`--device must be gpu or cpu, not "${device}"`);
    const target = await targetFrom(invocation, { device, steps: invocation.count("steps"), advises: true });
    const { request, settings } = target;
    const result = target.estimate ?? estimate(request, diskFiles);

    if (invocation.has("json")) printJson(result);
    if (result.status === "none") {
      const advice = result.assumptions.find(({ kind }) => kind === "skipped");
      throw new InputError(`${target.name}: ${result.reason} ${(advice && adviceFor(advice)) ?? ""}`.trim());
    }
    if (!invocation.has("json")) {
      const hasColour = process.stdout.isTTY && process.stdout.hasColors();
      process.stdout.write(new EstimateReport(result, diskFiles, hasColour).toString(request.args));
    }
    // A default GPU or a guessed size is no ground for failing a build.
    const isSureToFail = result.errors.length > 0 || (result.fits === false && !result.isTentative);
    return settings.gpu !== undefined && isSureToFail ? EXIT.problem : EXIT.ok;
  },
};
