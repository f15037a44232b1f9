// Wrappers pass every argument on by position, down to `name`, so our functions must take as many as Paddle's do.
import { expect, test } from "vitest";
import { runPython } from "../support/python";
import { estimateText } from "./harness";

const LIST_FUNCTIONS = `
import inspect, json, os, sys
import paddle
counts = {}
for module in (paddle, paddle.nn.functional, paddle.linalg):
    for name in module.__all__:
        function = getattr(module, name)
        if not inspect.isfunction(function):
            continue
        positional = [p.name for p in inspect.signature(function).parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
        if positional[-1:] == ["name"]:
            counts[f"{module.__name__}.{name}"] = len(positional)
print(json.dumps(counts))
sys.stdout.flush()
os._exit(0)`;

const ATTEMPT = `
import paddle

def attempt(label, function, count):
    try:
        function(*[None] * count)
    except Exception as error:
        print(label, error)
`;

test("every function takes all of its real positional arguments", () => {
  const counts = Object.entries<number>(JSON.parse(runPython(["-c", LIST_FUNCTIONS])));
  expect(counts.length).toBeGreaterThan(300);
  const calls = counts.map(([name, count]) => `attempt("${name}", ${name}, ${count})`);
  const complaints = estimateText(ATTEMPT + calls.join("\n")).output.split("\n");
  expect(complaints.some((line) => line.startsWith("paddle.add "))).toBe(true);
  expect(complaints.filter((line) => /too many arguments|positional arguments but/.test(line))).toEqual([]);
}, 60_000);

test("options that a wrapper hands on as None change nothing", () => {
  const { output } = estimateText(`
import paddle
x = paddle.ones([4, 5])
print(paddle.add(x, x, None).shape, paddle.sum(x, axis=0, name=None, out=None).shape)
`);
  expect(output).toBe("[4, 5] [5]\n");
});
