// Compiles a recording. The result names tensors by their slots, so it serves every recording of the same form and sizes.
import type { Tensor } from "../tensor";
import { planBuffers, type Step } from "./buffers";
import { ancestry, type Op } from "./graph";
import { type JointGraph, jointGraphOf } from "./joint";
import { chooseSaved } from "./partition";
import type { Recording } from "./recording";
import type { Survivors } from "./survivors";

export interface Program {
  ops: readonly Op[];
  survivors: Survivors;
  /** The slot of a tensor on each input's memory. */
  inputs: Map<Op, number>;
  /** The buffer for each of `survivors.storages`. */
  outputs: Op[];
  forward: Step[];
  saved: Op[];
  /** Saved, and never read, so nothing frees them before the backward pass ends. */
  unread: Op[];
  tangents: Op[];
  backward: Step[];
  /** The buffer for each edge that leaves the region. */
  gradients: (Op | undefined)[];
}

/** What is computed again comes just before its first use. */
function backwardOrder({ backwardStart }: JointGraph, needed: readonly Op[], saved: readonly Op[]): Op[] {
  const done = new Set(saved);
  const order: Op[] = [];
  for (const wanted of [...needed.filter((op) => op.id >= backwardStart), ...needed]) {
    for (const op of ancestry([wanted], done)) {
      done.add(op);
      order.push(op);
    }
  }
  return order;
}

export function compile(recording: Recording, survivors: Survivors, memoryBudget: number): Program {
  const tensorAt = (slot: number): Tensor => recording.tensors[slot];
  const joint = jointGraphOf(recording, survivors.storages.map(tensorAt), survivors.differentiable.map(tensorAt));
  const gradients = joint.gradients.filter((op) => op !== undefined);
  const chosen = gradients.length > 0 ? chooseSaved(joint, memoryBudget) : [];
  const needed = ancestry(gradients, new Set(chosen));
  const read = new Set([...gradients, ...needed.flatMap((op) => op.inputs)]);
  const saved = chosen.filter((op) => read.has(op));
  const outputs = joint.outputs.map((op) => op.root);
  const results = [...outputs, ...saved, ...joint.effects];
  const backward = planBuffers(backwardOrder(joint, needed, saved), gradients, new Set(outputs));
  const freed = new Set(backward.flatMap(({ replaces, frees }) => [...replaces, ...frees]));
  const forward = planBuffers(ancestry(results), results, new Set());
  return {
    ops: joint.ops,
    survivors,
    inputs: new Map(Array.from(joint.inputs, ([op, tensor]) => [op, recording.slots.get(tensor) ?? -1])),
    outputs,
    forward,
    saved,
    tangents: joint.tangents,
    unread: saved.filter((op) => !freed.has(op)),
    backward,
    gradients: joint.gradients.map((op) => op?.root),
  };
}
