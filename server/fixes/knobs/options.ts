// Knobs that are command-line options: their defaults, or the values that the script's arguments give them.
import { argumentOf, calledName, textOf } from "../../flow/tree";
import type { Call } from "../../syntax/ast";
import type { Patch } from "../editing/patch";
import { type Knob, type KnobValue, normalName } from "./knob";
import { placeOf, pythonLiteral, valueOfLiteral } from "./literals";

function valueOfText(text: string): KnobValue {
  if (/^\d+$/.test(text)) return Number(text);
  return /^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : text;
}

/** The value in `args[index]`, after `prefix`. */
function givenKnob(name: string, args: readonly string[], index: number, prefix: string, id: string): Knob {
  const text = args[index].slice(prefix.length);
  return {
    name: normalName(name),
    id,
    description: `${id} in the script's arguments`,
    value: valueOfText(text),
    isGiven: true,
    set(patch, value) {
      const spelled = typeof value === "boolean" && /^[TF]/.test(text) ? (value ? "True" : "False") : String(value);
      patch.args = (patch.args ?? args).with(index, prefix + spelled);
    },
  };
}

/** Where the last use of one of `flags` has its value. argparse also takes a long flag's prefix and `-b16`. */
function findGiven(
  flags: string[],
  args: readonly string[],
  allFlags: Set<string>,
): { index: number; prefix: string } | undefined {
  for (let index = args.length - 1; index >= 0; index--) {
    const [word] = args[index].split("=", 1);
    const isAbbreviation = /^--./.test(word) && !allFlags.has(word) && flags.some((flag) => flag.startsWith(word));
    if (flags.includes(word) || isAbbreviation)
      return word === args[index] ? { index: index + 1, prefix: "" } : { index, prefix: `${word}=` };
    if (/^-\w\d+$/.test(word) && flags.includes(word.slice(0, 2))) return { index, prefix: word.slice(0, 2) };
  }
  return undefined;
}

function flagsOf(call: Call): string[] {
  if (!["add_argument", "option"].includes(calledName(call) ?? "")) return [];
  return call.args.flatMap(({ name, value }) =>
    !name && value.kind === "Str" && value.value.startsWith("-") ? value.value : [],
  );
}

/** Makes a flag that is off unless given on by default, and keeps a way to turn it off. */
function turnOnByDefault(patch: Patch, call: Call, flag: string): void {
  const editor = patch.at(call);
  if (argumentOf(call, "action") && flag.startsWith("--")) {
    editor.setKeyword(call, "action", patch.spell("argparse.BooleanOptionalAction", call));
    patch.notes.add(`${flag} is now on by default; --no-${flag.slice(2)} turns it off.`);
  }
  editor.setKeyword(call, "default", "True");
}

function optionKnob(call: Call, args: readonly string[], allFlags: Set<string>): Knob | undefined {
  const flags = flagsOf(call);
  const flag = flags.find((candidate) => candidate.startsWith("--")) ?? flags[0];
  if (!flag) return undefined;
  const name = normalName(String(valueOfLiteral(argumentOf(call, "dest")) ?? flag));
  const action = argumentOf(call, "action");
  const isFlag = (action && /store_(true|false)|BooleanOptional/.test(textOf(action))) || argumentOf(call, "is_flag");
  const listed = argumentOf(call, "choices");
  const choices = listed && "items" in listed ? listed.items.map((item) => String(valueOfLiteral(item))) : undefined;
  const given = findGiven(flags, args, allFlags);
  if (given)
    return isFlag || given.index >= args.length
      ? undefined
      : { ...givenKnob(name, args, given.index, given.prefix, flag), choices };
  const fallback = argumentOf(call, "default");
  const actionName = valueOfLiteral(action);
  const value = fallback ? valueOfLiteral(fallback) : isFlag ? actionName === "store_false" : null;
  if (value === undefined) return undefined;
  return {
    name,
    id: placeOf(call),
    description: `the default of ${flag} at ${placeOf(call)}`,
    value,
    choices,
    set(patch, next) {
      if (actionName === "store_true" && next === true) turnOnByDefault(patch, call, flag);
      else patch.at(call).setKeyword(call, "default", pythonLiteral(patch, call, next));
    },
  };
}

/** The options that `calls` declare, and values in `args` that no call declares, such as Hydra's `data.batch_size=8`. */
export function optionKnobs(calls: readonly Call[], args: readonly string[]): Knob[] {
  const allFlags = new Set(calls.flatMap(flagsOf));
  const declared = calls.flatMap((call) => optionKnob(call, args, allFlags) ?? []);
  const undeclared = args.flatMap((word, index) => {
    const [key] = word.split("=", 1);
    if (!/^(--|\+{0,2})[A-Za-z][\w.-]*$/.test(key) || [...allFlags].some((flag) => flag.startsWith(key))) return [];
    const name = key.slice(key.lastIndexOf(".") + 1);
    if (key !== word) return givenKnob(name, args, index, `${key}=`, key);
    return /^[^-]/.test(args[index + 1] ?? "") && /^--|\./.test(key) ? givenKnob(name, args, index + 1, "", key) : [];
  });
  return [...declared, ...undeclared];
}
