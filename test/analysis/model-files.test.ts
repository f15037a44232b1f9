import { expect, test } from "vitest";
import { estimateText } from "../support/estimate";

const model = (comment = "") => `from dataclasses import dataclass
from torch import nn

@dataclass
class NetConfig:
    width: int = 256

class Block(nn.Module):
    def __init__(self, width=4):
        super().__init__()
        self.linear = nn.Linear(width, width, bias=False)
    def forward(self, x):
        return self.linear(x).relu()

class Net(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.blocks = nn.Sequential(Block(config.width), Block(config.width))
    def forward(self, x):${comment}
        return self.blocks(x)
`;
const weights = (width) => 2 * width * width * 4;

test("a model file is built from its defaults, and asks for its input's shape", () => {
  const result = estimateText(model());
  const bytes = weights(256);
  expect(result).toMatchObject({
    isModelOnly: true,
    status: "partial",
    parameterBytes: bytes,
    gradientBytes: bytes,
    optimizerBytes: 2 * bytes,
  });
  expect(result.assumptions).toContainEqual(
    expect.objectContaining({ line: 19, remedy: expect.objectContaining({ kind: "comment" }) }),
  );
});

test("the comment adds the activations", () => {
  const result = estimateText(model("  # vramlens: shape=(1024, 256)"));
  expect(result).toMatchObject({ status: "assumed", activationBytes: 3 * 1024 * 256 * 4 });
});

test("a script that builds the model is used instead", () => {
  const script =
    "import torch\nfrom nets.net import *\nNet(NetConfig(512)).cuda()(torch.ones(1, 512).cuda()).sum().backward()";
  const result = estimateText(script, { "nets/net.py": model() }, { file: "/project/nets/net.py" });
  expect(result).toMatchObject({ file: "/project/train.py", isModelOnly: false, parameterBytes: weights(512) });
});
