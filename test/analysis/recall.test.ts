import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { auditOf } from "../../server/analysis/check-audit";
import { estimate } from "../../server/estimate";
import { keepResults } from "../../server/estimate/recall";
import { run } from "../../server/python";
import { Cancelled } from "../../server/shared/errors";
import { estimateText, projectFiles, REQUEST } from "../support/estimate";

const MODEL = `from torch import nn


class Net(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.first = nn.Linear(width, width)

    def forward(self, x):
        return self.first(x).relu()

    def never_called(self):
        return 1
`;

const TRAIN = `import json
import numpy as np
import torch
from model import Net

def unused():
    return 2

width = json.load(open("config.json"))["width"]
net = Net(width).cuda()
optimizer = torch.optim.Adam(net.parameters())
rows = int(np.load("absent.npy")[0])  # vramlens: value=512
if np.load("absent.npy")[1]:
    spare = torch.zeros(1 << 20, device="cuda")
for step in range(100):
    x = torch.randn(rows, width, device="cuda"); y = x + 1
    try:
        net(y).sum().backward()
    except RuntimeError:  # a remark
        continue
    optimizer.step()
`;

const PROJECT = { "train.py": TRAIN, "model.py": MODEL, "config.json": '{"width": 256}' };

function analyse(project) {
  const files = projectFiles(project);
  const result = estimate(REQUEST, files);
  return { estimate: result, audit: auditOf(REQUEST, files, result) };
}

/** What an editor's server gives after the edit, whether that took a run, and what a new process gives. */
function afterEdit(name, old, text) {
  expect(PROJECT[name] ?? "").toContain(old);
  const edited = { ...PROJECT, [name]: (PROJECT[name] ?? "").replace(old, text) };
  const before = analyse(PROJECT);
  const earlierRun = run;
  const warm = analyse(edited);
  const hasRun = run !== earlierRun;
  keepResults(false);
  return { before, warm, hasRun, cold: analyse(edited) };
}

describe("after an edit", () => {
  beforeEach(() => keepResults());
  afterEach(() => keepResults(false));

  test.each([
    ["a comment above the code", "train.py", "width =", "# Sizes\n\nwidth ="],
    ["a comment after a statement", "train.py", "optimizer.step()", "optimizer.step()  # update"],
    ["spacing inside expressions", "train.py", "y = x + 1", "y=x+(1)"],
    ["a function that is never called", "train.py", "return 2", "size = 3\n    return size"],
    ["a method of another file that is never called", "model.py", "return 1", "return self.first"],
    ["blank lines in another file", "model.py", "    def forward", "\n\n    def forward"],
  ])("%s takes no run, and gives what a run would", (_, name, old, text) => {
    const { before, warm, hasRun, cold } = afterEdit(name, old, text);
    expect(before.estimate.guesses.map(({ id }) => id)).toEqual([expect.stringMatching(/train.py:13@\d+/)]);
    expect(warm).toEqual(cold);
    expect(hasRun).toBe(false);
  });

  test.each([
    ["a number", "train.py", "1 << 20", "1 << 21"],
    ["a method that is called", "model.py", ".relu()", ".tanh().exp()"],
    ["a comment of ours", "train.py", "value=512", "value=1024"],
    ["a comment that says what a handler is for", "train.py", "a remark", "out of memory"],
    ["a line that is split in two", "train.py", '"); y', '")\n    y'],
    ["a data file", "config.json", "256", "512"],
    ["a new file that an import finds first", "json.py", "", "def load(file):\n    return {'width': 64}"],
    ["a syntax error in a function that is never called", "train.py", "return 2", "return (2"],
  ])("%s takes a new run", (_, name, old, text) => {
    const { warm, hasRun, cold } = afterEdit(name, old, text);
    expect(warm).toEqual(cold);
    expect(hasRun).toBe(true);
  });

  test("a script that reads its own text is run again for a comment", () => {
    const text = "import torch\nx = torch.zeros(len(open(__file__).read()), 1024, device='cuda')\n";
    const [short, long] = [text, `${text}# more\n`].map((each) => estimateText(each).peakAllocatedBytes);
    expect(long - short).toBe("# more\n".length * 4096);
  });
});

describe("a slow estimate", () => {
  const text = `import torch
net = torch.nn.Sequential(*[torch.nn.Linear(256, 256) for _ in range(1500)]).cuda()
optimizer = torch.optim.Adam(net.parameters())
for step in range(3):
    net(torch.zeros(64, 256, device="cuda")).sum().backward()
    optimizer.step()
`;
  const files = projectFiles({ "train.py": text });

  test("gives its first step's peak ahead, and the same result as without", () => {
    const early = [];
    expect(estimate(REQUEST, files, undefined, (bytes) => early.push(bytes))).toEqual(estimate(REQUEST, files));
    const { peakAllocatedBytes } = estimate({ ...REQUEST, steps: 1 }, files);
    expect(early.map((bytes) => bytes / peakAllocatedBytes)).toEqual([expect.closeTo(1, 3)]);
  });

  test("counts in that peak an evaluation that came first", () => {
    const evaluation = `with torch.no_grad():\n    for i in range(99): net(torch.zeros(2**20, 256, device="cuda"))\n`;
    const evaluating = projectFiles({ "train.py": text.replace("for step", `${evaluation}for step`) });
    const early = [];
    const { peakAllocatedBytes } = estimate(REQUEST, evaluating, undefined, (bytes) => early.push(bytes));
    expect(early.map((bytes) => bytes / peakAllocatedBytes)).toEqual([expect.closeTo(1, 3)]);
  });

  test("can be cancelled after its last statement, and leaves nothing behind", () => {
    let asked = 0;
    const whole = estimate(REQUEST, files, () => ++asked < 0);
    const stacks = [];
    const isCancelled = () => --asked === 0 && stacks.push(new Error().stack) > 0;
    expect(() => estimate(REQUEST, files, isCancelled)).toThrow(Cancelled);
    expect(stacks[0]).toMatch(/placement|lifetimes/);
    expect(estimate(REQUEST, files)).toEqual(whole);
  });
});
