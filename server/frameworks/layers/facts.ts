// The sizes of the user's model classes.
import type { Place } from "../../memory/log";
import type { ModuleMemory } from "../../memory/report";
import type { PyClass } from "../../python";
import { parametersOf, userLayers } from "./tree";

/** A model class of the user's that the run built. Sizes are those of its largest instance. */
export interface ModelFact extends Place {
  className: string;
  parameterCount: number;
  parameterBytes: number;
  savedBytes: number;
}

/** Call it after the run, with the report's modules. */
export function modelFacts(modules: ModuleMemory[]): ModelFact[] {
  const savedByClass = new Map<string, number>();
  for (const { className, savedBytes } of modules) {
    savedByClass.set(className, Math.max(savedBytes, savedByClass.get(className) ?? 0));
  }
  const facts = new Map<PyClass, ModelFact>();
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
      savedBytes: savedByClass.get(className) ?? 0,
    });
  }
  return [...facts.values()];
}
