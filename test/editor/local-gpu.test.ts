import { chmodSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { detectLocalGpu } from "../../src/editor/local-gpu";
import { temporaryProject } from "../support/project";

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["NVIDIA GeForce RTX 4090, 24564", "rtx4090"],
  ["NVIDIA H100 80GB HBM3, 81559\nNVIDIA T4, 15360", "h100"],
  ["NVIDIA A100-SXM4-40GB, 40960", "a100-40gb"],
  ["NVIDIA GeForce RTX 4060 Ti, 16380", "rtx4060ti-16gb"],
  ["Tesla T4, 15360", "t4"],
  ["NVIDIA GeForce RTX 4090 Laptop GPU, 16376", "16GiB"],
  ["No devices were found", undefined],
])("nvidia-smi's %j is %s", async (output, expected) => {
  const folder = temporaryProject({ "nvidia-smi": `#!/bin/sh\necho '${output}'\n` });
  chmodSync(join(folder, "nvidia-smi"), 0o755);
  vi.stubEnv("PATH", folder);
  expect(await detectLocalGpu()).toBe(expected);
});

test("a machine without nvidia-smi has no GPU", async () => {
  vi.stubEnv("PATH", temporaryProject({}));
  expect(await detectLocalGpu()).toBeUndefined();
});
