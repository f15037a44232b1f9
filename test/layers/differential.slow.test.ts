import { beforeAll, describe, expect, test } from "vitest";
import { python, runPython } from "../support/python";
import { estimateProgram, estimateText, FIXTURES } from "./harness";

const withRealTorch = (args) => JSON.parse(runPython(args, { cwd: FIXTURES, env: { OMP_NUM_THREADS: "1" } }));

describe("programs print what they print with real PyTorch", () => {
  const programs = ["layers", "sequences", "modules", "loaders", "distributions", "optimizers"].map(
    (name) => `${name}.py`,
  );
  const INSTALLED = ["distributions.py", "installed_parts.py"];
  let real;
  beforeAll(() => {
    real = withRealTorch(["run_real.py", ...programs, "installed_parts.py"]);
  }, 60_000);

  test.each([...programs.map((program) => [program]), ...INSTALLED.map((program) => [program, python])])(
    "%s",
    (program, installed) => {
      const { output, assumptions } = estimateProgram(program, undefined, { python: installed });
      expect(assumptions.filter(({ kind }) => kind === "skipped")).toEqual([]);
      expect(output.split("\n")).toEqual(real[program].split("\n"));
    },
  );
});

describe("a step holds the temporaries that it holds with real PyTorch", () => {
  const PARAMETER_BYTES = 128 * 128 * 4;
  const optimizers = "SGD Adam AdamW Adamax NAdam RAdam Adagrad Adadelta RMSprop ASGD Adafactor".split(" ");
  const calls = ["True", "False"].flatMap((foreach) =>
    optimizers.flatMap((name) =>
      ["", ", weight_decay=0.1"].map((more) => `${name}(params, foreach=${foreach}${more})`),
    ),
  );
  calls.push("SGD(params, foreach=False, momentum=0.9, nesterov=True)", "AdamW(params, fused=True)", "Muon(params)");
  calls.push("Adam(params, foreach=True, amsgrad=True, maximize=True)", "Rprop(params, foreach=False)");
  let real;
  beforeAll(() => {
    real = withRealTorch(["step_peak.py", ...calls]);
  }, 60_000);

  test.each(calls)("%s", (call) => {
    const { peak } = estimateText(`
params = [torch.nn.Parameter(torch.randn(128, 128, device="cuda")) for _ in range(3)]
for param in params:
    param.grad = torch.randn(128, 128, device="cuda")
optimizer = torch.optim.${call}
optimizer.step()
optimizer.step()`);
    // Scalars and Adafactor's rows and columns are not modelled as temporaries.
    expect(peak.breakdown.temporary / PARAMETER_BYTES).toBeCloseTo(real[call] / PARAMETER_BYTES, 1);
  });
});
