import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../../scripts/tools.mjs";
import { temporaryProject } from "../support/project";
import { python } from "../support/python";
import { modelBytes, NOTEBOOK, PROJECT, TRAIN } from "../support/scripts";

const folder = temporaryProject(
  {
    ...PROJECT,
    "hub.py": 'from transformers import AutoModel\nAutoModel.from_pretrained("me/absent").cuda()\n',
    "plain.py": "print(1)\n",
    "unknown.py": TRAIN.replace("args = ", 'size = int(open("size.txt").read())\nargs = ').replace(
      "args.batch_size",
      "size",
    ),
    "compiled.py": TRAIN.replace("Net().cuda()", 'torch.compile(Net().cuda(), backend="tvm")'),
    "notes.ipynb": NOTEBOOK,
    "broken.ipynb": "{",
    "data.bin": new Uint8Array([1, 0, 2]),
    "pyproject.toml": '[tool.vramlens.profiles.huge]\nargs = ["--batch-size", 4000000]\n',
    "bad/pyproject.toml": "[tool.vramlens]\ngpus = 0\n",
    "bad/train.py": TRAIN,
  },
  "我的 project",
);
const vramlens = (...args) =>
  spawnSync(process.execPath, [join(root, "dist/cli.js"), ...args], { cwd: folder, encoding: "utf8" });
const json = (...args) => JSON.parse(vramlens("estimate", "--json", ...args).stdout);

test("the report has the verdict, the breakdown and the heaviest lines", () => {
  const { status, stdout, stderr } = vramlens("estimate", "train.py", "--gpu", "t4");
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toMatch(/^train.py: \d+ MiB peak, fits T4\n/);
  expect(stdout).toMatch(/Weights +32 MiB/);
  expect(stdout).toMatch(/512 MiB +model.py:14 +x = torch.relu\(layer\(x\)\)/);
});

test("a long command does not push the verdict out of sight", () => {
  const args = Array(5).fill(["--batch-size", "16384"]).flat();
  const [title, given] = vramlens("estimate", "train.py", "--gpu", "t4", "--", ...args).stdout.split("\n");
  expect(title).toMatch(/^train.py: \d+ MiB peak, fits T4$/);
  expect(given).toBe(`  with ${args.join(" ")}`);
});

test("with nothing to size, the message names the file of the cause, and what settles it", () => {
  const { stderr } = vramlens("estimate", "--command", "python hub.py", "--python", python);
  expect(stderr).toMatch(/Line 2 of hub.py: This model is left out.* add --download/);
});

test("--json gives bytes, and the script's arguments follow --", () => {
  const result = json("train.py", "--gpu=h100", "--", "--batch-size", "8");
  expect(result).toMatchObject({ schemaVersion: 1, status: "complete", fits: true, parameterBytes: modelBytes() });
  expect(result.peakAllocatedBytes).toBeLessThan(json("train.py", "--gpu=h100").peakAllocatedBytes);
});

test("status 1 means that it surely does not fit a GPU that was named", () => {
  const statusOf = (...args) => vramlens("estimate", ...args).status;
  expect(statusOf("train.py", "--profile", "huge", "--gpu", "t4")).toBe(1);
  expect(statusOf("train.py", "--profile", "huge")).toBe(0);
  const { status, stdout } = vramlens("estimate", "compiled.py", "--gpu", "t4", "--profile", "huge");
  expect(status).toBe(0);
  expect(stdout).toContain("may not fit T4");
});

test("a lower bound says so, and how to settle it", () => {
  const { stdout } = vramlens("estimate", "unknown.py");
  expect(stdout).toMatch(/^unknown.py: at least [^]*lower bound\)\n {2}unknown.py:8: .*\n.*# vramlens: value=/);
});

test("a notebook is estimated, checked and fixed, with places given by cell", () => {
  expect(vramlens("estimate", "notes.ipynb").stdout).toMatch(/512 MiB +notes.ipynb:cell 3:14 /);
  expect(vramlens("check", "notes.ipynb").stdout).toMatch(/cell 5\D+8.*empty-cache-in-loop/);
  const before = json("notes.ipynb").peakAllocatedBytes;
  expect(vramlens("fix", "notes.ipynb", "--apply", "amp").status).toBe(0);
  const { cells } = JSON.parse(readFileSync(join(folder, "notes.ipynb"), "utf8"));
  expect(cells.slice(0, 4)).toEqual(JSON.parse(NOTEBOOK).cells.slice(0, 4));
  expect(cells[4].source).toMatch(/^%%time\n[^]*torch.autocast/);
  expect(json("notes.ipynb").peakAllocatedBytes).toBeLessThan(before);
});

test.each([
  ["", "no command given"],
  ["train.py", "try: vramlens estimate train.py"],
  ["constructor", 'unknown command "constructor"'],
  ["estimate", "no file given"],
  ["estimate missing.py", "missing.py: no such file"],
  ["estimate bad", "bad: is a folder"],
  ["estimate data.bin", "data.bin: is a binary file"],
  ["estimate broken.ipynb", "is not a notebook"],
  ["estimate plain.py", "plain.py: "],
  ["estimate train.py --gpu voodoo2", "voodoo2"],
  ["estimate train.py --gpu --json", "--gpu needs a value"],
  ["estimate train.py --steps 0", "--steps must be a positive integer"],
  ["estimate train.py --device tpu", "--device must be gpu or cpu"],
  ["estimate train.py --batch-size 4", "arguments go after --"],
  ["estimate train.py --python ./nowhere", "no such interpreter"],
  ["estimate train.py --profile tiny", 'unknown profile "tiny"; try huge'],
  ["estimate bad/train.py", "tool.vramlens.gpus must be a positive integer"],
  ["lsp", "needs --stdio"],
])("`vramlens %s` gets one line and status 2", (line, message) => {
  const { status, stdout, stderr } = vramlens(...line.split(" ").filter(Boolean));
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toMatch(/^vramlens: .*\n$/);
  expect(stderr).toContain(message);
});

test("every command has help, and every option is in the manual", () => {
  const manual = readFileSync(join(root, "docs/usage.md"), "utf8");
  const names = [...vramlens("--help").stdout.matchAll(/^ {2}(\w+) {2}/gm)].map(([, name]) => name);
  expect(names).toEqual(expect.arrayContaining(["estimate", "check", "fix", "fit", "record", "lsp", "dap", "gpus"]));
  for (const name of names) expect(vramlens(name, "--help").stdout).toContain(`Usage: vramlens ${name}`);
  for (const [option] of vramlens("estimate", "--help").stdout.matchAll(/--\w+/g)) expect(manual).toContain(option);
  expect(vramlens("--version").stdout).toMatch(/^vramlens \d+\.\d+\.\d+\n$/);
});
