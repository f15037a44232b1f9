import { expect, test } from "vitest";
import { estimateText } from "../support/estimate";

const COUNT = 32 * 8192 * 8192;
const SCRIPT = `
import argparse, torch, deepspeed
from torch import nn
args = deepspeed.add_config_arguments(argparse.ArgumentParser()).parse_args()
with deepspeed.zero.Init():
    model = nn.Sequential(*[nn.Linear(8192, 8192, bias=False) for _ in range(32)])
engine, _, _, _ = deepspeed.initialize(args=args, model=model, model_parameters=model.parameters())
for step in range(1000):
    x = torch.randn(engine.train_micro_batch_size_per_gpu(), 8192, device=engine.device, dtype=torch.bfloat16)
    engine.backward(engine(x).sum())
    engine.step()
`;

function run(zero, script = SCRIPT) {
  const config = {
    train_batch_size: 32,
    gradient_accumulation_steps: 2,
    bf16: { enabled: true },
    optimizer: { type: "AdamW" },
  };
  const files = { "zero.json": JSON.stringify({ ...config, zero_optimization: zero }) };
  const result = estimateText(script, files, { gpuCount: 8, args: ["--deepspeed_config", "zero.json"] });
  expect(result.status).toBe("complete");
  return result;
}

// Bytes for each parameter, as in the ZeRO paper (Rajbhandari et al., 2020).
test.each([
  [0, 2, 2, 12],
  [1, 2, 2, 12 / 8],
  [2, 2, 2 / 8, 12 / 8],
  [3, 2 / 8, 2 / 8, 12 / 8],
])("stage %i keeps %f, %f and %f bytes of weights, gradients and state", (stage, weights, gradients, state) => {
  const result = run({ stage, reduce_bucket_size: 1000 });
  expect(result.parameterBytes / COUNT).toBeCloseTo(weights, 3);
  expect(result.gradientBytes / COUNT).toBeCloseTo(gradients, 3);
  expect(result.optimizerBytes / COUNT).toBeCloseTo(state, 3);
});

test("offloading takes the state, and then the weights, off the GPU", () => {
  const offload = { device: "cpu" };
  const state = run({ stage: 3, offload_optimizer: offload });
  const both = run({ stage: 3, offload_optimizer: offload, offload_param: offload });
  expect(state.optimizerBytes).toBe(0);
  expect(state.peakAllocatedBytes - both.peakAllocatedBytes).toBe((2 * COUNT) / 8);
});

test("overlap_comm doubles stage 2's bucket", () => {
  const peak = (overlap_comm) => run({ stage: 2, overlap_comm, reduce_bucket_size: 2 ** 30 }).peakAllocatedBytes;
  expect(peak(true) - peak(false)).toBe(2 * 2 ** 30);
});

test("stage 3 gathers ahead up to max_live_parameters", () => {
  const zero = { stage: 3, offload_optimizer: { device: "cpu" }, stage3_max_reuse_distance: 0 };
  const peak = (limit) => run({ ...zero, stage3_max_live_parameters: limit }).peakAllocatedBytes;
  expect(peak(COUNT / 2) - peak(COUNT / 4)).toBe((2 * COUNT) / 4);
});

test("without zero.Init, stage 3 has the whole model on the GPU once", () => {
  const zero = { stage: 3, offload_optimizer: { device: "cpu" }, stage3_max_live_parameters: 1e8 };
  expect(run(zero).peakAllocatedBytes).toBeLessThan(2 * COUNT);
  expect(run(zero, SCRIPT.replace("Init()", "Init(enabled=False)")).peakAllocatedBytes).toBeGreaterThan(2 * COUNT);
});

test("a missing configuration is named, and makes the estimate partial", () => {
  const result = estimateText(SCRIPT, {}, { args: ["--deepspeed_config", "absent.json"] });
  expect(result.status).toBe("partial");
  expect(result.assumptions.map(({ message }) => message).join()).toContain("absent.json");
});
