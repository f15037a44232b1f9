// In-place writes, remembered so that the backward pass can tell that a tensor has changed since it was saved.
import { rulebook, type Rulebook } from "../rulebook";
import { session } from "../session";
import { alias, Tensor } from "../tensor";
import { type Node, NONE } from "./node";

const uncounted = new WeakSet<Tensor>();

/** An alias through which, and through whose views, writes go unnoticed. */
export function uncountedAlias(x: Tensor): Tensor {
  const out = alias(x);
  uncounted.add(out);
  return out;
}

/** `at` is the serial of the latest node that the write spoils. */
export function countWrite(x: Tensor, at = session.serial): void {
  const { storage } = x;
  if (storage.writes) storage.writes.push(at);
  else storage.writes = [at];
}

/** A tensor that takes over another's memory does not take over its count. */
export function forgetWrites(x: Tensor): void {
  x.storage.writes = undefined;
}

/** Every primitive that works in place calls this before it records its node. */
export function noteWrite(x: Tensor): Tensor {
  x.storage.version++;
  if (!uncounted.has(x.base ?? x) && rulebook?.ownsPrimitives && rulebook.isRealCall()) countWrite(x);
  return x;
}

/** What saved-tensor hooks have packed is not checked, in the real frameworks either. */
export function checkSaved(node: Node, rules: Rulebook): void {
  if (node.released) rules.secondBackward(node);
  for (const held of node.saved ?? NONE) {
    const times = held instanceof Tensor ? held.storage.writes : undefined;
    if (!(held instanceof Tensor) || !times || times[times.length - 1] < node.sequence) continue;
    rules.overwritten(held, times.length, times.filter((time) => time < node.sequence).length, node);
  }
}
