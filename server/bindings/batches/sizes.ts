// The sizes that only data can tell. Each has one guess for the whole run, so that every read of it agrees.
import { assume, DATA_GUESS, guessSize, run } from "../../python";
import { namedSizes } from "./named-sizes";

interface Role {
  /** The first is taken, unless the script names a size. The others are tried if the model rejects it. */
  usual: number[];
  names?: RegExp;
  /** The script's own size is what it resizes to, so it is no reason to change the first guess. */
  isResized?: boolean;
  says(size: number): string;
}

const SIDE = /(^|_)(img|image|input|crop|patch|fine|load)_?(size|shape|res|resolution)$|^_*resolution$|^imgsz$/i;
const DEFAULT_SAMPLING_RATE = 16_000;

const LENGTH =
  /(seq|sequence|context|ctx|max|input|text|window)_?(len|length)$|(block|win|window|pad)_size$|^_*bptt$|n(um)?_?points?$/i;

const ROLES: Record<string, Role | undefined> = {
  tokens: {
    usual: [128, 32, 512],
    names: LENGTH,
    says: (size) => `A sequence is taken to be ${size} long`,
  },
  features: {
    usual: [16, 3, 64],
    names: /^_*(enc_in|c_in|(n|num|in|input)_?(features|feats|vars|channels)|(input|in|feat|feature)_?dim)$/i,
    says: (size) => `A row is taken to have ${size} features`,
  },
  side: {
    usual: [224, 256, 32, 64, 128, 512],
    names: SIDE,
    says: (size) => `An input is taken to be ${size} x ${size}`,
  },
  nodes: {
    usual: [32],
    names: /^_*n(um)?_?(nodes?|joints?|vertex|route)$/i,
    says: (size) => `A graph is taken to have ${size} nodes`,
  },
  depth: { usual: [64, 96, 128, 32], names: SIDE, says: (size) => `A volume is taken to be ${size} on each side` },
  frames: {
    usual: [16, 8, 32],
    names: /^_*(sample_duration|(clip|seq)_?len(gth)?|(n|num)_?frames)$/i,
    says: (size) => `A clip is taken to have ${size} frames`,
  },
  image: {
    usual: [512, 224, 256, 1024, 32],
    names: SIDE,
    isResized: true,
    says: (size) => `An image is taken to be ${size} x ${size}`,
  },
  samples: { usual: [131_072, 16_000, 524_288], says: (size) => `A recording is taken to have ${size} samples` },
  objects: { usual: [8], says: (size) => `An image is taken to show ${size} objects` },
};

const newSizes = () => ({ candidates: new Map<string, number[]>(), uses: 0, latestReason: "" });

/** How often a guessed size has been used, and why the latest had to be guessed. */
export const guessedSizes = (): { uses: number; latestReason: string } => run.state(newSizes);

function candidatesFor(name: string): number[] {
  const { candidates } = run.state(newSizes);
  const { usual = [1], names, isResized } = ROLES[name] ?? {};
  if (!candidates.has(name)) {
    // A patch of a few pixels is a layer's setting, and not the input's size.
    const named = names ? namedSizes(names).filter((size) => names !== SIDE || size > 16) : [];
    candidates.set(name, [...new Set([...(isResized ? [usual[0]] : []), ...named, ...usual])]);
  }
  return candidates.get(name) ?? usual;
}

/** The guess, for code that may yet replace it, as a resize does. Nothing is listed. */
export function peekSize(role: string): number {
  const override = run.options.overrides?.[DATA_GUESS + role];
  return typeof override === "number"
    ? override
    : ROLES[role]?.isResized
      ? ROLES[role].usual[0]
      : candidatesFor(role)[0];
}

/** The guess, which the figures now rest on. Without `isListed`, the caller says so. */
export function dataSize(role: string, reason: string, isListed = true): number {
  const [first, ...candidates] = candidatesFor(role);
  const size = guessSize(reason, first, { id: DATA_GUESS + role, candidates });
  Object.assign(run.state(newSizes), { uses: guessedSizes().uses + 1, latestReason: reason });
  if (isListed) {
    const message = `${ROLES[role]?.says(size) ?? `A size is taken to be ${size}`}: ${reason}.`;
    run.doubts.dataSizeNotes.add(message);
    assume(message);
  }
  return size;
}

/** That of a recording that is not here is the one that the script expects. */
export const samplingRate = (): number => namedSizes(/sampl(e|ing)_?rate$|^_*sr$/i)[0] ?? DEFAULT_SAMPLING_RATE;

/** For data that reaches the GPU by some other way than a data loader. */
export const namedBatchSize = (): number | undefined =>
  run.batchSizes.at(-1)?.size ??
  namedSizes(/^_*((train_)?batch_?size(_per_gpu)?|bs)$/i)[0] ??
  namedSizes(/batch_?size/i)[0];

/** A script that names a length and no image's size gives its two-dimensional convolutions a series for each node. */
export const namesSeriesOnly = (): boolean => namedSizes(LENGTH).length > 0 && namedSizes(SIDE).length === 0;
