// The figures above model classes and training loops.
import type { CodeLens, Command } from "vscode-languageserver";
import { headline } from "../analysis/summary";
import type { Estimate, ModelFact } from "../analysis/types";
import { formatBytes, formatCount } from "../format";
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

/** What the user can do about the estimate. */
function actionsOn(estimate: Estimate, path: string): Command[] {
  const { assumptions, fits, isModelOnly } = estimate;
  const actions = fits === false && !isModelOnly ? [clientCommand("Make it fit", "vramlens.makeItFit", path)] : [];
  const asked = assumptions.findIndex(({ remedy }) => remedy?.kind === "argument");
  const remedy = assumptions[asked]?.remedy;
  if (remedy?.kind === "argument") {
    actions.push(clientCommand(`Set ${remedy.name}…`, "vramlens.settleAssumption", path, asked));
  }
  const shape = assumptions.findIndex(({ remedy }) => remedy?.kind === "comment" && remedy.text.includes("shape="));
  if (isModelOnly && shape >= 0) {
    actions.push(clientCommand("Give the input shape…", "vramlens.settleAssumption", path, shape));
  } else if (assumptions.length > (asked >= 0 ? 1 : 0)) {
    const title = assumptions.length === 1 ? "1 assumption" : `${assumptions.length} assumptions`;
    actions.push(clientCommand(title, "vramlens.showAssumptions", path));
  }
  return actions;
}

export function lensesIn(uri: string, coverage: Coverage): CodeLens[] {
  const { view, snapshot } = coverage;
  const { estimate } = snapshot;
  const figure = (text: string): Command =>
    clientCommand(snapshot.isStale ? `${text} (stale)` : text, "vramlens.showMenu", view.path);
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
