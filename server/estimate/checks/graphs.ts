// The graphs that a run differentiates, for telling whether an edit has cut history that training needs.
import { tensorsIn } from "../../bindings/bridge";
import type { BackwardGraph } from "../../shared/checks";
import type { Node, Tensor } from "../../tensor";
import type { Inspector } from "../trial";
import { isNative, watchCalls } from "./calls";

export function nodesUnder(roots: readonly Tensor[]): Node[] {
  const nodes = new Set<Node | undefined>(roots.map(({ gradFn }) => gradFn));
  for (const node of nodes) for (const next of node?.next ?? []) nodes.add(next);
  return [...nodes].flatMap((node) => node ?? []);
}

export const inspectGraphs: Inspector<BackwardGraph[]> = () => {
  const graphs = new Map<string, BackwardGraph>();
  watchCalls((call, proceed) => {
    if (isNative(call, "_backward") || isNative(call, "_grad")) {
      const { file, line } = call.place;
      const nodeCount = nodesUnder(tensorsIn(call.args[0])).length;
      graphs.set(`${file} ${line} ${nodeCount}`, { file, line, nodeCount });
    }
    return proceed();
  });
  return () => [...graphs.values()];
};
