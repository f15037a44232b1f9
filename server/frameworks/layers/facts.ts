// The sizes of the user's model classes.
import type { PyClass } from "../../python";
import type { ModelFact } from "../framework";
import { parametersOf, userLayers } from "./tree";

type ModelSize = Omit<ModelFact, "savedBytes">;

/** Each class has the sizes of its largest instance. */
export function describeModels(): ModelSize[] {
  const facts = new Map<PyClass, ModelSize>();
  for (const [layer, children] of userLayers()) {
    const { name: className, definition } = layer.cls;
    const parameters = parametersOf(layer, children);
    const parameterBytes = parameters.reduce((sum, parameter) => sum + parameter.bytes, 0);
    if (!definition || parameterBytes <= (facts.get(layer.cls)?.parameterBytes ?? -1)) continue;
    facts.set(layer.cls, {
      file: definition.file,
      line: definition.line,
      className,
      parameterCount: parameters.reduce((sum, parameter) => sum + parameter.numel, 0),
      parameterBytes,
    });
  }
  return [...facts.values()];
}
