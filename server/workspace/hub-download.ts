// Fetches a model's small files into the Hugging Face cache, laid out as huggingface_hub does. This is the only use of
// the network, and it happens only when the user asks.
import { randomUUID } from "node:crypto";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Cancelled, InputError } from "../shared/errors";
import { diskFiles, readIfText } from "./files";
import { hubSettings } from "./hub-settings";

const MODEL_ID = /^(?:\w[\w.-]*\/)?\w[\w.-]*$/;
/** No part starts with a dot, so a name that came from a downloaded file cannot leave the cache. */
const FILE_NAME = /^(?:\w[\w.-]*\/)*\w[\w.-]*$/;
const COMMIT = /^[0-9a-f]{40}$/;
const MAX_REDIRECTS = 5;
/** For each file. A tokenizer can be 30 MB. */
const TIMEOUT_MS = 60_000;

export interface DownloadOptions {
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

async function writeAtomically(path: string, text: string): Promise<void> {
  const temporary = `${path}.${randomUUID()}.incomplete`;
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(temporary, text);
    await rename(temporary, path);
  } catch (error) {
    throw new InputError(`The Hugging Face cache cannot be written: ${(error as Error).message}`);
  }
}

/** Redirects are followed here, since the first response names the commit and the token is for the hub alone. */
async function fetchFile(
  start: URL,
  token: string,
  cancelled?: AbortSignal,
  method = "GET",
): Promise<{ status: number; text: string; commit: string }> {
  const signal = AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(cancelled ? [cancelled] : [])]);
  let [url, commit] = [start, ""];
  const fail = (): never => {
    throw cancelled?.aborted ? new Cancelled() : new InputError(`${url.host} could not be reached.`);
  };
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const headers: Record<string, string> =
      token && url.origin === start.origin ? { authorization: `Bearer ${token}` } : {};
    const response = await fetch(url, { method, headers, redirect: "manual", signal }).catch(fail);
    commit ||= response.headers.get("x-repo-commit") ?? "";
    const location = response.headers.get("location");
    if (response.ok || !location) return { status: response.status, text: await response.text().catch(fail), commit };
    url = new URL(location, url);
  }
  throw new InputError("The hub redirected too many times.");
}

/**
 * Fetches text files, such as "unet/config.json", that the repository has and the cache lacks. Returns the folder that
 * holds them, or undefined if there are none. Throws `InputError` or `Cancelled`.
 */
export async function downloadFiles(
  model: string,
  names: readonly string[],
  { env = process.env, signal }: DownloadOptions = {},
): Promise<string | undefined> {
  if (!MODEL_ID.test(model) || /\.\.|--/.test(model))
    throw new InputError(`"${model}" is not the name of a model on the hub.`);
  const { endpoint, cache, token, offlineSwitch } = hubSettings(env);
  if (offlineSwitch) throw new InputError(`Nothing is downloaded while ${offlineSwitch} is set.`);
  if (!URL.canParse(endpoint)) throw new InputError(`HF_ENDPOINT is not an address: ${endpoint}`);
  const repository = join(cache, `models--${model.replace("/", "--")}`);

  // Moving the reference would hide the files that are already cached from an offline run.
  const reference = join(repository, "refs", "main");
  let revision = COMMIT.exec(readIfText(diskFiles, reference).trim())?.[0];
  for (const file of names) {
    if (!FILE_NAME.test(file)) throw new InputError(`"${file}" is not the name of a file on the hub.`);
    if (revision && diskFiles.kind(join(repository, "snapshots", revision, file)) === "file") continue;
    const url = new URL(`${endpoint}/${model}/resolve/${revision ?? "main"}/${file}`);
    const { status, text, commit: named } = await fetchFile(url, token, signal);
    if (status === 404) continue;
    if (status === 401 || status === 403)
      throw new InputError(`${model} is private, gated or misspelt. Log in with "hf auth login".`);
    if (status !== 200) throw new InputError(`The hub answered ${status} for ${file} of ${model}.`);
    // huggingface_hub asks for the commit with HEAD, and some mirrors name it only then.
    const commit: string = revision ?? (named || (await fetchFile(url, token, signal, "HEAD")).commit);
    if (!COMMIT.test(commit) || (file.endsWith(".json") && !/^\s*[{[]/.test(text)))
      throw new InputError(`The hub's answer is not ${file} of ${model}.`);
    await writeAtomically(join(repository, "snapshots", commit, file), text);
    if (!revision) await writeAtomically(reference, (revision = commit));
  }
  return revision && join(repository, "snapshots", revision);
}
