// The files that describe a model: where they are, and fetching them. None holds weights.
import { join, resolve } from "node:path";
import { InputError } from "../shared/errors";
import { diskFiles, type Files, readIfText } from "./files";
import { type DownloadOptions, downloadFiles } from "./hub-download";
import { hubSettings } from "./hub-settings";

const PIPELINE_INDEX = "model_index.json";
/** Of sentence-transformers. */
const ENCODER_INDEX = "modules.json";
const PREPROCESSORS = ["tokenizer_config.json", "preprocessor_config.json", "processor_config.json"];
const OF_A_MODEL = ["config.json", "generation_config.json", "adapter_config.json", ...PREPROCESSORS];
const OF_AN_ENCODER = ["sentence_bert_config.json", "config_sentence_transformers.json", "1_Pooling/config.json"];
const OF_A_COMPONENT = ["config.json", "scheduler_config.json", "tokenizer_config.json", "preprocessor_config.json"];

/** Empty if the file is missing or holds no object. */
function readObject(files: Files, path: string): Record<string, unknown> {
  try {
    return { ...(JSON.parse(readIfText(files, path)) as object) };
  } catch {
    return {};
  }
}

export interface ModelDescription {
  isPipeline: boolean;
  /** The most tokens that it has positions for. */
  maxSequence: number | null;
}

/** `name` is a folder, or a model in the cache. Undefined if neither holds a configuration. */
export function describeModel(
  files: Files,
  name: string,
  cwd: string,
  env: NodeJS.ProcessEnv,
): ModelDescription | undefined {
  const repository = join(hubSettings(env).cache, `models--${name.replace("/", "--")}`);
  const cached = join(repository, "snapshots", readIfText(files, join(repository, "refs", "main")).trim());
  const folder = files.kind(resolve(cwd, name)) === "folder" ? resolve(cwd, name) : cached;
  if (files.kind(join(folder, PIPELINE_INDEX))) return { isPipeline: true, maxSequence: null };
  if (!files.kind(join(folder, "config.json"))) return undefined;
  const config = readObject(files, join(folder, "config.json"));
  const text: Record<string, unknown> = { ...config, ...(config.text_config as object | undefined) };
  const limit = text.max_position_embeddings ?? text.n_positions;
  return { isPipeline: false, maxSequence: typeof limit === "number" ? limit : null };
}

/** A model's configuration and its preprocessors', or those of a pipeline's components. Throws `InputError`. */
export async function downloadConfigurations(model: string, options: DownloadOptions = {}): Promise<void> {
  const folder = await downloadFiles(model, [PIPELINE_INDEX, ENCODER_INDEX, ...OF_A_MODEL], options);
  if (!folder) throw new InputError(`${model} has neither config.json nor ${PIPELINE_INDEX} on the hub.`);
  const components = Object.entries(readObject(diskFiles, join(folder, PIPELINE_INDEX)))
    .filter(([, entry]) => Array.isArray(entry) && entry[0])
    .map(([name]) => name);
  const parts = [
    ...components.flatMap((name) => OF_A_COMPONENT.map((file) => `${name}/${file}`)),
    ...(diskFiles.kind(join(folder, ENCODER_INDEX)) ? OF_AN_ENCODER : []),
  ];
  await downloadFiles(model, parts, options);
}
