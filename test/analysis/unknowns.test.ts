// What the source does not show must lower the status, and a comment must settle it.
import { expect, test } from "vitest";
import { peakText } from "../../server/shared/summary";
import { estimateText, shapeOf } from "../support/estimate";
import { temporaryProject } from "../support/project";

const training = (setUp, inputs = "torch.randn(8, 64).cuda()") => `import pickle, torch
from torch import nn
${setUp}
optimizer = torch.optim.SGD(model.cuda().parameters(), lr=0.1)
for step in range(100):
    x = ${inputs}
    model(x).sum().backward()
    optimizer.step()
`;
const LOAD = 'pickle.load(open("data.pkl", "rb"))';
const LAYER_BYTES = (64 * 64 + 64) * 4;

test.each([
  ["a loop", "model = nn.Sequential()\nfor _ in range(depth):\n    model.append(nn.Linear(64, 64))"],
  ["a comprehension", "model = nn.Sequential(*[nn.Linear(64, 64) for _ in range(depth)])"],
])("an unknown depth in %s is partial until a comment gives it", (_, build) => {
  const open = estimateText(training(`depth = ${LOAD}\n${build}`));
  expect(open).toMatchObject({ status: "partial", fits: null });
  expect(open.assumptions).toContainEqual(
    expect.objectContaining({ line: 3, remedy: { kind: "comment", text: "# vramlens: value=12" } }),
  );
  const settled = estimateText(training(`depth = ${LOAD}  # vramlens: value=12\n${build}`));
  expect(settled).toMatchObject({ status: "complete", parameterBytes: 12 * LAYER_BYTES });
});

test("an unknown input is guessed, with no upper bound, until a comment gives its shape", () => {
  const model = "model = nn.Linear(64, 64)";
  const guessed = estimateText(training(model, `${LOAD}.cuda()`));
  expect([guessed.status, guessed.peakRangeBytes[1]]).toEqual(["assumed", null]);
  const settled = estimateText(training(model, `${LOAD}.cuda()  # vramlens: shape=(8, 64)`));
  expect(settled).toMatchObject({
    status: "complete",
    peakAllocatedBytes: estimateText(training(model)).peakAllocatedBytes,
  });
});

test("a missing argument is asked for", () => {
  const parse = "import argparse\np = argparse.ArgumentParser()\np.add_argument('--width', type=int, required=True)";
  const text = training(`${parse}\nmodel = nn.Linear(64, p.parse_args().width)`);
  expect(estimateText(text).assumptions[0].remedy).toEqual({ kind: "argument", name: "--width" });
  expect(estimateText(text, {}, { args: ["--width", "64"] })).toMatchObject({
    status: "complete",
    parameterBytes: LAYER_BYTES,
  });
});

test("a library that is not installed is named, and loggers never count", () => {
  const model = "model = nn.Linear(64, 64)";
  const missing = estimateText(training(`import absent\n${model}`, "absent.augment(torch.randn(8, 64).cuda())"));
  expect(missing.status).toBe("partial");
  expect(missing.assumptions[0]).toMatchObject({ remedy: { kind: "install", module: "absent" } });
  expect(estimateText(training(`import wandb\n${model}\nwandb.watch(model)`)).status).toBe("complete");
});

test("a setting chosen on an unknown condition is listed", () => {
  const text = training(`if ${LOAD}:\n    width = 64\nelse:\n    width = 32\nmodel = nn.Linear(64, width)`);
  expect(estimateText(text)).toMatchObject({ status: "assumed", assumptions: [{ line: 3 }] });
});

test("a billion layers end as a lower bound", () => {
  const result = estimateText(
    "from torch import nn\nmodel = nn.ModuleList([nn.Linear(8, 8) for _ in range(10**9)])\nmodel[0].cuda()",
  );
  expect(result.status).toBe("partial");
});

test.each([
  ["nn.Linear(20, 3)", [16, 20], true],
  ["nn.Sequential(nn.Conv2d(3, 3, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten())", [16, 3, 224, 224], true],
])("a loader's unknown samples are sized by the first layer: %s", (layers, shape, isTentative) => {
  const text = `import pickle, torch
from torch import nn
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = ${layers}
    def forward(self, x):
        return self.layers(x)
model = Net().cuda()
for x, y in torch.utils.data.DataLoader(${LOAD}, batch_size=16):
    scores = model(x.cuda())
    nn.functional.cross_entropy(scores, y.cuda()).backward()
`;
  const result = estimateText(text);
  expect(result).toMatchObject({ status: "assumed", isTentative, gradientBytes: result.parameterBytes });
  expect(result.assumptions.map(({ message }) => message).join()).toContain(`(${shape.join(", ")})`);
  expect(shapeOf("scores", text, result)).toEqual([16, 3]);
});

test("shuffling data of unknown length on the host does not lower the status", () => {
  const text = training(`order = torch.randperm(len(${LOAD})).tolist()\nmodel = nn.Linear(64, 64)`);
  expect(estimateText(text).status).toBe("complete");
});

test.each(["RuntimeError", "Exception"])("a failed step is not hidden by `except %s`", (caught) => {
  const text = `import torch
model = torch.nn.Linear(64, 64).cuda()
for step in range(100):
    try:
        model(torch.randn(8, 32, device="cuda")).sum().backward()
    except ${caught}:
        continue
`;
  expect(estimateText(text)).toMatchObject({ status: "partial", assumptions: [{ kind: "skipped", line: 5 }] });
});

test("a script that stays on the CPU says so", () => {
  expect(estimateText("import torch\ntorch.nn.Linear(2, 2)(torch.ones(2)).sum().backward()")).toMatchObject({
    status: "none",
    fits: null,
    reason: expect.stringContaining("CPU"),
  });
});

test.each([
  [
    "a function under no_grad that returns a measured number",
    "@torch.no_grad()\ndef score(): return model(x).mean().item()\nbest = score() + 1",
  ],
  ["a metric given to a logger that is not installed", "import tracker\ntracker.log(model(x).detach().mean())"],
  ["a search in a list of measured numbers", "place = model(x)[0].argsort().tolist().index(0)"],
  [
    "names picked in a shuffled order",
    'names = [["ab", "cd"][at] for at in torch.randperm(2).tolist()]\nx = torch.zeros(len(names[0])).cuda()',
  ],
])("%s leaves the estimate complete", (_, lines) => {
  const result = estimateText(`${training("model = nn.Linear(64, 64)")}${lines}\n`);
  expect([result.status, result.assumptions]).toEqual(["complete", []]);
});

test("a loss given to a library that is not installed makes the estimate partial", () => {
  const text = `${training("model = nn.Linear(64, 64)")}import engine\nengine.backward(model(x).mean())\n`;
  expect(estimateText(text).status).toBe("partial");
});

test("torchvision's data needs no installation, and its models say that they do", () => {
  const data = `import torchvision
from torchvision import datasets, transforms as T
pictures = datasets.CIFAR10("data", transform=T.Compose([T.RandomHorizontalFlip(), T.ToTensor()]))
batch = next(iter(torch.utils.data.DataLoader(pictures, batch_size=8)))[0]`;
  const request = { python: temporaryProject({ "bin/python": "" }) + "/bin/python" };
  const run = (build) => estimateText(training(`${data}\n${build}`, "batch.cuda()"), {}, request);
  expect(run("model = nn.Conv2d(3, 8, 3)").status).toBe("complete");
  for (const build of [
    "model = torchvision.models.resnet18()",
    "from torchvision.models import resnet18\nmodel = resnet18()",
    "from torchvision.ops.misc import MLP\nmodel = MLP(3, [8])",
  ]) {
    expect(run(build).assumptions).toContainEqual(
      expect.objectContaining({ kind: "skipped", remedy: { kind: "install", module: "torchvision" } }),
    );
  }
});

test("skipped work makes a lower bound only while no size is guessed", () => {
  const build = "model = nn.Conv2d(3, 8, 3)\nimport absent\nabsent.prepare(torch.ones(8).cuda())";
  expect(peakText(estimateText(training(build, "torch.randn(8, 3, 32, 32).cuda()")))).toMatch(/^at least /);
  const loader = `${build}\nbatch = next(iter(torch.utils.data.DataLoader(${LOAD}, batch_size=8)))`;
  expect(peakText(estimateText(training(loader, "batch.cuda()")))).toMatch(/^roughly /);
});

test("a script that stays on the CPU is told which of its arguments may change that", () => {
  const options = 'import argparse\np = argparse.ArgumentParser()\np.add_argument("--device", default="cpu")';
  const text = `import torch\n${options}\ntorch.nn.Linear(8, 8).to(p.parse_args().device)(torch.ones(8)).sum().backward()`;
  expect(estimateText(text).reason).toMatch(/trains on the CPU.*--device/);
});

test("a mask that cannot be read still lets the loss and the backward pass be sized", () => {
  const result = estimateText(`import numpy, torch
from PIL import Image
model = torch.nn.Conv2d(3, 21, 1).cuda()
mask = torch.from_numpy(numpy.array(Image.open("absent.png").resize((64, 64)))).long()[None].cuda()
torch.nn.functional.cross_entropy(model(torch.randn(1, 3, 64, 64).cuda()), mask).backward()
`);
  expect(result).toMatchObject({ status: "assumed", gradientBytes: (3 * 21 + 21) * 4 });
});
