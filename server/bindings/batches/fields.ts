// Hands a loader's batch over from behind the firewall. Each member that could not be read becomes a field: the first
// run learns its shape from what the model does with it, and the next is given a tensor of that shape from the start.
import {
  behindFirewall,
  call,
  classOf,
  guessChoice,
  PyDict,
  PySequence,
  run,
  Unknown,
  str,
  type Value,
} from "../../python";
import { session } from "../../tensor";
import type { Place } from "../../shared/place";
import { type Field, stacked, UnreadArray, unwrap } from "../bridge";
import type { Axis } from "../bridge/outline";
import { context } from "../framework";
import { dataSize, guessedSizes } from "./sizes";

/** Steps for making one batch. */
const BATCH_STEPS = 600_000;
const MAX_NESTING = 3;
/** A longer list holds one item for each sample, such as a file's name. */
const MAX_MEMBERS = 16;

/** Where the script takes batches, and what the first held. */
export interface BatchSite {
  place: Place;
  size: number;
  /** Why a shape had to be guessed, if one was. */
  reason: string | undefined;
  /** Only sizes were guessed, and no whole shape. */
  hasOnlySizeGuesses: boolean;
  /** By path. Undefined for what is no tensor. */
  members: Map<string, { shape: readonly number[]; dtype: string } | undefined>;
}

const newBatches = () => ({
  sites: new Map<string, BatchSite>(),
  fields: new Map<string, Field>(),
  /** Of the last batch that was loaded before any backward pass. */
  firstTrainedSize: undefined as number | undefined,
  /** The first input that was made up, for a script with no data loader. */
  firstStandIn: undefined as (Place & { size: number }) | undefined,
  latestSize: undefined as number | undefined,
  /** Of the batch being made. */
  dataset: "",
  labelReason: undefined as string | undefined,
});

export const batches = (): ReturnType<typeof newBatches> => run.state(newBatches);

/** A shape without its batch, and a type, as a guess spells them: "tokens,21:float32". */
export const spellShape = (sizes: Axis["size"][], dtype: string): string => `${sizes.join()}:${dtype}`;

function tensorFor(array: UnreadArray, id: string, spelled: string): Value {
  const [sizes, dtype] = spelled.split(":");
  const guessed = sizes.split(",").filter(Boolean);
  const [batch, ...stated] = array.outline?.axes ?? [];
  const withSequence = spellShape(["tokens", ...guessed], dtype);
  const withoutSequence = spellShape(
    guessed.filter((size) => size !== "tokens"),
    dtype,
  );
  const others =
    stated.length > 0 ? [] : guessed.includes("tokens") ? [withoutSequence] : guessed.length <= 1 ? [withSequence] : [];
  guessChoice(id, array.reason, [spelled, ...others]);
  // A layer that works on the last axis says nothing of how many come before it.
  if (others[0] === withSequence && dtype !== "int64") run.doubts.open("both");
  const shape = guessed.map((size, axis) => {
    const own = stated[axis]?.size;
    return typeof own === "number" ? own : Number(size) || dataSize(size, array.reason, false);
  });
  const leading = typeof batch?.size === "number" ? batch.size : (array.batchSize ?? 1);
  return run.host.declareTensor({
    shape: [leading, ...shape],
    dtype: array.dtype ?? dtype,
    isOnDevice: context.framework?.name === "paddle",
  });
}

class Handover {
  constructor(
    private readonly dataset: string,
    private readonly site: BatchSite,
    /** The last batch may be smaller than the first. */
    private readonly size: number,
  ) {}

  /** Changes containers in place, since they may be of the script's own classes. */
  visit(value: Value, path: string, depth: number): Value {
    if (value instanceof Unknown) return this.record(path, this.field(value, path, depth === 0));
    const inner = (item: Value, key: Value): Value => this.visit(item, `${path}/${str(key)}`, depth + 1);
    const items = value instanceof PySequence ? value.items : [];
    const isPerSample = depth > 0 && items.length === this.size && items.every((item) => item === items[0]);
    if (depth >= MAX_NESTING || isPerSample || items.length > MAX_MEMBERS) return this.record(path, value);
    if (value instanceof PySequence) value.items = items.map(inner);
    else if (value instanceof PyDict) for (const [key, item] of value.entries()) value.set(key, inner(item, key));
    else this.record(path, value);
    return value;
  }

  private record(path: string, value: Value): Value {
    const tensor = unwrap(value);
    if (!this.site.members.get(path))
      this.site.members.set(path, tensor && { shape: tensor.shape, dtype: tensor.dtype.name });
    return value;
  }

  private field(value: Unknown, path: string, mayHoldFields: boolean): Value {
    if (value.isInert) return value;
    const { site } = this;
    const id = `batch:${this.dataset}${path}`;
    const own =
      value instanceof UnreadArray && value.outline?.axes.length
        ? value
        : stacked(new Unknown(value.reason, value.place), this.size);
    const array = Object.assign(UnreadArray.like(own, own.outline), { batchSize: this.size });
    site.reason ??= value.reason;
    site.hasOnlySizeGuesses = false;
    const spelled = run.options.overrides?.[id];
    if (typeof spelled === "string") return tensorFor(array, id, spelled);
    if (!array.outline) return array;
    const made = new Map<string | number, Value>();
    const member = (key: string | number): Value => {
      site.members.delete(path);
      if (!made.has(key))
        made.set(
          key,
          this.record(`${path}/${key}`, this.field(new Unknown(value.reason, value.place), `${path}/${key}`, false)),
        );
      return made.get(key) ?? null;
    };
    const { outline, dtype } = array;
    array.field = { id, outline, dtype, isSolved: false, hint: undefined, member: mayHoldFields ? member : undefined };
    if (!batches().fields.get(id)?.isSolved) batches().fields.set(id, array.field);
    return array;
  }
}

/** Makes a batch of `size` samples of `dataset` by calling `produce`. */
export function loadBatch(produce: Value, dataset: Value, size: number): Value {
  const state = batches();
  const { place } = run;
  const { uses } = guessedSizes();
  const name = classOf(dataset).name;
  Object.assign(state, { dataset: name, latestSize: size, labelReason: undefined });
  if (session.log.backwardCount === 0) state.firstTrainedSize = size;
  const batch = behindFirewall(BATCH_STEPS, () => {
    const { isMakingBatch } = run;
    run.isMakingBatch = true;
    try {
      return call(produce, []);
    } finally {
      run.isMakingBatch = isMakingBatch;
    }
  });
  if (run.isMuted) {
    run.loadedBatchSize = size;
    return batch;
  }
  const key = `${place.file}:${place.line}`;
  const site = state.sites.get(key) ?? { place, size, reason: undefined, hasOnlySizeGuesses: true, members: new Map() };
  state.sites.set(key, site);
  if (guessedSizes().uses > uses) site.reason ??= guessedSizes().latestReason;
  if (state.labelReason) Object.assign(site, { reason: site.reason ?? state.labelReason, hasOnlySizeGuesses: false });
  return new Handover(name, site, size).visit(batch, "", 0);
}

/** Labels are mostly read or drawn at run time. If the model rejects that, the field is left for the loss to shape. */
export function isLabel(sample: Unknown): boolean {
  if (sample instanceof UnreadArray && sample.outline?.axes.length) return false;
  const state = batches();
  if (guessChoice(`labels:${state.dataset}`, sample.reason, ["one each", "arrays"]) !== "one each") return false;
  state.labelReason ??= sample.reason;
  return true;
}
