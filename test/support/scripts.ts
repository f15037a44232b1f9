// Small scripts for the front ends' tests.

export const MODEL = `import torch
from torch import nn

WIDTH = 1024


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(8))

    def forward(self, x):
        for layer in self.layers:
            x = torch.relu(layer(x))
        return x
`;

/** Eight layers, each a float32 matrix and a bias. */
export const modelBytes = (width = 1024) => 8 * (width * width + width) * 4;

export const TRAIN = `import argparse

import torch
from model import WIDTH, Net

parser = argparse.ArgumentParser()
parser.add_argument("--batch-size", type=int, default=16384)
args = parser.parse_args()
model = Net().cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in range(100):
    inputs = torch.randn(args.batch_size, WIDTH, device="cuda")
    loss = model(inputs).mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
`;

export const PROJECT = { "model.py": MODEL, "train.py": TRAIN };

/** The same run as cells, with IPython's syntax among them. */
export const CELLS = [
  "%matplotlib inline\n!pip install torch",
  MODEL.trimEnd(),
  "model = Net().cuda()\noptimizer = torch.optim.SGD(model.parameters(), lr=0.1)",
  `%%time\n${TRAIN.slice(TRAIN.indexOf("for step")).replace("args.batch_size", "16384")}    torch.cuda.empty_cache()`,
];

export const NOTEBOOK = JSON.stringify({
  cells: [
    { cell_type: "markdown", metadata: {}, source: ["# Training"] },
    ...CELLS.map((source) => ({ cell_type: "code", metadata: {}, outputs: [], execution_count: null, source })),
  ],
  metadata: { language_info: { name: "python" } },
  nbformat: 4,
  nbformat_minor: 4,
});
