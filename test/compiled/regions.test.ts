// What a compiled region saves and allocates, on graphs small enough to work out. test/compiled/measured.slow.test.ts has the GPU's word.
import { describe, expect, test, vi } from "vitest";
import { compile } from "../../server/tensor/compiled/program";
import { estimateText } from "../support/estimate";

vi.mock("../../server/tensor/compiled/program", { spy: true });

const MIB = 2 ** 20;
/** `x` and everything of its size take 64 MiB. */
const script = (
  body,
  { call = "f(x).sum().backward()", decorator = "@torch.compile", setup = "" } = {},
) => `import torch
import torch.nn.functional as F
from torch.utils.checkpoint import checkpoint
x = torch.randn(16384, 1024, device="cuda", requires_grad=True)
w = torch.nn.Parameter(torch.randn(1024, 1024, device="cuda"))
${setup}
${decorator}
def f(x):
    ${body.split("\n").join("\n    ")}
for _ in range(3):
    ${call}
    x.grad = w.grad = None
`;
/** In tensors of that size, beside `x`. */
const saved = (body, options?) => {
  const { lines, errors, status } = estimateText(script(body, options));
  expect([errors, status]).toEqual([[], options?.decorator === "" ? "complete" : "assumed"]);
  return (
    Math.round((4 * lines.reduce((sum, { line, savedBytes }) => sum + (line > 5 ? savedBytes : 0), 0)) / (64 * MIB)) / 4
  );
};

describe("what is saved", () => {
  test.each([
    ["a pointwise chain is computed again from its input", "return x.cos().sin().exp().tanh().sum()", 3, 0],
    ["a product is not", "return F.gelu(x @ w).sin().sum()", 2, 1],
    ["dropout keeps a byte for each element", "return F.dropout(x.sin(), 0.5).sum()", 0.25, 0.25],
    ["a ReLU that no product reads keeps only its mask", "return (x @ w).relu().sum()", 1, 0.25],
    ["what a backward product reads is kept", "return (x.sin() @ w).sum()", 1, 1],
  ])("%s", (_, body, eager, compiled) => {
    expect([saved(body, { decorator: "" }), saved(body)]).toEqual([eager, compiled]);
  });

  test("a cast that feeds three products is made once", () => {
    const body = `with torch.autocast("cuda", torch.bfloat16):\n    y = x * 2\n    return (y @ w).sum() + (y @ w.T).sum() + (y @ w.flip(0)).sum()`;
    expect([saved(body, { decorator: "" }), saved(body)]).toEqual([1.5, 0.5]);
  });

  const BLOCKS = "def block(y):\n    return F.gelu(y @ w) @ w";
  test.each([true, false])(
    "checkpointing inside keeps what lies between the stretches (reentrant: %s)",
    (reentrant) => {
      const body = `for _ in range(4):\n    x = checkpoint(block, x, use_reentrant=${reentrant ? "True" : "False"})\nreturn x.sum()`;
      expect(saved(body, { setup: BLOCKS })).toBe(3);
    },
  );

  test("a loop is unrolled, however alike its passes are", () => {
    expect(saved("for _ in range(20):\n    x = block(x)\nreturn x.sum()", { setup: BLOCKS })).toBe(59);
  });

  test("checkpointing around a region keeps only its inputs", () => {
    const call = "checkpoint(f, x, use_reentrant=False).sum().backward()";
    const beforeBackward = (options) =>
      estimateText(script("return block(x).sum()", { setup: BLOCKS, ...options })).beforeBackwardBytes;
    expect(Math.round((beforeBackward({}) - beforeBackward({ call })) / MIB)).toBe(128);
  });

  test("a memory budget trades saved tensors for products", () => {
    const body = "for _ in range(4):\n    x = block(x)\nreturn x.sum()";
    const at = (budget) =>
      saved(body, { setup: `${BLOCKS}\ntorch._functorch.config.activation_memory_budget = ${budget}` });
    expect([at(1), at(0)]).toEqual([11, 0]);
    expect(at(0.5)).toBeGreaterThan(2);
    expect(at(0.5)).toBeLessThanOrEqual(5.5);
  });
});

describe("graph breaks", () => {
  const broken = (statement) => `y = x.sin()\n${statement}\nreturn y.cos().sum()`;
  test.each([
    ["pass", 0],
    ["y.max().item()", 1],
    ["if y.isnan().any(): raise ValueError", 1],
    ["if torch.rand([]) > 2 * torch.rand([]): pass", 1],
    ["torch._dynamo.graph_break()", 1],
    ["torch.compiler.disable(print)(1)", 1],
    ["print('here')", 1],
    ["import logging; logging.getLogger('train').info('here')", 1],
    ["import time; time.time()", 1],
    ["import warnings; warnings.warn('here')", 1],
    ["with torch.profiler.record_function('here'): pass", 0],
  ])("after %s, %d of the tensors in between is saved", (statement, count) => {
    expect(saved(broken(statement))).toBe(count);
  });

  test("fullgraph=True captures a value in place of breaking", () => {
    expect(saved(broken("y.max().item()"), { decorator: "@torch.compile(fullgraph=True)" })).toBe(0);
  });

  test("a function with one inside is compiled apart from its caller", () => {
    const setup = "def g(y):\n    z = y.cos()\n    print()\n    return z.cos()";
    expect(saved("return g(x.sin()).sin().sum()", { setup })).toBe(3);
  });

  test("one in a loop leaves that function as eager code, but not those that it calls", () => {
    const loop = (step) => `for _ in range(2):\n    x = ${step}\n    print()\nreturn x.sum()`;
    const setup = "def g(y):\n    return y.sin().sin().sin()";
    expect([saved(loop("x.sin().sin().sin()")), saved(loop("g(x)"), { setup })]).toEqual([5, 1]);
  });

  test("a function that uses a recurrent layer is left as eager code", () => {
    const setup = "gru = torch.nn.GRU(8, 8).cuda().requires_grad_(False)";
    expect(saved('gru(torch.ones(2, 8, device="cuda"))\nreturn x.sin().sin().sin().sum()', { setup })).toBe(2);
  });

  test.each(["True", "False"])("one inside a checkpoint leaves it as eager code (reentrant: %s)", (reentrant) => {
    const setup = "def g(y):\n    y = F.gelu(y @ w)\n    print()\n    return y @ w";
    const body = `for _ in range(4):\n    x = checkpoint(g, x, use_reentrant=${reentrant})\nreturn x.sum()`;
    // As an optimizer's state does, this puts the peak in the steps after the one that finds the break.
    const call = "f(x).sum().backward(); state = torch.empty(2**26, device='cuda')";
    const peak = (decorator) => estimateText(script(body, { setup, decorator, call }));
    const [eager, compiled] = [peak(""), peak("@torch.compile")];
    expect(compiled.errors).toEqual([]);
    expect(compiled.peakAllocatedBytes).toBe(eager.peakAllocatedBytes);
  });

  test("a checkpoint around a region with one finds the same tensors again", () => {
    const setup = "def g(y):\n    z = y.cos()\n    print()\n    return z.cos()";
    const call = "checkpoint(f, x, use_reentrant=False).sum().backward()";
    const { errors, possibleErrors, gradientBytes } = estimateText(script("return g(x @ w).sin()", { setup, call }));
    expect([errors, possibleErrors, gradientBytes]).toEqual([[], [], expect.toSatisfy((bytes) => bytes >= 4 * MIB)]);
  });

  test("only the variables that are still to be read are computed, and they live until the return", () => {
    const peak = (body) => {
      const { peakAllocatedBytes } = estimateText(script(body, { call: "with torch.no_grad(): f(x)" }));
      return Math.floor(peakAllocatedBytes / MIB / 64) - 2;
    };
    expect(peak("a = x + 1\nb = a * a\nprint()\nreturn b.sum()")).toBe(1);
    expect(peak("a = x + 1\nb = a * a\nprint()\nreturn (a * b).sum()")).toBe(2);
    expect(peak("a = x + 1\nprint()\na = a * 2\nprint()\na = a * 2\nprint()\nreturn a.sum()")).toBe(3);
  });

  test("an operand in no variable survives one", () => {
    expect(saved("return (x.sin() * x.max().item()).cos().sum()")).toBe(1);
  });

  test("a disabled function runs as eager code", () => {
    const setup = "@torch.compiler.disable\ndef g(y):\n    return y.cos().sin().exp()";
    expect(saved("return g(x).sum()", { setup })).toBe(2);
  });

  test("is_compiling is true only inside", () => {
    const setup = "assert not torch.compiler.is_compiling()";
    expect(saved("return (x @ w).sin().sum() if torch.compiler.is_compiling() else x.sum()", { setup })).toBe(1);
  });
});

describe("what a region hands on", () => {
  const peak = (body, options?) => Math.round(estimateText(script(body, options)).peakAllocatedBytes / MIB);
  /** The buffer with which a kernel's first run flushes the L2 cache. */
  const TUNING = 60;
  const EVALUATE = { call: "with torch.no_grad(): f(x)" };

  test("intermediates never exist", () => {
    expect(peak("return ((x + 1) * (x - 1)).exp().sum()", EVALUATE)).toBe(68 + TUNING);
  });

  test("a tensor that it stores elsewhere does", () => {
    expect(peak("kept.append(x + 1)\nreturn x.sum()", { ...EVALUATE, setup: "kept = []" })).toBe(68 + 3 * 64);
  });

  test("a write to an input takes no memory", () => {
    expect(peak("x[:8].copy_(w[:8].sin())\nx.mul_(2)\nreturn x.sum()", EVALUATE)).toBe(68 + TUNING);
  });

  test("an output that gets no gradient is given zeros", () => {
    const both = peak("y = x.sin()\nreturn y.sum(), y", { call: "out = f(x); out[0].backward(); del out" });
    expect(both - peak("return x.sin().sum()")).toBe(128);
  });

  test("saved tensors are charged to their own lines and layers", () => {
    const setup = "model = torch.nn.Sequential(torch.nn.Linear(1024, 2048), torch.nn.GELU()).cuda()";
    const { lines, modules } = estimateText(script("y = x @ w\nreturn model(y).sum()", { setup }));
    expect([9, 10].map((number) => lines.find(({ line }) => line === number).savedBytes / MIB)).toEqual([64, 128]);
    expect(modules.find(({ path }) => path === "Sequential.0").savedBytes / MIB).toBe(128);
  });
});

describe("many shapes", () => {
  const text = (shapes) => `import torch
import torch.nn.functional as F
w = torch.nn.Parameter(torch.randn(64, 64, device="cuda"))
filters = torch.nn.Conv1d(64, 64, 3).cuda()
@torch.compile
def f(x):
    y = x @ w
    return filters(((y @ y.mT).softmax(-1) @ y).mT).sin().sum()
for batch, length in ${shapes}:
    f(torch.randn(batch, length, 64, device="cuda")).backward()
`;
  const saved = (shapes) => estimateText(text(shapes)).beforeBackwardBytes;

  test.each([
    ["a length that changes", "[(8, 256), (8, 512), (8, 3000)]", "[(8, 3000)] * 2"],
    ["two sizes that change", "[(8, 256), (4, 600), (16, 2000)]", "[(16, 2000)] * 2"],
    ["a size that changes only later", "[(8, 256), (8, 512), (32, 1024)]", "[(32, 1024)] * 2"],
    ["sizes that grew alike by chance", "[(8, 256), (16, 512), (4, 4000)]", "[(4, 4000)] * 2"],
  ])("with %s, the largest takes what it would alone", (_, shapes, alone) => {
    expect(saved(shapes)).toBe(saved(alone));
  });

  test("are compiled twice, and no more", () => {
    vi.mocked(compile).mockClear();
    saved("[(8, 256), (8, 512), (8, 3000), (8, 300), (8, 1000), (8, 777)]");
    expect(compile).toHaveBeenCalledTimes(2);
  });
});

test.each(["model = torch.compile(model)", "model.compile()"])("after %s, a copy runs its own weights", (statement) => {
  const { gradientBytes, errors } = estimateText(`import copy, torch
model = torch.nn.Linear(1024, 1024, bias=False).cuda()
${statement}
other = copy.deepcopy(model)
x = torch.randn(8, 1024, device="cuda")
(model(x) + other(x)).sum().backward()
`);
  expect([gradientBytes, errors]).toEqual([8 * MIB, []]);
});

test("a gradient taken inside a region leaves that part as eager code, and says so", () => {
  const body = "y = (x @ w).sin().sum()\n(g,) = torch.autograd.grad(y, x)\nreturn y + g.sum()";
  const { assumptions } = estimateText(script(body, { call: "f(x)" }));
  expect(assumptions.map(({ message }) => message)).toContainEqual(expect.stringContaining("as eager code"));
});

describe("the verdict", () => {
  const text = (options = "") => script("return F.gelu(x @ w).sum()", { decorator: `@torch.compile(${options})` });

  test("has a range, and is tentative only when the limit lies in it", () => {
    const { peakAllocatedBytes, peakRangeBytes, isTentative } = estimateText(text());
    expect(isTentative).toBe(false);
    expect(peakRangeBytes[0]).toBeLessThan(peakAllocatedBytes);
    expect(peakRangeBytes[1]).toBeGreaterThan(peakAllocatedBytes);
    const limit = `torch.cuda.set_per_process_memory_fraction(${(peakAllocatedBytes * 0.99) / (81079 * MIB)})`;
    expect(estimateText(`${text()}${limit}\n`)).toMatchObject({ fits: false, isTentative: true });
  });

  test.each(['backend="eager"', "disable=True"])("is that of eager code with %s", (options) => {
    const { peakAllocatedBytes } = estimateText(script("return F.gelu(x @ w).sum()", { decorator: "" }));
    expect(estimateText(text(options))).toMatchObject({ status: "complete", peakAllocatedBytes });
  });

  test("is open for another compiler", () => {
    expect(estimateText(text('backend="tvm"'))).toMatchObject({
      isTentative: true,
      peakRangeBytes: [expect.any(Number), null],
    });
  });
});
