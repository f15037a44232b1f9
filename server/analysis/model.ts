// The ways to train or serve a model, from estimates of small scripts that ship with the package.
import { stateBytes } from "../shared/estimate";
import { estimate } from "../estimate";
import { fitsWithHeadroom, largestBatch } from "../plan/largest-batch";
import { packagePath } from "../shared/assets";
import { InputError } from "../shared/errors";
import { type Estimate, type EstimateRequest, SCHEMA_VERSION } from "../shared/estimate";
import type { ModelTable, ModelUse } from "../shared/model-table";
import type { Files } from "../workspace/files";
import { describeModel } from "../workspace/hub-configs";

const USUAL_LENGTH = 2048;
/** Lengths are searched in multiples of this. */
const LENGTH_UNIT = 128;
/** A size is known to within one part in this many, or better. */
const SEARCH_UNITS = 32;
const FEW_SEQUENCES = 8;
/** The cache is sized over sequences of this length, nearly all of it generated. */
const CACHED_LENGTH = 1024;
const PROMPT_LENGTH = 16;
/** The first step makes the optimizer's state, and the second runs beside it. */
const STEPS = 2;

type Way = Pick<ModelUse, "name" | "title" | "args"> & { script: string };

const LANGUAGE_WAYS: Way[] = [
  { name: "full", title: "Full fine-tuning", script: "finetune.py", args: ["--method", "full"] },
  { name: "lora", title: "LoRA", script: "finetune.py", args: ["--method", "lora"] },
  { name: "qlora", title: "QLoRA", script: "finetune.py", args: ["--method", "qlora"] },
  { name: "inference", title: "Inference", script: "generate.py", args: [] },
];
const DIFFUSION_WAYS: Way[] = [
  { name: "inference", title: "Inference", script: "generate_image.py", args: [] },
  { name: "inference", title: "Inference, offloaded", script: "generate_image.py", args: ["--offload"] },
];

type Estimator = (options: Record<string, number>) => Estimate;

const problemOf = ({ status, reason, assumptions }: Estimate): string | null =>
  status === "none" || status === "partial"
    ? (assumptions.find(({ kind }) => kind === "skipped")?.message ?? reason)
    : null;

/**
 * The largest size that fits, a multiple of `grain` up to `limit`. Each try is a whole estimate, so the search starts
 * where the one at `known` points, and moves in steps of a few percent.
 */
function largestSize(at: (size: number) => Estimate, known: number, grain: number, limit: number): number | null {
  const first = at(known);
  const { peakAllocatedBytes, budgetBytes } = first;
  const fixedBytes = stateBytes(first);
  if (fixedBytes > budgetBytes) return 0;
  const expected = Math.min((known * (budgetBytes - fixedBytes)) / Math.max(1, peakAllocatedBytes - fixedBytes), limit);
  if (expected === limit && fitsWithHeadroom(at(limit))) return limit;
  const unit = grain * 2 ** Math.max(0, Math.floor(Math.log2(expected / grain / SEARCH_UNITS)));
  const largest = largestBatch(Math.ceil(expected / unit) || 1, (units) => at(Math.min(units * unit, limit)));
  if (!largest) return null;
  return largest.isSaturated && limit < Infinity ? limit : Math.min(largest.size * unit, limit);
}

function longestSequence(estimateWith: Estimator, length: number, limit: number): number | null {
  return largestSize((tokens) => estimateWith({ "max-length": tokens }), length, LENGTH_UNIT, limit);
}

function cacheTokens(estimateWith: Estimator, limit: number): number | null {
  const length = Math.min(CACHED_LENGTH, limit);
  const at = (count: number): Estimate =>
    estimateWith({ "max-length": length, "new-tokens": length - PROMPT_LENGTH, "batch-size": count });
  const sequences = largestSize(at, FEW_SEQUENCES, 1, Infinity);
  return sequences === null ? null : sequences * length;
}

/** `base` has the settings; its file and arguments are not used. Throws `InputError` and `Cancelled`. */
export function modelTable(name: string, base: EstimateRequest, files: Files, isCancelled?: () => boolean): ModelTable {
  const model = describeModel(files, name, base.cwd, base.env);
  if (!model) throw new InputError(`${name} is neither a folder with a config.json nor in the Hugging Face cache`);
  const limit = model.maxSequence ?? Infinity;
  const length = Math.min(USUAL_LENGTH, limit);
  const estimates: Estimate[] = [];
  const uses = (model.isPipeline ? DIFFUSION_WAYS : LANGUAGE_WAYS).map((way): ModelUse => {
    const script = packagePath(`examples/model/${way.script}`);
    const argsWith = (options: Record<string, number>): string[] => [
      "--model",
      name,
      ...way.args,
      ...Object.entries(options).flatMap(([option, value]) => [`--${option}`, String(value)]),
    ];
    const made = new Map<string, Estimate>();
    const estimateWith: Estimator = (options) => {
      const [args, key] = [argsWith(options), JSON.stringify(options)];
      const result =
        made.get(key) ?? estimate({ ...base, file: script, args, gpuCount: 1, steps: STEPS }, files, isCancelled);
      made.set(key, result);
      return result;
    };
    const usual: Record<string, number> = model.isPipeline ? {} : { "max-length": length };
    const result = estimateWith(usual);
    estimates.push(result);
    const problem = problemOf(result);
    const isSearched = !problem && !model.isPipeline;
    const longest = isSearched ? longestSequence(estimateWith, length, limit) : null;
    return {
      ...way,
      script,
      args: argsWith(usual),
      peakAllocatedBytes: problem ? null : result.peakAllocatedBytes,
      fits: problem ? null : result.fits,
      longestSequence: longest,
      cacheTokens: isSearched && way.name === "inference" ? longest && cacheTokens(estimateWith, limit) : null,
      problem,
    };
  });
  return {
    schemaVersion: SCHEMA_VERSION,
    model: name,
    gpuName: estimates[0].gpu.name,
    budgetBytes: estimates[0].budgetBytes,
    workload: model.isPipeline ? "one image" : `one sequence of ${length} tokens`,
    maxSequence: model.maxSequence,
    uses,
  };
}
