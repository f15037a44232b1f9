// Loops are jumped over, yet everything that could set the peak must be visited.
import { expect, test } from "vitest";
import { context } from "../../server/bindings/framework";
import { run } from "../../server/python";
import { estimateText, shapeOf } from "../support/estimate";

const MIB = 2 ** 20;
const HEAD = `import torch
model = torch.nn.Linear(64, 64).cuda()
optimizer = torch.optim.Adam(model.parameters())
def train_step():
    model(torch.randn(8, 64, device="cuda")).sum().backward()
def spike():
    torch.empty(500 * 2**20, dtype=torch.uint8, device="cuda")
`;
const STEP = "train_step(); optimizer.step()";
const spikes = (body, overrides = {}) => estimateText(HEAD + body, {}, overrides).peakAllocatedBytes > 500 * MIB;

test.each([
  ["every 500 steps", `for i in range(10**6):\n    ${STEP}\n    if (i + 1) % 500 == 0: spike()`],
  ["at a remainder", `for i in range(10**6):\n    ${STEP}\n    if i % 2000 == 1999: spike()`],
  ["after a warm-up", `for i in range(10**6):\n    ${STEP}\n    if 7000 <= i and i < 7001: spike()`],
  ["after the loop", `n = 0\nwhile True:\n    ${STEP}\n    n += 1\n    if n >= 10**6: break\nspike()`],
  [
    "by a counter across epochs",
    `n = 0\nfor epoch in range(1000):\n    for i in range(300):\n        ${STEP}\n        n += 1\n        if n % 10000 == 0: spike()`,
  ],
  [
    "by a counter under accumulation",
    `n = 0\nfor i in range(10**6):\n    train_step()\n    if (i + 1) % 8 == 0:\n        optimizer.step()\n        n += 1\n        if n % 1000 == 0: spike()`,
  ],
])("work done %s counts", (_, body) => {
  expect(spikes(body)).toBe(true);
});

test.each([
  [
    "a comprehension's variable is also a function's",
    "f = lambda t: t\n",
    "kept = [t.cuda() for t in [torch.ones(2)]]",
  ],
  ["a position wraps round a list", "words = list(range(31033))\n", "word = words[n * 32 % len(words)]"],
])("an endless loop is jumped over exactly when %s", (_, setup, line) => {
  const periodic = "if n % 500 == 0: train_step()\n    if n % 200 == 199: spike()";
  const { status, peakAllocatedBytes } = estimateText(
    `${HEAD}${setup}n = 0\nwhile True:\n    ${line}\n    ${STEP}\n    ${periodic}\n    n += 1`,
  );
  expect(status).toBe("complete");
  expect(peakAllocatedBytes).toBeGreaterThan(500 * MIB);
});

test("a progress bar that is drawn a character at a time does not tell passes apart", () => {
  const bar = 'for _ in range(int(65 * i / 391)):\n            sys.stdout.write("=")';
  const text = `${HEAD}import sys\nfor epoch in range(200):\n    for i in range(391):\n        ${STEP}\n        ${bar}`;
  expect(estimateText(text).status).toBe("complete");
});

test("decoding in each validation is followed to its end once, and sets the peak", () => {
  const { peakAllocatedBytes, assumptions } = estimateText(`${HEAD}for epoch in range(20):
    ${STEP}
    tokens = torch.zeros(1, 64, device="cuda")
    with torch.no_grad():
        while len(tokens) < 400:
            out = tokens
            for _ in range(6):
                out = model(model(model(model(model(model(out).relu()).relu()).relu()).relu()).relu()) + 1 + 1 + 1 + 1
            scores = torch.empty(len(tokens), 2**20, dtype=torch.uint8, device="cuda")
            tokens = torch.cat([tokens, out[-1:]])`);
  expect(peakAllocatedBytes).toBeGreaterThan(2 * 398 * MIB);
  expect(assumptions.map(({ message }) => message)).toEqual([expect.stringMatching(/followed to its end once/)]);
});

test("a branch that the run never reaches does not count", () => {
  const body = (count) => `for i in range(${count}):\n    ${STEP}\n    if (i + 1) % 500 == 0: spike()`;
  expect(spikes(body(400))).toBe(false);
  expect(spikes(body(10_000), { steps: 100 })).toBe(false);
  expect(spikes(body(10_000), { steps: 600 })).toBe(true);
});

test("growth is reported per step, and extrapolated only when the length is known", () => {
  const body = `    ${STEP}\n    kept.append(torch.empty(2**20, dtype=torch.uint8, device="cuda"))`;
  const known = estimateText(`${HEAD}kept = []\nfor i in range(100_000):\n${body}`);
  expect(known).toMatchObject({ growthBytesPerStep: MIB, fits: false });
  expect(known.peakAllocatedBytes / MIB).toBeCloseTo(100_000, -3);
  const endless = estimateText(`${HEAD}kept = []\nwhile True:\n${body}`);
  expect(endless.growthBytesPerStep).toBe(MIB);
  expect(endless.peakAllocatedBytes).toBeLessThan(100 * MIB);
});

test("gradient accumulation is not growth", () => {
  const body =
    "for i in range(1000):\n    train_step()\n    if i % 4 == 3:\n        optimizer.step(); optimizer.zero_grad()";
  expect(estimateText(HEAD + body)).toMatchObject({
    status: "complete",
    growthBytesPerStep: 0,
    trainingLoops: [{ line: 8 }],
  });
});

const SPLIT = `first, second = [], []
for i, item in enumerate(ITEMS):
    if i < 200_000: first.append(item)
    else: second.append(item)
`;

test("a long loop that splits data in two gives each part its size", () => {
  const sizes = "torch.empty(len(first), 2, device='cuda'), torch.empty(len(second), device='cuda')";
  const text = `import torch\n${SPLIT.replace("ITEMS", "range(2_000_000)")}a, b = ${sizes}\n`;
  const result = estimateText(text);
  expect([shapeOf("a", text, result), shapeOf("b", text, result)]).toEqual([[200_000, 2], [1_800_000]]);
});

test("the later part of data of unknown length fills whole batches", () => {
  const text = `import torch\n${SPLIT.replace("ITEMS", "open('absent.txt')")}
class Data(torch.utils.data.Dataset):
    def __len__(self): return len(second)
    def __getitem__(self, index): return torch.zeros(64)
batch = iter(torch.utils.data.DataLoader(Data(), batch_size=16)).next().cuda()
`;
  expect(shapeOf("batch", text, estimateText(text))).toEqual([16, 64]);
});

test.each([
  ["a dictionary", "table = {}\nfor i, item in enumerate(ITEMS): table[i] = item"],
  ["a set", "table = set()\nfor i, item in enumerate(ITEMS): table.add(i)"],
  ["a comprehension", "table = {i: item for i, item in enumerate(ITEMS)}"],
])("%s that a loop fills has the loop's length, known or not", (_, fill) => {
  const over = (items) =>
    estimateText(
      `import torch\n${fill.replace("ITEMS", items)}\ntorch.nn.Embedding(len(table), 8).cuda()(torch.zeros(1).long().cuda())`,
    );
  expect(over("range(500_000)")).toMatchObject({ status: "assumed", parameterBytes: 500_000 * 8 * 4 });
  expect(over("open('absent.txt')")).toMatchObject({ status: "assumed", peakRangeBytes: [expect.any(Number), null] });
});

const EPOCHS = `n = 0\nfor epoch in range(50):\n    size = epoch + 1\n    for i in range(300):\n        ${STEP}\n        n += 1\n`;

test("a last epoch like the others is not run, and still leaves its numbers", () => {
  const text = `${HEAD}${EPOCHS}after = torch.empty(size, epoch, n, device="cuda")`;
  const result = estimateText(text);
  expect([result.status, shapeOf("after", text, result)]).toEqual(["complete", [50, 49, 15_000]]);
  const passesOf = (request) => (estimateText(text, {}, request), context.log.backwardCount);
  expect(passesOf({})).toBeLessThan(passesOf({ steps: 10 ** 6 }));
});

test("a last epoch that differs is run", () => {
  expect(spikes(`${EPOCHS}    if epoch == 49: spike()`)).toBe(true);
});

test("a loop that draws again until a size suits is tried once, unless its passes can differ", () => {
  const guessesOf = (draw) => {
    const loop = `for attempt in range(10):\n    w = ${draw}\n    if w < 100: break\nelse: spike()`;
    expect(spikes(`import random\nw = 0\n${loop}`)).toBe(true);
    return run.guessedBranches;
  };
  expect(guessesOf("int(random.uniform(0, 200))")).toBe(1);
  expect(guessesOf("random.uniform(0, 200) - attempt")).toBe(10);
  expect(guessesOf("random.uniform(0, 200) + w")).toBe(10);
});

test("NumPy's rand() with no shape is a random number", () => {
  const { assumptions } = estimateText(`${HEAD}import numpy as np\nif np.random.rand() < 0.5: spike()`);
  expect(assumptions[0].message).toMatch(/a random number/);
});

test("a generator that stops yielding is left, and what follows still counts", () => {
  const generator = `def batches():\n    yield 1\n    while True:\n        if len("a") == 2: yield 2\n`;
  const { assumptions, peakAllocatedBytes } = estimateText(`${HEAD}${generator}for _ in batches(): ${STEP}\nspike()`);
  expect(assumptions.map(({ message }) => message)).toEqual([expect.stringMatching(/without yielding/)]);
  expect(peakAllocatedBytes).toBeGreaterThan(500 * MIB);
});
