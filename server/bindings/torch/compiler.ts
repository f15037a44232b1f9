// Compiled regions, for the model of torch.compile to call. Described in torch/_regions.pyi.
import { asNumber, call, isTruthy, type Native, natives, run } from "../../python";
import { interpreterRoots } from "../../python/interpreter";
import { assume } from "../../python/runtime/run";
import { session } from "../../tensor";
import { flexAttention } from "../../tensor/compiled/flex-attention";
import { isCompiling, runRecomputed, runUncompiled } from "../../tensor/compiled/region";
import { asTensor, asTensors, operators } from "../bridge";
import { context } from "../framework";
import { compilerCache } from "./caches";
import { runTraced, skipCaller } from "./graph-breaks";

function leaveEager(): void {
  run.doubts.open("both");
  assume("Part of this compiled code is estimated as eager code; compiled code often needs less.");
}

export function regionNatives(): Record<string, Native> {
  return {
    ...natives({
      "run_compiled(body, memory_budget, uses_cuda_graphs, is_whole?)": (
        body,
        memoryBudget,
        usesCudaGraphs,
        isWhole,
      ) => {
        const options = {
          memoryBudget: asNumber(memoryBudget),
          graphCache: isTruthy(usesCudaGraphs) ? compilerCache() : undefined,
          isWhole: isWhole === true,
          roots: () => [...interpreterRoots(), session, ...context.roots],
          onFailure: leaveEager,
        };
        return runTraced(options, () => call(body, []));
      },
      "run_uncompiled(body)": (body) => runUncompiled(() => call(body, [])),
      "run_recomputed(body)": (body) => runRecomputed(() => call(body, [])),
      "is_compiling()": isCompiling,
      "skip_caller()": skipCaller,
      "graph_break()": () => session.log.settle(),
    }),
    ...operators({
      "flex_attention(query, key, value, tables)": (query, key, value, tables) =>
        flexAttention(asTensor(query), asTensor(key), asTensor(value), asTensors(tables)),
    }),
  };
}
