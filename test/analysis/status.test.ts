// The status says what the figure rests on: complete only when nothing was guessed or passed over.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { headline, peakText } from "../../server/shared/summary";
import { estimateText } from "../support/estimate";

const MIB = 2 ** 20;
const HEAD = `import copy, math, random, torch
from collections import deque
from torch import nn
from torch.utils.data import DataLoader
model = nn.Sequential(nn.Linear(1024, 4096), nn.ReLU(), nn.Linear(4096, 10)).cuda()
opt = torch.optim.SGD(model.parameters(), lr=0.1)
def step(n):
    loss = model(torch.randn(n, 1024, device="cuda")).mean()
    opt.zero_grad()
    loss.backward()
    opt.step()
    return loss
`;
const run = (body, overrides = {}) => estimateText(`${HEAD}${body}\n`, {}, overrides);
const peakAt = (rows) => run(`step(${rows})\nstep(${rows})`).peakAllocatedBytes;
const expectNear = (bytes, wanted) => expect(Math.abs(bytes / wanted - 1)).toBeLessThan(0.02);

const cases = readFileSync("test/fixtures/status.cases", "utf8")
  .split(/^## /m)
  .slice(1)
  .map((text) => /^(\w+): (.*)\n([^]*)/.exec(text))
  .map(([, status, name, body]) => ({ status, name, body }));

test.each(cases)("the largest step is found behind $name", ({ status, body }) => {
  const result = run(body);
  expectNear(result.peakAllocatedBytes, peakAt(65536));
  expect(result.status).toBe(status);
});

test.each([
  ["seldom", "for i in range(300):\n    ticks += 1\n    step(65536 if i % 6 == 2 and ticks > 210 else 64)"],
  [
    "after two nested loops",
    "for e in range(4):\n    for i in range(50):\n        ticks += 1\n        step(64)\nstep(65536 if ticks > 150 else 64)",
  ],
])("a counter in a tensor that a jump left behind is listed when it is read %s", (_, body) => {
  const result = run(`ticks = torch.zeros((), dtype=torch.long)\n${body}`);
  expect(result.assumptions[0].message).toMatch(/was not followed over the passes left out/);
  expect(result.peakRangeBytes[1]).toBeNull();
});

test("the batch is the training loader's, though another tensor has the size of the evaluation loader's", () => {
  const body = `data = torch.zeros(512, 1024)
train, held_out = DataLoader(data, batch_size=8), DataLoader(data, batch_size=64)
for x in train:
    scratch = torch.zeros(64, 4, device="cuda")
    model(x.cuda()).mean().backward()`;
  expect(run(body).batch.size).toBe(8);
});

test("with no loader, the batch is that of the unread input and not a tensor that the model makes", () => {
  const body = `import numpy as np
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.positions = torch.nn.Embedding(100, 8), torch.nn.Embedding(256, 8)
    def forward(self, ids):
        positions = torch.arange(256, device="cuda")
        return self.positions(positions) + self.tokens(ids)
net, text = Net().cuda(), torch.tensor(np.load("absent.npy"))
for i in range(100):
    x = text[i : i + B * 256].view(B, 256)
    net(x.to("cuda")).sum().backward()`;
  const { batch, assumptions } = run(`B = 4\n${body}`);
  expect(batch.size).toBe(4);
  // The comment names the size, so that it does not hide a later change of it.
  const { text } = assumptions.find(({ remedy }) => remedy).remedy;
  expect(text).toBe("# vramlens: shape=(B, 256) dtype=int64 device=gpu");
  expect(run(`B = 2\n${body.replace("view(B, 256)", `$&  ${text}`)}`).batch.size).toBe(2);
});

describe("what a loop keeps", () => {
  const KEEP = 'for i in range(100000):\n    step(64)\n    bank.append(torch.zeros(2**18, device="cuda"))';

  test.each([
    ["a deque", `bank = deque(maxlen=1000)\n${KEEP}`],
    ["a list that is cut", `bank = []\n${KEEP}\n    bank = bank[-1000:]`],
  ])("stops growing when %s is full", (_, body) => {
    expectNear(run(body).peakAllocatedBytes, peakAt(64) + 1000 * MIB);
  });

  test("grows on a rare branch only as often as that is taken", () => {
    const body = `kept = []
for epoch in range(200):
    for i in range(50):
        step(64)
    if (epoch + 1) % 10 == 0:
        kept.append(torch.zeros(2**24, device="cuda"))
step(64)`;
    expectNear(run(body).peakAllocatedBytes, peakAt(64) + 20 * 64 * MIB);
  });

  test("is there beside a rare large step that comes after it", () => {
    const body = `for i in range(300):
    step(65536 if i % 100 == 7 else 64)
    if i == 150:
        kept = torch.zeros(2**28, device="cuda")`;
    expectNear(run(body).peakAllocatedBytes, peakAt(65536) + 1024 * MIB);
  });

  test("a layer that is unfrozen late gets its state", () => {
    const start = "opt = torch.optim.Adam(model.parameters())\n";
    const body = `model[0].requires_grad_(False)
for epoch in range(20):
    if epoch in {10: 0}:
        model[0].requires_grad_(True)
    for i in range(100):
        step(64)`;
    const { optimizerBytes } = run(`${start}step(64)`);
    expect(run(start + body)).toMatchObject({ status: "complete", optimizerBytes });
  });

  test("a value that a jump did not follow is listed once a size depends on it", () => {
    const loop = "scale = 1.0\nfor i in range(1000):\n    step(64)\n    scale *= 1.005\n";
    expect(run(`${loop}print(scale)`).status).toBe("complete");
    expect(run(`${loop}step(int(scale))`)).toMatchObject({
      status: "assumed",
      peakRangeBytes: [expect.any(Number), null],
    });
  });
});

describe("random draws", () => {
  const layerDrop = (draw, rate) =>
    estimateText(`import random, numpy as np, torch
layers = torch.nn.ModuleList(torch.nn.Linear(512, 512, bias=False) for _ in range(12)).cuda()
x = torch.randn(8, 512, device="cuda", requires_grad=True)
for layer in layers:
    dropped = False
    if ${draw} < ${rate}:
        dropped = True
    if not dropped:
        x = layer(x)
x.sum().backward()
`);

  test.each(["torch.rand([])", "torch.rand(1).item()", "random.random()", "np.random.uniform(0, 1)"])(
    "%s is decided by its bounds, or else takes the arm that needs more",
    (draw) => {
      expect(layerDrop(draw, 0)).toMatchObject({ status: "complete", gradientBytes: 12 * MIB });
      expect(layerDrop(draw, 0.9)).toMatchObject({ status: "assumed", gradientBytes: 12 * MIB });
    },
  );
});

describe("ranges", () => {
  test("are the peak itself when nothing is guessed", () => {
    const { peakRangeBytes, peakAllocatedBytes } = run("step(64)");
    expect(peakRangeBytes).toEqual([peakAllocatedBytes, peakAllocatedBytes]);
  });

  test("run between a guess's bounds, and the verdict is firm only if both ends agree", () => {
    const body = "n = random.randint(1000, 65536)\nstep(n)\nstep(n)";
    expect(run(body)).toMatchObject({ peakRangeBytes: [peakAt(1000), peakAt(65536)], fits: true, isTentative: false });
    expect(headline(run(body))).toMatch(/^about [\d.]+ GiB peak \(\d+ MiB to [\d.]+ GiB\), fits/);
    expect(run(body, { gpu: "2GiB" })).toMatchObject({ fits: false, isTentative: true });
    expect(run(body.replace("1000", "60000"), { gpu: "2GiB" })).toMatchObject({ fits: false, isTentative: false });
  });

  test("are open above where the source gives no bound", () => {
    const result = run("step(int(input() or 64))");
    expect(result).toMatchObject({ status: "assumed", peakRangeBytes: [expect.any(Number), null], isTentative: true });
  });

  test("a guessed condition that changes nothing is not listed", () => {
    const body = `best, best_epoch = 1e9, 0
for epoch in range(100):
    loss = step(64).item()
    if loss < best:
        best, best_epoch = loss, epoch`;
    expect(run(body)).toMatchObject({ status: "complete", guesses: [] });
  });

  test("a guess can be overridden by its id", () => {
    const body = "n = random.randint(1, 65536)\nstep(n)\nstep(n)";
    const [{ id }] = run(body).guesses;
    expect(run(body, { overrides: { [id]: 2048 } }).peakAllocatedBytes).toBe(peakAt(2048));
  });
});

describe("the audit of a run", () => {
  test("a loss that was lost leaves it partial", () => {
    expect(run("torch.load('loss.pt').backward()").status).toBe("partial");
  });

  test("so does a training function that is given to an unread library", () => {
    const { status, assumptions } = run("import absent\nabsent.search(lambda trial: step(64))");
    expect([status, assumptions[0].message]).toEqual(["partial", expect.stringContaining("is given to code")]);
    expect(run("import atexit\natexit.register(lambda: print(model))\nstep(64)").status).toBe("complete");
  });

  test("an unread call that gets the model may shrink it, so the figure is no lower bound", () => {
    const result = run("import absent\nabsent.quantize(model)\nstep(65536)", { gpu: "2GiB" });
    expect([peakText(result), result.isTentative]).toEqual([expect.stringMatching(/^roughly/), true]);
  });

  test("an option that a model takes and ignores is listed", () => {
    const body = "opt = torch.optim.SGD(model.parameters())\ntorch.save({}, 'a.pt', offload=True)\nstep(64)";
    expect(run(body).assumptions).toMatchObject([{ message: expect.stringContaining("option offload") }]);
  });

  test("one of several layers that is picked at random is listed", () => {
    const body = "pick = random.choice([nn.Identity(), nn.Linear(8, 2**20)]).cuda()\nstep(64)";
    const { status, peakRangeBytes } = run(body);
    expect(status).toBe("assumed");
    expect(peakRangeBytes[1] - peakRangeBytes[0]).toBeGreaterThan(32 * MIB);
  });
});

describe("running out of memory on purpose", () => {
  test("a search for the largest batch is followed", () => {
    const body = `n = 64
while True:
    try:
        step(n * 2)
        n *= 2
    except torch.cuda.OutOfMemoryError:
        break`;
    const { peakAllocatedBytes, budgetBytes, status, fits, isTentative } = run(body, { gpu: "8GiB" });
    expect(status).toBe("assumed");
    expect(fits || isTentative).toBe(true);
    expect(peakAllocatedBytes).toBeGreaterThan(budgetBytes / 2);
    expect(peakAllocatedBytes).toBeLessThanOrEqual(budgetBytes);
  });

  test("a script that skips every batch is not said to fit", () => {
    const body =
      "for i in range(100):\n    try:\n        step(2**20)\n    except torch.cuda.OutOfMemoryError:\n        continue";
    expect(run(body, { gpu: "8GiB" })).toMatchObject({ fits: false, isTentative: true });
  });
});
