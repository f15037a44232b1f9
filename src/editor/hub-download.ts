// Fetches one model's config.json into the Hugging Face cache, laid out as huggingface_hub does. This is the only
// use of the network, and it happens only when the user asks.
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

const MODEL_ID = /^(?:\w[\w.-]*\/)?\w[\w.-]*$/;
const COMMIT = /^[0-9a-f]{40}$/;
const MAX_REDIRECTS = 5;
const TIMEOUT_MS = 30_000;

const readTrimmed = (path: string): Promise<string> =>
  readFile(path, "utf8").then(
    (text) => text.trim(),
    () => "",
  );

async function writeAtomically(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.incomplete`, text);
  await rename(`${path}.incomplete`, path);
}

/** Redirects are followed here, since the first response names the commit and the token is for the hub alone. */
async function fetchFile(
  start: URL,
  token: string,
  signal: AbortSignal,
): Promise<{ response: Response; commit: string }> {
  let [url, commit] = [start, ""];
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const headers: Record<string, string> =
      token && url.origin === start.origin ? { authorization: `Bearer ${token}` } : {};
    const response = await fetch(url, { headers, redirect: "manual", signal }).catch(() => {
      throw new Error(`${url.host} could not be reached.`);
    });
    commit ||= response.headers.get("x-repo-commit") ?? "";
    const location = response.headers.get("location");
    if (response.ok || !location) return { response, commit };
    url = new URL(location, url);
  }
  throw new Error("The hub redirected too many times.");
}

/** Returns the file's path. */
export async function downloadConfig(model: string, env = process.env, cancelled?: AbortSignal): Promise<string> {
  if (!MODEL_ID.test(model) || /\.\.|--/.test(model))
    throw new Error(`"${model}" is not the name of a model on the hub.`);
  if (/^(1|on|yes|true)$/i.test(env.HF_HUB_OFFLINE ?? "")) throw new Error("HF_HUB_OFFLINE is set.");
  const home = env.HF_HOME ?? join(env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "huggingface");
  const cache = env.HF_HUB_CACHE ?? env.HUGGINGFACE_HUB_CACHE ?? join(home, "hub");
  const folder = join(cache, `models--${model.replace("/", "--")}`);

  // Moving the reference would hide the files that are already cached from an offline run.
  const reference = join(folder, "refs", "main");
  const cachedCommit = COMMIT.exec(await readTrimmed(reference))?.[0];
  const endpoint = (env.HF_ENDPOINT ?? "https://huggingface.co").replace(/\/+$/, "");
  const url = new URL(`${endpoint}/${model}/resolve/${cachedCommit ?? "main"}/config.json`);
  const token = env.HF_TOKEN ?? (await readTrimmed(join(home, "token")));
  const signal = AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(cancelled ? [cancelled] : [])]);
  const { response, commit } = await fetchFile(url, token, signal);

  if ([401, 403].includes(response.status))
    throw new Error(`${model} is private, gated or misspelt. Log in with "hf auth login".`);
  if (!response.ok) throw new Error(`The hub answered ${response.status} for config.json of ${model}.`);
  const text = await response.text();
  if (!COMMIT.test(commit) || !text.trimStart().startsWith("{"))
    throw new Error("The hub's answer is not a model's configuration.");
  const path = join(folder, "snapshots", cachedCommit ?? commit, "config.json");
  await writeAtomically(path, text);
  if (!cachedCommit) await writeAtomically(reference, commit);
  return path;
}
