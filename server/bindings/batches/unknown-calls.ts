// What a call into code that is not followed is known to give all the same.
import { assume, classOf, type Kwargs, PySequence, run, str, types, Unknown, type Value } from "../../python";
import { asWidth } from "../../python/runtime/counts";
import { afterOperation, asRows, TensorValue, UnreadArray } from "../bridge";
import { namedBatchSize } from "./sizes";

const PLAIN = new Set([types.int, types.float, types.bool, types.str, types.none]);

/** What a class that is not read made of keywords alone, as `HParams(width=512)` does. */
class KeywordRecord extends Unknown {
  constructor(
    cause: Unknown,
    private readonly keywords: Kwargs,
  ) {
    super(cause.reason, cause.place);
    this.remedy = cause.remedy;
  }

  override knownAttribute(name: string): Value | undefined {
    const assigned = this.attrs?.get(name);
    if (assigned !== undefined || !this.keywords.has(name)) return assigned;
    assume(`What this makes is taken to keep its keywords as they are: ${this.reason}.`, this.remedy, this.place);
    return this.keywords.get(name);
  }
}

const isPlain = (value: Value): boolean =>
  PLAIN.has(classOf(value)) || (value instanceof PySequence && value.items.every(isPlain));

export function movesToDevice(path: string, args: Value[]): boolean {
  const isDevice = (argument: Value): boolean =>
    !(argument instanceof TensorValue) && /cuda|gpu|^\d+$/.test(str(argument));
  return path.endsWith(".cuda") || (path.endsWith(".to") && args.some(isDevice));
}

/** What goes to the GPU in a loop, outside any layer, is a batch. Its size is its own, or else the script's. */
function asBatch(owner: Unknown): UnreadArray | undefined {
  if (!run.loop || run.host.progress().isInsideLayer || owner.reason.startsWith("it follows")) return undefined;
  return asRows(owner, namedBatchSize);
}

export function resultOfUnknown(callee: Unknown, args: Value[], kwargs: Kwargs | undefined): Unknown | undefined {
  const { owner, path = "", isInert } = callee;
  const name = path.slice(path.lastIndexOf(".") + 1);
  if (isInert) return undefined;
  if (args.length === 0 && kwargs && /^[A-Z]/.test(name) && [...kwargs.values()].some(isPlain)) {
    const plain = new Map([...kwargs].filter(([, value]) => isPlain(value)));
    return Object.assign(new KeywordRecord(callee, plain), { place: run.place });
  }
  if (!(owner instanceof Unknown)) return undefined;
  if (name === "size" && typeof args[0] === "number" && args[0] !== 0) return asWidth(callee.derive());
  const isBatch = owner instanceof UnreadArray && owner.batchSize !== undefined;
  const moved = !isBatch && movesToDevice(path, [...args, ...(kwargs?.values() ?? [])]) ? asBatch(owner) : undefined;
  const result = moved
    ? Object.assign(moved, { namedAt: owner.namedAt })
    : afterOperation(name, owner, [owner, ...args], kwargs);
  if (/^(max|nunique)$/.test(name)) result.isCount = true;
  return result;
}
