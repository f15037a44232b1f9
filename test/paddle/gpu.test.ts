// What only a GPU shows. The expected sizes follow from Paddle's rules, and have not been measured. Nothing is installed.
import { describe, expect, test } from "vitest";
import { estimateText, MIB } from "./harness";

const HEAD = "import paddle\nfrom paddle import nn\nimport paddle.nn.functional as F\n";
const estimate = (text, options = {}) => estimateText(HEAD + text, options);

/** Four layers of 16 MiB each, on a batch of 8 MiB. */
const training = ({ setup = "", context = "paddle.amp.auto_cast(False)", optimizer = "Adam(" } = {}) => `
model = nn.Sequential(*[nn.Linear(2048, 2048, bias_attr=False) for _ in range(4)])
optimizer = paddle.optimizer.${optimizer}parameters=model.parameters())
scaler = paddle.amp.GradScaler()
${setup}
for step in range(100):
    with ${context}:
        loss = model(paddle.randn([1024, 2048])).mean()
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
    optimizer.clear_grad()
`;
const state = ({ parameterBytes, gradientBytes, optimizerBytes }) =>
  [parameterBytes, gradientBytes, optimizerBytes].map((bytes) => bytes / MIB);

test("tensors go to the GPU unless the script chooses the CPU", () => {
  const onGpu = estimate(training());
  expect(onGpu).toMatchObject({ framework: "paddle", status: "complete", fits: true });
  expect(state(onGpu)).toEqual([64, 64, 128]);
  expect(estimate(`paddle.set_device("cpu")${training()}`).status).toBe("none");
});

test("clear_grad keeps the gradients, unless it is told not to zero them", () => {
  const [kept, dropped] = ["", "False"].map((flag) =>
    estimate(training().replace("clear_grad()", `clear_grad(${flag})`)),
  );
  expect((kept.beforeBackwardBytes - dropped.beforeBackwardBytes) / MIB).toBe(64);
});

describe("mixed precision", () => {
  test("O1 casts listed operators down or up, and promotes the others", () => {
    const { output } = estimate(`
x, image = paddle.randn([4, 8]), paddle.randn([1, 4, 8, 8])
with paddle.amp.auto_cast():
    low = nn.Linear(8, 8)(x)
    maps = nn.Conv2D(4, 4, 1, bias_attr=False)(image)
    print(*[y.dtype for y in (low, F.relu(low), low + x, F.softmax(low), nn.LayerNorm(8)(low), nn.BatchNorm2D(4)(maps))])
with paddle.amp.auto_cast(custom_white_list={"elementwise_add"}, custom_black_list={"matmul"}, dtype="bfloat16"):
    print((x + x).dtype, (x @ x.T).dtype)
with paddle.amp.auto_cast(level="O2"):
    print(F.softmax(low).dtype, (low + x).dtype)
with paddle.amp.auto_cast(level="O2", use_promote=False):
    print((low + x).dtype)`);
    expect(output.replaceAll("paddle.", "").trim().split("\n")).toEqual([
      "float16 float16 float32 float32 float32 float16",
      "bfloat16 float32",
      "float16 float32",
      "float16",
    ]);
  });

  test("O1 saves 16-bit activations, and a 16-bit copy of each weight", () => {
    const result = estimate(training({ context: "paddle.amp.auto_cast()" }));
    expect(state(result)).toEqual([64, 64, 128]);
    expect(result.activationBytes / MIB).toBe(4 * 4 + 4 * 8);
  });

  test.each([
    ["", [32, 32, 192]],
    [", master_weight=False", [32, 32, 128]],
    [", master_grad=True", [32, 64, 192]],
  ])("O2%s", (options, sizes) => {
    const setup = `model, optimizer = paddle.amp.decorate(model, optimizer, level="O2"${options})`;
    expect(state(estimate(training({ setup, context: 'paddle.amp.auto_cast(level="O2")' })))).toEqual(sizes);
  });

  test("decorate leaves normalisation in float32", () => {
    const { output } = estimate(`
for dtype in ("float16", "bfloat16"):
    layers = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1D(4), nn.LayerNorm(4))
    print(*[layer.weight.dtype for layer in paddle.amp.decorate(layers, level="O2", dtype=dtype)])`);
    expect(output.replaceAll("paddle.", "")).toBe("float16 float32 float32\nbfloat16 float32 bfloat16\n");
  });

  test("is inert on the CPU", () => {
    const [plain, mixed] = ["False", ""].map((flag) =>
      estimate(training({ context: `paddle.amp.auto_cast(${flag})` }), { device: "cpu" }),
    );
    expect(mixed.peakAllocatedBytes).toBe(plain.peakAllocatedBytes);
  });
});

describe("several GPUs", () => {
  test("DataParallel adds a bucket during backward", () => {
    const setup = "model = paddle.DataParallel(model)";
    const [alone, among] = [1, 4].map((gpuCount) => estimate(training({ setup }), { gpuCount }));
    expect(alone.peakAllocatedBytes).toBe(estimate(training()).peakAllocatedBytes);
    expect(among.peakAllocatedBytes).toBeGreaterThan(alone.peakAllocatedBytes);
    expect(among.peakAllocatedBytes).toBeLessThanOrEqual(alone.peakAllocatedBytes + 32 * MIB);
  });

  test.each([
    ["os", [64, 64, 32]],
    ["os_g", [64, 16, 32]],
    ["p_g_os", [16, 16, 32]],
  ])("sharding at level %s", (level, sizes) => {
    const setup = `model, optimizer, scaler = paddle.distributed.sharding.group_sharded_parallel(model, optimizer, "${level}", scaler)`;
    expect(state(estimate(training({ setup }), { gpuCount: 4 }))).toEqual(sizes);
  });
});

describe("allocator flags", () => {
  const text = "x = paddle.ones([1024])";

  test("are read from the environment when Paddle is imported", () => {
    const flag = 'os.environ["FLAGS_auto_growth_chunk_size_in_mb"] = "64"\n';
    expect(estimateText(`import os\n${flag}${HEAD}${text}`).peakReservedBytes).toBe(64 * MIB);
    expect(estimate(`import os\n${flag}${text}`).peakReservedBytes).toBe(4096);
  });

  test("choose the strategy", () => {
    const env = { FLAGS_allocator_strategy: "naive_best_fit", FLAGS_initial_gpu_memory_in_mb: "500" };
    expect(estimate(text, { env }).peakReservedBytes).toBe(500 * MIB);
    expect(estimate(`paddle.set_flags(${JSON.stringify(env)})\n${text}`).peakReservedBytes).toBe(4096);
  });

  test("cap the memory", () => {
    expect(estimate(training(), { env: { FLAGS_gpu_memory_limit_mb: "200" } })).toMatchObject({
      fits: false,
      budgetBytes: 200 * MIB,
    });
  });

  test("are listed when they are invalid or not modelled", () => {
    const env = { FLAGS_gpu_memory_limit_mb: "lots", FLAGS_use_cuda_managed_memory: "true" };
    expect(estimate(text, { env }).assumptions[0].message.match(/FLAGS_\w+/g)).toEqual(Object.keys(env));
  });
});

test("a loader's batches wait in pinned memory, and are copied for each operator", () => {
  const { peakAllocatedBytes, batch, output } = estimate(`
data = paddle.vision.datasets.Cifar10(mode="train", transform=paddle.vision.transforms.Compose([paddle.vision.transforms.Resize(64), paddle.vision.transforms.Transpose()]))
images, labels = next(iter(paddle.io.DataLoader(data, batch_size=128)))
print(images.shape, images.place, labels.shape)
doubled = images * 2`);
  expect(output).toBe("[128, 3, 64, 64] Place(gpu_pinned) [128]\n");
  expect([peakAllocatedBytes, batch.size]).toEqual([2 * 128 * 3 * 64 * 64, 128]);
});

test.each(["float32", "float16"])("fused attention saves no scores in %s", (dtype) => {
  const { status, peakAllocatedBytes } = estimate(`
q = paddle.randn([1, 4096, 8, 64], "${dtype}")
q.stop_gradient = False
F.scaled_dot_product_attention(q, q, q, is_causal=True).sum().backward()`);
  expect(status).toBe("complete");
  expect(peakAllocatedBytes).toBeLessThan((8 * 4096 * 4096 * 2) / 2);
});

test("a recurrent layer trains through cuDNN, with a gradient for each weight", () => {
  const { assumptions, parameterBytes, gradientBytes } = estimate(`
lstm = nn.LSTM(256, 512, 2, direction="bidirect")
with paddle.amp.auto_cast():
    lstm(paddle.randn([8, 50, 256]))[0].sum().backward()`);
  const weights = 2 * 4 * 512 * (256 + 512 + 2 + 1024 + 512 + 2) * 4;
  expect([parameterBytes, gradientBytes]).toEqual([weights, weights]);
  expect(assumptions.map(({ message }) => message)).toEqual([]);
});

test.each([
  ["paddle.enable_static()", "static-graph mode is not supported"],
  ['paddle.static.data("x", [8, 8])', "static-graph mode is not supported"],
  ['from paddle.inference import Config\nConfig("model.json")', "Paddle Inference is not supported"],
  ["paddle.vision.models.resnet50()", "read from the installed Paddle"],
])("says why it cannot follow %s", (text, reason) => {
  expect(estimate(text)).toMatchObject({ status: "none", reason: expect.stringContaining(reason) });
});

test("a sample that is retried without end is unknown, and training goes on", () => {
  const { status, gradientBytes } = estimate(`
class Retrying(paddle.io.Dataset):
    def __len__(self):
        return 64
    def __getitem__(self, index):
        return self[index + 1]
layer = nn.Linear(256, 4, bias_attr=False)
for x, y in paddle.io.DataLoader(Retrying(), batch_size=8):
    F.cross_entropy(layer(x), y).backward()`);
  expect([status, gradientBytes]).toEqual(["assumed", 4096]);
});

test("a collate function that cannot be followed is taken to stack the samples", () => {
  const { output } = estimate(`
import numpy, random
samples = [(numpy.zeros([3, 8], "float32"), 1)] * 16
loader = paddle.io.DataLoader(samples, batch_size=4, collate_fn=lambda batch: random.random())
print(next(iter(loader))[0].shape)`);
  expect(output).toBe("[4, 3, 8]\n");
});

test("checks on missing data do not hide a dataset", () => {
  const { output } = estimate(`
def build():
    raise ValueError("no such folder")
    return "built"
try:
    print(build())
except Exception:
    raise RuntimeError("could not build")
with open("missing.jpg", "rb") as file:
    contents = file.read()
import six
print(type(contents) is bytes, isinstance(contents, dict), six.PY2)`);
  expect(output).toBe("built\nTrue False False\n");
});
