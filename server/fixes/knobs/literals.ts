// Knobs that are literals in Python code.
import { basename } from "node:path";
import type { FileFlow } from "../../flow/file";
import { calledName, fileOf, lineOf, textOf } from "../../flow/tree";
import type { Expression } from "../../syntax/ast";
import { dottedName, walk } from "../../syntax/walk";
import type { Patch } from "../editing/patch";
import { type Knob, type KnobValue, normalName } from "./knob";

export function valueOfLiteral(node: Expression | undefined): KnobValue | undefined {
  if (node?.kind === "Str" || node?.kind === "Bool") return node.value;
  return node?.kind === "Int" ? Number(node.value) : node?.kind === "None" ? null : undefined;
}

export function pythonLiteral(patch: Patch, place: Expression, value: KnobValue): string {
  if (typeof value === "string") return patch.at(place).quote(value);
  return value === null ? "None" : value === true ? "True" : value === false ? "False" : String(value);
}

export const placeOf = (node: Expression): string => `${basename(fileOf(node).path)}:${lineOf(node)}`;

/** One knob for literals that must change together. */
export function literalKnob(name: string, nodes: readonly Expression[]): Knob {
  return {
    name: normalName(name),
    id: placeOf(nodes[0]),
    description: `${name} = ${textOf(nodes[0])} at ${nodes.map(placeOf).join(", ")}`,
    value: valueOfLiteral(nodes[0]) ?? null,
    set(patch, value) {
      for (const node of nodes) patch.at(node).replace(node, pythonLiteral(patch, node, value));
    },
  };
}

export function literalKnobs(file: FileFlow): Knob[] {
  return namedLiterals(file).map(({ name, node }) => literalKnob(name, [node]));
}

export interface NamedLiteral {
  name: string;
  node: Expression;
}

/** Assigned constants, defaults of parameters and fields, keyword arguments and dictionary entries. */
export function namedLiterals({ source }: FileFlow): NamedLiteral[] {
  const literals: NamedLiteral[] = [];
  const add = (name: string | undefined, node: Expression | undefined): void => {
    if (name && node && valueOfLiteral(node) !== undefined) literals.push({ name, node });
    // A size may depend on the machine, as in `256 if on_gpu else 8`.
    if (node?.kind === "IfExp") for (const arm of [node.body, node.orelse]) if (arm.kind === "Int") add(name, arm);
  };
  const assign = (target: Expression, value: Expression | undefined): void => {
    if (target.kind === "Tuple" && value?.kind === "Tuple")
      target.items.forEach((item, index) => assign(item, value.items[index]));
    else if (target.kind === "Subscript" && target.index.kind === "Str") add(target.index.value, value);
    else add(dottedName(target)?.split(".").at(-1), value);
  };
  walk(source.body, (node) => {
    if (node.kind === "Assign") assign(node.targets[0], node.value);
    else if (node.kind === "AnnAssign") assign(node.target, node.value);
    else if (node.kind === "FunctionDef") for (const parameter of node.params) add(parameter.name, parameter.default);
    else if (node.kind === "Dict")
      for (const { key, value } of node.entries) add(key?.kind === "Str" ? key.value : undefined, value);
    else if (node.kind === "Call" && !["add_argument", "option"].includes(calledName(node) ?? "")) {
      for (const { name, value } of node.args) add(name, value);
      // A default in the style of `config.get("batch_size", 32)` or `DEFINE_integer("batch_size", 32)`.
      const [key, fallback] = node.args.slice(calledName(node) === "getattr" ? 1 : 0);
      if (
        key?.value.kind === "Str" &&
        !fallback?.name &&
        /^(get|getattr|getenv|setdefault|DEFINE_\w+)$/.test(calledName(node) ?? "")
      )
        add(key.value.value, fallback?.value);
    }
  });
  return literals;
}
