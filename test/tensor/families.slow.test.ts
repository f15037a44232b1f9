import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { estimateText } from "../support/estimate";
import { interpret } from "../support/interpret";
import { python, runPython } from "../support/python";

const fixture = (name) => readFileSync(join(import.meta.dirname, "../fixtures/families", name), "utf8");

describe("against three steps measured on an H200", () => {
  const measured = JSON.parse(fixture("measured.json"));
  const estimateTask = (task) => estimateText(fixture("steps.py"), {}, { args: [task], gpu: "h200", steps: 2, python });

  test.each(measured)("$task", ({ task, peakAllocatedBytes, peakReservedBytes, gradientBytes }) => {
    const result = estimateTask(task);
    expect(result).toMatchObject({ gradientBytes, errors: [], possibleErrors: [] });
    expect(result.status).not.toBe("partial");
    const ratio = result.peakAllocatedBytes / peakAllocatedBytes;
    expect(Math.abs(ratio - 1)).toBeLessThan(0.03);
    expect(Math.abs(result.peakReservedBytes / peakReservedBytes - 1)).toBeLessThan(0.05);
  });
});

describe("gymnasium", () => {
  test("spaces and batches are the installed library's", () => {
    const text = `import gymnasium as gym
for name in ("CartPole-v1", "Pendulum-v1", "Acrobot-v1"):
    env = gym.wrappers.RecordEpisodeStatistics(gym.make(name))
    print(isinstance(env, gym.Env), env.observation_space.shape, env.action_space.shape, env.reset()[0].shape)
envs = gym.vector.SyncVectorEnv([lambda: gym.make("CartPole-v1")] * 4)
envs.reset()
print(int(envs.single_action_space.n), [part.shape for part in envs.step(envs.action_space.sample())[:4]])`;
    expect(interpret(text, {}, { python }).output).toBe(runPython(["-c", text]));
  });
});

describe("Optuna", () => {
  const STEP = `import torch
def step(rows, width, kind):
    model = torch.nn.Linear(width, width).cuda()
    getattr(torch, kind)(model(torch.randn(rows, width, device="cuda"))).sum().backward()
`;

  test("the peak is that of the largest trial", () => {
    const study = estimateText(`${STEP}import optuna
def objective(trial):
    rate = trial.suggest_float("rate", 1e-5, 1e-1, log=True)
    rows, width = trial.suggest_categorical("rows", [65536, 64]), trial.suggest_int("width", 256, 1030, step=256)
    step(rows, width, trial.suggest_categorical("kind", ["neg", "sin"]))
study = optuna.create_study(sampler=optuna.samplers.TPESampler())
study.optimize(objective, n_trials=20)
print(study.best_params, study.best_trial.value)`);
    const largest = estimateText(`${STEP}step(65536, 1024, "neg")\nstep(65536, 1024, "sin")`);
    expect(study).toMatchObject({ status: "assumed", peakAllocatedBytes: largest.peakAllocatedBytes });
  });
});
