import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { downloadConfigurations } from "../../server/workspace/hub-configs";
import { downloadFiles } from "../../server/workspace/hub-download";
import { hubSettings } from "../../server/workspace/hub-settings";
import { temporaryProject } from "../support/project";
import { runPython } from "../support/python";
import { startHub } from "./hub";

const OLD = "b".repeat(40);
const CONFIG = '{"model_type": "bert"}';

const hub = await startHub(CONFIG);
const environment = (files = {}) => ({ HF_ENDPOINT: hub.endpoint, HF_HOME: temporaryProject(files) });
const downloadConfig = async (model, env) => join(await downloadFiles(model, ["config.json"], { env }), "config.json");

test("huggingface_hub finds the downloaded file in its cache", async () => {
  const env = environment({ token: "secret\n" });
  const path = await downloadConfig("org/gated", env);
  const lookUp = "from huggingface_hub import try_to_load_from_cache as f; print(f('org/gated', 'config.json'))";
  expect(runPython(["-c", lookUp], { env: { ...env, HF_HUB_OFFLINE: "1" } }).trim()).toBe(path);
  expect(readFileSync(path, "utf8")).toBe(CONFIG);
});

test("a mirror that names the commit only in answer to HEAD will do", async () => {
  expect(await downloadConfig("org/mirrored", environment())).toContain("a".repeat(40));
});

test("a revision that is already cached stays the current one", async () => {
  const env = environment({ "hub/models--org--model/refs/main": OLD });
  expect(await downloadConfig("org/model", env)).toContain(OLD);
  expect(readFileSync(join(env.HF_HOME, "hub/models--org--model/refs/main"), "utf8")).toBe(OLD);
});

test("files are fetched where they exist, and cached ones are not fetched again", async () => {
  const options = { env: environment() };
  const names = ["config.json", "tokenizer.json", "unet/config.json"];
  const folder = await downloadFiles("org/model", names, options);
  expect(readdirSync(folder, { recursive: true }).sort()).toEqual(["config.json", "unet", "unet/config.json"]);
  hub.requests.length = 0;
  await downloadFiles("org/model", names, options);
  expect(hub.requests).toEqual([expect.stringContaining("tokenizer.json")]);
  await expect(downloadFiles("org/model", ["../x.json"], options)).rejects.toThrow("not the name of a file");
});

test("the variables mean what they mean to huggingface_hub", () => {
  const home = temporaryProject({ "a/token": "first\n", "other-token": " second\r\n" });
  const cases = [
    {},
    { HF_HOME: "~/a" },
    { HF_HOME: "$HOME/a", HF_HUB_DISABLE_IMPLICIT_TOKEN: "yes", HF_TOKEN: "third" },
    { HF_HOME: "~/a", HF_TOKEN: "", HF_TOKEN_PATH: "~/other-token", HF_HUB_CACHE: "${HOME}/b" },
    { XDG_CACHE_HOME: "~/c", HUGGING_FACE_HUB_TOKEN: "fourth", TRANSFORMERS_OFFLINE: "1" },
    { HUGGINGFACE_HUB_CACHE: "~/d", HF_HUB_OFFLINE: "0", TRANSFORMERS_OFFLINE: "1" },
  ].map((env) => ({ HOME: home, ...env }));
  const program = `
import importlib, json, os, sys
from huggingface_hub import constants
from huggingface_hub.utils import get_token_to_send
for env in json.loads(sys.argv[1]):
    os.environ.clear()
    os.environ.update(env)
    importlib.reload(constants)
    print(constants.HF_HUB_CACHE, get_token_to_send(None) or "", int(constants.HF_HUB_OFFLINE))`;
  const real = runPython(["-c", program, JSON.stringify(cases)])
    .trim()
    .split("\n");
  vi.stubEnv("HOME", home);
  const ours = cases.map(hubSettings).map((it) => `${it.cache} ${it.token} ${it.offlineSwitch ? 1 : 0}`);
  vi.unstubAllEnvs();
  expect(ours).toEqual(real);
});

test.each([
  ["org/missing", {}, "has neither config.json"],
  ["org/gated", {}, "private, gated or misspelt"],
  ["org/gated", { HF_TOKEN: "secret", HF_HUB_DISABLE_IMPLICIT_TOKEN: "1" }, "private, gated or misspelt"],
  ["../outside", {}, "not the name of a model"],
  ["org/model", { HF_HUB_OFFLINE: "1" }, "HF_HUB_OFFLINE"],
])("%s %j fails clearly and writes nothing", async (model, extra, message) => {
  const env = { ...environment(), ...extra };
  await expect(downloadConfigurations(model, { env })).rejects.toThrow(message);
  expect(readdirSync(env.HF_HOME)).toEqual([]);
});
