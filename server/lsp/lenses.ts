// The figures above model classes and training loops.
import { basename } from "node:path";
import type { CodeLens, Command } from "vscode-languageserver";
import type { Estimate, ModelFact, Remedy } from "../shared/estimate";
import { formatBytes, formatCount } from "../shared/format";
import { rootCauses } from "../shared/root-causes";
import { headline } from "../shared/summary";
import type { ClientCommands } from "./protocol";
import type { Coverage } from "./results";

export function clientCommand<Name extends keyof ClientCommands>(
  title: string,
  command: Name,
  ...args: ClientCommands[Name]
): Command {
  return { title, command, arguments: args };
}

function modelText(model: ModelFact, estimate: Estimate): string {
  const parts = [`${formatCount(model.parameterCount)} parameters`, `${formatBytes(model.parameterBytes)} weights`];
  if (estimate.isModelOnly && model.parameterBytes === estimate.parameterBytes) {
    parts.push(
      `${formatBytes(estimate.gradientBytes)} gradients`,
      `${formatBytes(estimate.optimizerBytes)} optimizer state`,
    );
  }
  if (model.savedBytes > 0) parts.push(`${formatBytes(model.savedBytes)} activations`);
  return parts.join(" · ");
}

/** The lens for a remedy that the figure hinges on. Others are only listed. */
function promptFor(remedy: Remedy | undefined, { isModelOnly }: Estimate): string | undefined {
  if (remedy?.kind === "argument") return `Set ${remedy.name}…`;
  if (remedy?.kind === "downloadConfig") return `Download the configuration of ${remedy.model}`;
  if (remedy?.kind === "install") return `Choose a Python with ${remedy.module}…`;
  return isModelOnly && remedy?.text.includes("shape=") ? "Give the input shape…" : undefined;
}

/** What the user can do about the estimate. */
function actionsOn(estimate: Estimate, path: string): Command[] {
  const { assumptions, fits, isModelOnly } = estimate;
  const actions = fits === false && !isModelOnly ? [clientCommand("Make it fit", "vramlens.makeItFit", path)] : [];
  const prompts = assumptions.map(({ remedy }) => promptFor(remedy, estimate));
  const prompt = prompts.find((each) => each !== undefined);
  if (prompt) actions.push(clientCommand(prompt, "vramlens.settleAssumption", path, prompts.indexOf(prompt)));
  const count = rootCauses(assumptions).length;
  if (count > 0 && !(prompt && (isModelOnly || assumptions.length === 1))) {
    const title = count === 1 ? "1 assumption" : `${count} assumptions`;
    actions.push(clientCommand(title, "vramlens.showAssumptions", path));
  }
  return actions;
}

export function lensesIn(uri: string, coverage: Coverage): CodeLens[] {
  const { view, snapshot } = coverage;
  const { estimate } = snapshot;
  const script = estimate.file === view.path ? "" : ` · in ${basename(estimate.file)}`;
  const figure = (text: string): Command =>
    clientCommand(text + script + (snapshot.isStale ? " (stale)" : ""), "vramlens.showMenu", view.path);
  const rows = coverage
    .locate(estimate.models)
    .map((model) => ({ line: model.line, commands: [figure(modelText(model, estimate))] }));

  const actions = actionsOn(estimate, view.path);
  if (estimate.isModelOnly) rows.at(-1)?.commands.push(...actions);
  else {
    const loops = coverage.locate(estimate.trainingLoops).map(({ line }) => line);
    // A script whose loop is in another file, or that has none, still shows its figure.
    const peaks = coverage.locate(estimate.peak ? [estimate.peak] : []).map(({ line }) => line);
    const lines = loops.length > 0 || estimate.file !== view.path ? loops : [peaks[0] ?? 1];
    const commands = estimate.status === "none" ? actions : [figure(headline(estimate)), ...actions];
    rows.push(...[...new Set(lines)].map((line) => ({ line, commands })));
  }

  return rows.flatMap(({ line, commands }) => {
    const place = view.rangeOfLine(line);
    return place.uri === uri ? commands.map((command) => ({ range: place.range, command })) : [];
  });
}
