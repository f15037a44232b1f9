// Whose rules a running operator is held to. Frameworks, NumPy and the backward formulas all share the primitives, so
// a failed check is the script's error only while a framework's binding vouches for it. Otherwise it is a gap of ours.
import type { Node } from "./autograd/node";
import type { Tensor } from "./tensor";

export type ErrorKind = "runtime" | "index" | "value" | "type";

export interface Rulebook {
  /** The primitives' own checks and wording are this framework's. */
  ownsPrimitives: boolean;
  /** Whether the real program makes this very call, and not only a simplified model of a library. */
  isRealCall(): boolean;
  /** Reports an error past which the work can still be sized. */
  complain(kind: ErrorKind, message: string): void;
  /** The backward pass has reached a node that an earlier one emptied. */
  secondBackward(node: Node): never;
  /** The backward pass needs a tensor that has been written to since it was saved. */
  overwritten(tensor: Tensor, version: number, expected: number, saver: Node): void;
}

export let rulebook: Rulebook | undefined;

/** Returns the rulebook that held until now, which the caller must restore. */
export function follow(rules: Rulebook | undefined): Rulebook | undefined {
  const outer = rulebook;
  rulebook = rules;
  return outer;
}

export function under<Result>(rules: Rulebook | undefined, operator: () => Result): Result {
  const outer = follow(rules);
  try {
    return operator();
  } finally {
    follow(outer);
  }
}

export function isVouchedFor(): boolean {
  return rulebook !== undefined && rulebook.ownsPrimitives && rulebook.isRealCall();
}

/** For a check that failed in a primitive which can go on all the same. */
export function complain(message: string, kind: ErrorKind = "runtime"): void {
  if (isVouchedFor()) rulebook?.complain(kind, message);
}
