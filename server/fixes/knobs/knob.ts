import type { Patch } from "../editing/patch";

export type KnobValue = string | number | boolean | null;

/** A named value that the script's author left to be changed: an option, a configuration key or a constant. */
export interface Knob {
  /** In lower case, with underscores between words. */
  name: string;
  /** Tells the user where it is: "train.py:12" or "--batch-size". */
  id: string;
  description: string;
  value: KnobValue;
  /** It is in the script's arguments, not in a file. */
  isGiven?: boolean;
  /** The values that it accepts, where they are declared. */
  choices?: string[];
  set(patch: Patch, value: KnobValue): void;
}

export const normalName = (name: string): string =>
  name
    .replace(/^[-+]+/, "")
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replaceAll("-", "_")
    .toLowerCase();
