import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { downloadConfig } from "../../src/editor/hub-download";
import { temporaryProject } from "../support/project";
import { runPython } from "../support/python";
import { startHub } from "./hub";

const OLD = "b".repeat(40);
const CONFIG = '{"model_type": "bert"}';

const hub = await startHub(CONFIG);
const environment = (files = {}) => ({ HF_ENDPOINT: hub.endpoint, HF_HOME: temporaryProject(files) });

test("huggingface_hub finds the downloaded file in its cache", async () => {
  const env = environment({ token: "secret\n" });
  const path = await downloadConfig("org/gated", env);
  const lookUp = "from huggingface_hub import try_to_load_from_cache as f; print(f('org/gated', 'config.json'))";
  expect(runPython(["-c", lookUp], { env: { ...env, HF_HUB_OFFLINE: "1" } }).trim()).toBe(path);
  expect(readFileSync(path, "utf8")).toBe(CONFIG);
});

test("a revision that is already cached stays the current one", async () => {
  const env = environment({ "hub/models--org--model/refs/main": OLD });
  expect(await downloadConfig("org/model", env)).toContain(OLD);
  expect(readFileSync(join(env.HF_HOME, "hub/models--org--model/refs/main"), "utf8")).toBe(OLD);
});

test.each([
  ["org/missing", {}, "404"],
  ["org/gated", {}, "private, gated or misspelt"],
  ["../outside", {}, "not the name of a model"],
  ["org/model", { HF_HUB_OFFLINE: "1" }, "HF_HUB_OFFLINE"],
])("%s %j fails clearly and writes nothing", async (model, extra, message) => {
  const env = { ...environment(), ...extra };
  await expect(downloadConfig(model, env)).rejects.toThrow(message);
  expect(readdirSync(env.HF_HOME)).toEqual([]);
});
