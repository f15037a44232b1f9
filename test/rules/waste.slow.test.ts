// Each remedy must keep its promise by the estimate, settle its finding, and leave the real training as it was.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { temporaryProject } from "../support/project";
import { python, runPython } from "../support/python";
import { checked, markersIn, wasteCases } from "./waste";

describe.each(["torch", "paddle", "transformers"])("%s", (name) => {
  const pairs: Record<string, string> = {};
  const expected: Record<string, string> = {};

  test.each(wasteCases(name))("%s", (title, text) => {
    const { findings, estimate, mend } = checked(text, { python });
    const [rule] = title.split(":");
    const own = findings.filter((it) => it.rule === rule || !title.includes(":"));
    expect(own.map((it) => `${it.line} ${it.rule} ${it.severity}`)).toEqual(markersIn(text));
    expect(estimate.errors).toEqual([]);
    if (own.length === 0) return expect(estimate.status).not.toBe("partial");

    const mended = mend(own[0]);
    expect(mended.offer.disabled).toBeNull();
    const after = checked(mended.text, { python });
    expect(after.findings.filter((it) => it.rule === rule)).toEqual([]);
    const saving = estimate.peakAllocatedBytes - after.estimate.peakAllocatedBytes;
    if (!/^checkpoint-ineffective|in host memory/.test(title)) expect(saving).toBeGreaterThan(0);
    if (own[0].message.includes("The peak would fall")) expect(own[0].bytes).toBe(saving);
    const changes = title.endsWith("(changes the result)");
    expect(mended.offer.changesNumerics).toBe(changes);

    const id = `case${Object.keys(expected).length}`;
    Object.assign(pairs, { [`${id}.before.py`]: text, [`${id}.after.py`]: mended.text });
    expected[`${id} ${title}`] = changes ? "differs" : "same";
  });

  test("the real framework ends with the same weights, and prints the same", () => {
    const output = runPython([join(import.meta.dirname, "compare_runs.py"), temporaryProject(pairs)]);
    const verdicts = JSON.parse(output);
    expect(Object.keys(verdicts).length).toBeGreaterThan(0);
    expect(Object.fromEntries(Object.keys(expected).map((key) => [key, verdicts[key.split(" ")[0]]]))).toEqual(
      expected,
    );
  });
});

const TRAINS_HEAD = `import torch
from torch import nn
model = nn.Sequential(nn.Linear(8, 1536), nn.Tanh(), nn.Linear(1536, 1536), nn.Tanh(), nn.Linear(1536, 8)).cuda()
head = nn.Linear(8, 3).cuda()
optimizer = torch.optim.SGD(head.parameters(), lr=0.1)
for step in range(3):
    optimizer.zero_grad()
    head(model(torch.randn(256, 8).cuda())).square().mean().backward()
    optimizer.step()
`;

test.each(["model.trunk.layers.requires_grad_(False)", "for p in model.trunk.parameters(): p.requires_grad = False"])(
  "no saving is promised after `%s`, where the model has no such part",
  (freezing) => {
    const { findings, estimate } = checked(TRAINS_HEAD.replace("optimizer =", `${freezing}\n$&`));
    expect(estimate.assumptions).toMatchObject([{ kind: "skipped", line: 5, message: /has no attribute 'trunk'/ }]);
    expect(findings).toEqual([]);
  },
);

test("a large share of a small run is a warning only from four times the least size of a finding", () => {
  const [finding] = checked(TRAINS_HEAD).findings;
  expect(finding).toMatchObject({ rule: "unfrozen-parameters", severity: "warning" });
  expect(checked(TRAINS_HEAD, { thresholdBytes: finding.bytes / 4 }).findings).toHaveLength(1);
  expect(checked(TRAINS_HEAD, { thresholdBytes: finding.bytes / 3 }).findings).toEqual([]);
});

test("a graph that needs no_grad is not also reported by each variable that keeps it", () => {
  const { findings } = checked(`import torch
from torch import nn
model = nn.Sequential(nn.Linear(8, 1024), nn.Tanh(), nn.Linear(1024, 8)).cuda().eval()
for x in torch.utils.data.DataLoader(torch.randn(3 * 4096, 8), batch_size=4096):
    error = model(x.cuda()).square()
    mean = error.mean()
    total = mean + error.max()
    print(total.item())
`);
  expect(findings.map(({ rule }) => rule)).toEqual(["missing-no-grad"]);
});

test("names that share idle memory are said to be unread only after the last use of any", () => {
  const [finding] = checked(`import torch
table = torch.randn(4096, 1024).cuda()
first_row = table[0]
with torch.no_grad():
    print(first_row.sum().item())
result = torch.randn(8192, 1024).cuda()
`).findings;
  expect(finding.message).toMatch(
    /^`\w+` and `\w+` keep 16 MiB through the peak, though nothing reads them after line 5/,
  );
});
