// What public training code does, each habit in a few lines.
import { describe, expect, test } from "vitest";
import { estimateText, shapeOf } from "../support/estimate";
import { interpret } from "../support/interpret";

const HEAD = "import json, pickle, random\nimport numpy as np\nimport torch\nfrom torch import nn\n";

/** Estimates `body`, and gives the shape of each name too. */
function follow(body, files = {}) {
  const result = estimateText(HEAD + body, files);
  return { ...result, shape: (name) => shapeOf(name, HEAD + body, result) };
}

function expectWholeStep(result) {
  expect(result.assumptions.filter(({ kind }) => kind === "skipped")).toEqual([]);
  expect(result.fits).toBe(true);
  expect(result.gradientBytes).toBeGreaterThanOrEqual(result.parameterBytes);
}

const STEP = "\ntorch.optim.SGD(model.parameters(), lr=0.1).step()\n";

describe("sizes", () => {
  test("a tensor of one element counts as a number in a list, and an array does not", () => {
    const result = follow("pad = torch.ones(1)\nx = torch.tensor([pad] * 3)\ny = torch.tensor([pad.numpy()] * 3)");
    expect([result.shape("x"), result.shape("y")]).toEqual([[3], [3, 1]]);
  });

  test("a text is cut to what the model takes, less the marks that the script adds", () => {
    const result = follow(`from tokenizers import Tokenizer
tokenizer = Tokenizer.from_file("words.json")
class Texts(torch.utils.data.Dataset):
    rows = json.load(open("texts.json"))
    def __len__(self): return len(self.rows)
    def __getitem__(self, at): return torch.tensor([1] + tokenizer.encode(self.rows[at]).ids + [2])
model, positions = nn.Embedding(tokenizer.get_vocab_size(), 16).cuda(), torch.zeros(350, 16).cuda()
for ids in torch.utils.data.DataLoader(Texts(), batch_size=8):
    (model(ids.cuda()) + positions).sum().backward()${STEP}`);
    expectWholeStep(result);
    expect(result.shape("ids")).toEqual([8, 350]);
  });

  test("a window between two tensors has the length that was added", () => {
    const result = follow(`x = torch.randn(4, 500, device="cuda")
starts = (torch.rand(4, device="cuda") * 400).long()
window = x[0, starts[1] : starts[1] + 32]`);
    expect(result.shape("window")).toEqual([32]);
    expect(result.status).toBe("complete");
  });

  test("sums of guessed counts agree with the counts", () => {
    const result = follow(`users, items = len(json.load(open("u.json"))), len(json.load(open("i.json"))) + 1
both = torch.cat([torch.zeros(users, 8), torch.zeros(items, 8)]).cuda() + torch.zeros(users + items, 8).cuda()`);
    expect(result.shape("both")).toEqual([2001, 8]);
    expect(result.possibleErrors).toEqual([]);
  });

  test("the widths of an unread array are guessed apart from its length", () => {
    const result = follow(`vectors = torch.tensor(np.load("words.npz")["vectors"].astype("float32"))
model = nn.Embedding.from_pretrained(vectors).cuda()
table, joined = model.weight, torch.zeros(vectors.size(1) * vectors.shape[-1]).cuda()`);
    expect(["table", "joined"].map(result.shape)).toEqual([[1000, 32], [1024]]);
  });

  test("a window of scaled data keeps its length, and gets its columns from the model", () => {
    const result = follow(`from sklearn.preprocessing import StandardScaler
class Windows(torch.utils.data.Dataset):
    rows = StandardScaler().fit_transform(np.load("series.npy"))
    def __len__(self): return len(self.rows) - 100
    def __getitem__(self, at): return np.float32(self.rows[at : at + 100])
model = nn.Conv1d(38, 16, 1).cuda()
for x in torch.utils.data.DataLoader(Windows(), 4):
    torch.pow(3, model(x.cuda().permute(0, 2, 1))).sum().backward()${STEP}`);
    expectWholeStep(result);
    expect(result.shape("x")).toEqual([4, 100, 38]);
  });

  test("a script that names nodes and a length has no images", () => {
    const result = follow(`num_nodes, seq_length, batch_size = 207, 12, 8
model = nn.Conv2d(2, 16, 1).cuda()
out = model(torch.Tensor(np.load("train.npz")["x"]).cuda().transpose(1, 3))`);
    expect(result.shape("out")).toEqual([8, 16, 207, 12]);
  });

  test("an unread input is on the GPU that the model is on", () => {
    const result = follow(`batch_size, model = 8, nn.Linear(64, 32).to("cuda:3")
model(torch.Tensor(np.load("train.npz")["x"]).to("cuda:3")).sum().backward()${STEP}`);
    expect(result).toMatchObject({ parameterBytes: 65 * 32 * 4, gradientBytes: 65 * 32 * 4, possibleErrors: [] });
  });

  test("an input that is too short for a kernel grows by small steps", () => {
    const result = follow(`seq_len, batch_size = 12, 8
model = nn.Sequential(*[nn.Conv1d(7, 7, 5) for _ in range(3)]).cuda()
out = model(torch.Tensor(np.load("train.npz")["x"]).cuda())`);
    expect(result.shape("out")).toEqual([8, 7, 1]);
  });

  test("weights that cannot be read are as large as those that they replace", () => {
    const body = `model, saved = nn.Linear(64, 32), np.load("weights.npz")
def loaded(name): return nn.Parameter(torch.tensor(saved[name]), requires_grad=name == "w")
model.weight, model.bias = loaded("w"), loaded("b")
model.cuda()(torch.zeros(4, 64).cuda()).sum().backward()${STEP}`;
    expect(follow(body)).toMatchObject({ status: "assumed", parameterBytes: 65 * 32 * 4, gradientBytes: 64 * 32 * 4 });
    expect(follow(body.replace("model.bias =", "model.extra =")).status).toBe("partial");
  });

  test("a generator over a stream gives as many batches as the script counts on", () => {
    const result = follow(`class Stream(torch.utils.data.IterableDataset):
    def __iter__(self):
        while True: yield torch.zeros(64)
def batches():
    for x in torch.utils.data.DataLoader(Stream(), 4): yield x.cuda()
model, stream = nn.Linear(64, 32).cuda(), batches()
for _ in range(1000):
    model(next(stream)).sum().backward()${STEP}`);
    expectWholeStep(result);
    expect(result.possibleErrors).toEqual([]);
  });

  test("an evaluation whose history grows by a few bytes is not run to its end", () => {
    const { output } = interpret(`${HEAD}model = nn.Linear(4, 4).cuda()
model(torch.zeros(1, 4).cuda()).sum().backward()${STEP}
for episode in range(100):
    seen = torch.zeros(1, 4).cuda()
    for step in range(9000):
        seen = torch.cat([seen, model(seen[-1:]).detach()])
        print()
print(episode, step)`);
    expect(output).toMatch(/\n99 8999\n$/);
    expect(output.length).toBeLessThan(1000);
  });

  test("a batch of graphs that cannot be read has a square adjacency, and a row of positions for each", () => {
    const result = follow(`batch_size, data, model = 8, np.load("sessions.npz"), nn.Embedding(500, 16).cuda()
for step in range(2):
    items, links, order = [torch.tensor(data[name]).cuda() for name in ("items", "links", "order")]
    hidden = torch.matmul(links, model(items))
    ordered = torch.stack([hidden[at][order[at]] for at in range(batch_size)])
    ordered.sum(2).sum().backward()${STEP}`);
    expectWholeStep(result);
    expect(result.shape("ordered")).toEqual([8, 128, 16]);
  });

  test("a matrix cut from unread data broadcasts", () => {
    const result = follow(`turned = torch.zeros(64, 64, 1, 3).cuda() * np.load("poses.npz")["all"][0, :3, :3]`);
    expect(result.shape("turned")).toEqual([64, 64, 3, 3]);
  });

  test("indices that come with offsets are flat", () => {
    const result = follow(`batch_size, model = 8, nn.EmbeddingBag(500, 16).cuda()
bags = model(torch.tensor(np.load("a.npz")["ids"]).cuda(), torch.arange(3).cuda())`);
    expect(result.shape("bags")).toEqual([3, 16]);
  });

  test("a copy of the model that is run once and never trained does not make the step partial", () => {
    const result = follow(`model, x = nn.Linear(64, 32).cuda(), torch.zeros(4, 64).cuda()
nn.Linear(64, 32).cuda()(x)
weights = torch.tensor(np.load("counts.npz")["weights"]).cuda()
model(x).sum().backward()${STEP}`);
    expect(result).toMatchObject({ status: "assumed", fits: true });
  });

  test("a set grows in place", () => {
    const { output } = interpret(`seen = same = {1}
seen.update([2, 1], (3,))
seen |= {4}
seen -= {2}
print(same)`);
    expect(output).toBe("{1, 3, 4}\n");
  });

  test("a column's largest value is a count", () => {
    const body = `import pandas
table = torch.zeros(pandas.read_csv("a.csv")["user"].max() + 1, 8).cuda()`;
    expect(follow(body, { "a.csv": "user\n1\n2\n" }).shape("table")).toEqual([1001, 8]);
  });

  test("a dict with a key for each line of a long file has that many", () => {
    const body = `ids = {}
for line in open("names.txt"):
    ids[line.strip()] = 1
table = torch.zeros(len(ids), 8).cuda()`;
    const names = Array.from({ length: 6000 }, (_, index) => `n${index}\n`).join("");
    expect(follow(body, { "names.txt": names }).shape("table")).toEqual([6000, 8]);
  });

  test("a comprehension too long to run has all its items", () => {
    const result = follow(`rows = [[np.power(10, at / 7) * step for step in range(12)] for at in range(20_000)]
table = torch.tensor(rows).cuda()`);
    expect(result.shape("table")).toEqual([20_000, 12]);
    expect(result.status).not.toBe("partial");
  });

  test("a matrix cut from unread data is as large as its slices", () => {
    expect(follow(`pose = torch.Tensor(np.load("poses.npy")[3, :3, :4]).cuda()`).shape("pose")).toEqual([3, 4]);
  });
});

describe("missing data", () => {
  test("a model that is given all of it at once has a row for each", () => {
    const result = follow(`model = nn.Sequential(nn.Linear(40, 64), nn.Linear(64, 7)).cuda()
out = model(pickle.load(open("features.pkl", "rb")))
out.sum().backward()${STEP}`);
    expectWholeStep(result);
    expect(result.shape("out")).toEqual([1000, 7]);
  });

  const weighing = (size) => `weights = pickle.load(open("weights.pkl", "rb"))
weights = weights.cuda()
model = nn.Linear(8, ${size}).cuda()
model(torch.randn(4, 8).cuda()).sum().backward()${STEP}`;

  test("class weights that cannot be read leave the step whole, and the range open", () => {
    const result = follow(weighing(8));
    expectWholeStep(result);
    expect(result.peakRangeBytes[1]).toBeNull();
  });

  test("a layer's size that cannot be read does not", () => {
    expect(follow(weighing("weights.width")).status).toBe("partial");
  });

  test("a folder with only a README holds no data yet", () => {
    const { output } = interpret(`import os, _vramlens\nprint(_vramlens.is_unknown(os.listdir("images")))`, {
      "images/README.md": "Put them here.",
    });
    expect(output).toBe("True\n");
  });
});

describe("libraries", () => {
  test("a graph goes from SciPy into a sparse product", () => {
    const result = follow(`import scipy.sparse as sp
edges = sp.coo_matrix((np.ones(900), (np.arange(900) // 3, np.arange(900) % 300)), shape=(300, 300)) + sp.eye(300)
edges = sp.diags(np.array(edges.sum(1)).flatten()).dot(edges).tocoo().astype(np.float32)
index, entries = torch.from_numpy(np.vstack([edges.row, edges.col])).long(), torch.from_numpy(edges.data)
graph = torch.sparse.FloatTensor(index, entries, torch.Size(edges.shape)).cuda()
model = nn.Linear(300, 16).cuda()
out = graph @ torch.spmm(graph, torch.mm(graph.t(), model(graph)))
whole = graph.to_dense().to_dense()
assert graph.is_sparse and not whole.is_sparse and isinstance(graph, torch.Tensor)
out.sum().backward()${STEP}`);
    expectWholeStep(result);
    expect(result.status).toBe("complete");
    expect(["index", "out", "whole"].map(result.shape)).toEqual([
      [2, 1200],
      [300, 16],
      [300, 300],
    ]);
  });

  test("an operator that is not followed on a sparse tensor is listed", () => {
    const { assumptions } = follow("torch.eye(4).cuda().to_sparse().narrow(0, 0, 2)");
    expect(assumptions).toMatchObject([{ kind: "skipped", message: expect.stringContaining("sparse") }]);
  });

  test.each([
    ["seen = env.reset()", "seen, reward, done, info"],
    ["seen, info = env.reset()", "seen, reward, done, cut, info"],
  ])("gym's release is the one that the script unpacks: %s", (reset, results) => {
    const result = follow(`import gym
env = gym.make("HalfCheetah-v2")
model = nn.Linear(env.observation_space.shape[0], env.action_space.shape[0]).cuda()
${reset}
${results} = env.step(env.action_space.sample())
out = model(torch.FloatTensor(seen).cuda())
out.sum().backward()${STEP}`);
    expectWholeStep(result);
    expect(result.shape("out")).toEqual([6]);
  });

  test("an environment from a package that is not read has guessed spaces", () => {
    const result = follow(`import gym
env = gym.make("Maze-v3")
model = nn.Linear(env.observation_space.shape[0], env.action_space.n).cuda()
model(torch.FloatTensor(env.reset()).cuda()).sum().backward()${STEP}`);
    expectWholeStep(result);
    expect(result.peakRangeBytes[1]).toBeNull();
  });

  test("an installed package picks its backend by a flag that a function sets", () => {
    const files = {
      "__init__.py": `from agents.flags import HAS_PADDLE
if HAS_PADDLE:
    from agents.for_paddle import *
else:
    from agents.for_torch import *`,
      "flags.py": `HAS_PADDLE = None
def detect():
    global HAS_PADDLE
    try:
        import paddle
        HAS_PADDLE = True
    except ImportError:
        HAS_PADDLE = False
detect()`,
      "for_paddle.py": "BACKEND = 'paddle'",
      "for_torch.py": "BACKEND = 'torch'",
    };
    const installed = Object.fromEntries(
      Object.entries(files).map(([name, text]) => [`.venv/lib/python3.12/site-packages/agents/${name}`, text]),
    );
    for (const framework of ["torch", "paddle"])
      expect(interpret(`import agents, ${framework}\nprint(agents.BACKEND)`, installed).output).toBe(`${framework}\n`);
  });

  test("a search of a sparse matrix ends", () => {
    const { output } = interpret(`import _vramlens, scipy.sparse
print(_vramlens.is_unknown((1, 2) in scipy.sparse.dok_matrix((9, 9))))`);
    expect(output).toBe("True\n");
  });

  test("apex's levels halve the activations, and O2 keeps float32 copies", () => {
    const [plain, casting, halved] = ["O0", "O1", "O2"].map((level) =>
      follow(`from apex import amp, optimizers
model = nn.Sequential(nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 8)).cuda()
model, optimizer = amp.initialize(model, optimizers.FusedAdam(model.parameters()), opt_level="${level}")
with amp.scale_loss(model(torch.randn(65536, 512).cuda()).sum(), optimizer) as loss:
    loss.backward()
optimizer.step()`),
    );
    expect(plain.status).toBe("complete");
    for (const { peakAllocatedBytes, optimizerBytes } of [casting, halved]) {
      expect(peakAllocatedBytes).toBeLessThan(0.7 * plain.peakAllocatedBytes);
      expect(optimizerBytes).toBe(plain.optimizerBytes);
    }
    expect(halved.parameterBytes / plain.parameterBytes).toBeCloseTo(1.5, 1);
  });

  test("a script that can do without apex does", () => {
    expect(interpret("try:\n    from apex import amp\nexcept ImportError:\n    print('none')\n").output).toBe("none\n");
  });

  test("a script may replace one of OpenCV's readers with a call of the other", () => {
    const result = follow(`import cv2
cv2.imread = lambda name: cv2.imdecode(np.fromfile(name, np.uint8), cv2.IMREAD_COLOR)
image = torch.from_numpy(cv2.resize(cv2.imread("a.jpg"), (64, 48))).cuda()`);
    expect(result.shape("image")).toEqual([48, 64, 3]);
  });
});
