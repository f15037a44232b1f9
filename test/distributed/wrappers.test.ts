import { describe, expect, test } from "vitest";
import { estimateText, shapeOf } from "../support/estimate";
import { estimateCase } from "./cases";

const LAYER = 4096 * 4096 * 4;
const MODEL = 8 * LAYER;

const script = (wrap, { build = "model = Net()", rows = 4, after = "" } = {}) => `
import functools, os, torch, torch.distributed as dist
from torch import nn
from torch.distributed.fsdp import FullyShardedDataParallel as FSDP, fully_shard, FSDPModule
from torch.distributed.fsdp.wrap import ModuleWrapPolicy
class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4096, 4096, bias=False)
    def forward(self, x):
        inner = self.linear(x).relu().sin().cos()
        return inner
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList(Block() for _ in range(8))
    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return {"out": x}
dist.init_process_group("nccl")
${build}
${wrap}
optimizer = torch.optim.AdamW(model.parameters())
for step in range(1000):
    result = model(torch.randn(${rows}, 4096, device="cuda"))["out"]
    result.sum().backward()
    optimizer.step()
    optimizer.zero_grad()
${after}
`;

function run(text, gpuCount = 4) {
  const result = estimateText(text, {}, { gpuCount });
  expect(result.assumptions).toEqual([]);
  expect(result.growthBytesPerStep).toBe(0);
  return result;
}

const SHARDERS = {
  "FSDP 1": "model = FSDP(model, auto_wrap_policy=ModuleWrapPolicy({Block}), device_id=0, use_orig_params=True)",
  "FSDP 2": "for block in model.blocks: fully_shard(block)\nfully_shard(model)\nassert isinstance(model, FSDPModule)",
};

describe("torchrun's variables", () => {
  const size = (expression, gpuCount, env = {}) => {
    const text = `import os, torch\n${expression}\nx = torch.empty(n, device="cuda")`;
    const result = estimateText(text, {}, { gpuCount, env });
    expect(result.status).toBe("complete");
    return shapeOf("x", text, result)[0];
  };

  test("are set for several GPUs, unless the user gives them", () => {
    const read = `n = int(os.getenv("WORLD_SIZE", 77))`;
    expect([size(read, 1), size(read, 4), size(read, 4, { WORLD_SIZE: "16" })]).toEqual([77, 4, 16]);
  });

  test("exist for one GPU only if the script cannot do without them", () => {
    expect(size(`n = 5 + int(os.environ["LOCAL_RANK"])`, 1)).toBe(5);
    expect(size(`try:\n    n = int(os.environ["WORLD_SIZE"])\nexcept KeyError:\n    n = 9`, 1)).toBe(9);
  });
});

test("DDP's buckets are a second copy of the gradients, unless the gradients view them", () => {
  const wrap = (options) => script(`model = nn.parallel.DistributedDataParallel(model.cuda(), [0]${options})`);
  const plain = run(script("model.cuda()")).peakAllocatedBytes;
  expect(run(wrap("")).peakAllocatedBytes).toBe(plain + MODEL);
  expect(run(wrap(", gradient_as_bucket_view=True")).peakAllocatedBytes).toBe(plain);
});

test("DataParallel runs one share of the batch, and gathers the whole output", () => {
  const text = script("model = nn.DataParallel(model).cuda()", { rows: 10 });
  const result = run(text);
  expect(shapeOf("inner", text, result)).toEqual([3, 4096]);
  expect(shapeOf("result", text, result)).toEqual([10, 4096]);
  expect([result.parameterBytes, result.gradientBytes]).toEqual([MODEL, MODEL]);
});

describe.each(Object.entries(SHARDERS))("%s", (_name, wrap) => {
  test("keeps a rank's share of the weights, gradients and state, and reports the whole model's size", () => {
    const result = run(script(wrap));
    expect([result.parameterBytes, result.gradientBytes, result.optimizerBytes]).toEqual([
      MODEL / 4,
      MODEL / 4,
      MODEL / 2,
    ]);
    expect(result.models.find(({ className }) => className === "Net").parameterBytes).toBe(MODEL);
  });

  test("shards nothing on one GPU", () => {
    expect(run(script(wrap), 1).optimizerBytes).toBe(2 * MODEL);
  });

  test("materialises a model built on the meta device", () => {
    const build = `with torch.device("meta"):\n    model = Net()`;
    const materialise = wrap.includes("fully_shard") ? `\nmodel.to_empty(device="cuda")` : "";
    expect(run(script(wrap + materialise, { build })).peakAllocatedBytes).toBe(run(script(wrap)).peakAllocatedBytes);
  });

  test("lets go of frozen layers in backward", () => {
    const build = "model = Net()\nfor block in model.blocks[1:]: block.requires_grad_(False)";
    const result = run(script(wrap, { build }));
    expect(result.gradientBytes).toBe(LAYER / 4);
    expect(result.peakAllocatedBytes).toBeLessThan(MODEL);
  });

  test.each(["REENTRANT", "NO_REENTRANT"])("saves activations with %s checkpoints", (kind) => {
    const checkpoint = `
from torch.distributed.algorithms._checkpoint import checkpoint_wrapper as cw
wrapper = functools.partial(cw.checkpoint_wrapper, checkpoint_impl=cw.CheckpointImpl.${kind})
cw.apply_activation_checkpointing(model, wrapper, lambda layer: isinstance(layer, Block))`;
    const text = (extra) =>
      script(wrap + extra, { rows: 16384 }).replace(`device="cuda"))`, `device="cuda", requires_grad=True))`);
    const checkpointed = run(text(checkpoint));
    expect(checkpointed.gradientBytes).toBe(MODEL / 4);
    expect(checkpointed.peakAllocatedBytes).toBeLessThan(0.7 * run(text("")).peakAllocatedBytes);
  });

  test("evaluates without gathering the whole model", () => {
    const after = `with torch.no_grad():\n    for _ in range(50): model(torch.randn(4, 4096))`;
    expect(run(script(wrap, { after })).peakAllocatedBytes).toBe(run(script(wrap)).peakAllocatedBytes);
  });
});

test.each(["fsdp1", "fsdp2"])("%s with CPU offload keeps no optimizer state on the GPU", (kind) => {
  const [offloaded, resident] = [[kind, "--offload"], [kind]].map((args) => estimateCase({ gpus: 4, args }));
  expect([offloaded.status, offloaded.optimizerBytes]).toEqual(["complete", 0]);
  expect(offloaded.peakAllocatedBytes).toBeLessThan(resident.peakAllocatedBytes - resident.optimizerBytes);
});

test("FSDP 2's parameters and gradient norm can be gathered", () => {
  const after = `whole = next(model.parameters()).full_tensor()
norm = nn.utils.clip_grad_norm_(model.parameters(), 1.0).full_tensor()`;
  const text = script(SHARDERS["FSDP 2"], { after });
  const result = run(text);
  expect([shapeOf("whole", text, result), shapeOf("norm", text, result)]).toEqual([[4096, 4096], []]);
});

test("a gather that gradients flow through gives a new tensor for each rank", () => {
  const text = `import torch, torch.distributed.nn
torch.distributed.init_process_group("nccl")
features = torch.randn(8, 512, device="cuda", requires_grad=True)
gathered = torch.cat(torch.distributed.nn.all_gather(features))
torch.distributed.nn.all_reduce(gathered.sum()).backward()
gradient = features.grad * 1`;
  const result = run(text);
  expect([shapeOf("gathered", text, result), shapeOf("gradient", text, result)]).toEqual([
    [32, 512],
    [8, 512],
  ]);
});
