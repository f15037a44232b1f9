// A shipped model accepts more options than it follows. One that bears on memory must not vanish in silence.
import type { Code } from "./frames";
import type { Kwargs } from "./objects";
import { assume, run } from "./run";

const BEARS_ON_MEMORY =
  /quant(?!ile)|offload|cache_impl|checkpointing|precision|(^|_)(bits|[48]bit|b?fp?16|fp8)($|_)|shard|attn_impl|device_map|compile/;

export function listIgnoredOptions(code: Code, kwargs: Kwargs): void {
  kwargs.forEach((value, name) => {
    const parameter = code.params[code.keywordIndex.get(name) ?? code.keywordRestIndex];
    if (value === null || value === false || !parameter || code.names().has(parameter.name)) return;
    if (!BEARS_ON_MEMORY.test(name) || code.names().has("locals")) return;
    run.doubts.open("both");
    assume(`The option ${name} is not followed, so the figures are those without it.`);
  });
}
