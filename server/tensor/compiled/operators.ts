// What kind of operator a compiler sees in each of the eager primitives.
import { pointwiseTable } from "../ops/derivatives";
import type { Tensor } from "../tensor";
import { CHEAP, type OpKind, type Traits } from "./graph";

export interface Treatment {
  kind: OpKind;
  traits: Traits;
}

const POINTWISE: Treatment = { kind: "pointwise", traits: CHEAP };
const REDUCTION: Treatment = { kind: "reduction", traits: CHEAP };
const KERNEL: Treatment = { kind: "kernel", traits: {} };

const FAMILIES: [string, Treatment][] = [
  ["Clone ToCopy CopyBackwards CopySlices MaskedFill Triangle Prelu GatedBackward", POINTWISE],
  [
    "Index IndexSelect Gather Glu Shuffle AsStrided",
    { kind: "pointwise", traits: { isCheap: true, movesElements: true } },
  ],
  [
    "Embedding Cat Stack Repeat Flip Roll ConstantPad DiagEmbed Im2Col",
    { kind: "pointwise", traits: { movesElements: true } },
  ],
  ["Pool PoolBackward GridSampler", { kind: "pointwise", traits: { movesElements: true, rereads: true } }],
  ["Embed", { kind: "pointwise", traits: { movesElements: true, writesPart: true } }],
  ["Sum Mean Amax Amin Pick Norm Var Std Logsumexp Prod", REDUCTION],
  ["Scatter IndexPut IndexWrite Col2Im MaxUnpool cumsum cumprod", { kind: "scatter", traits: {} }],
];

const BY_NAME = new Map(FAMILIES.flatMap(([names, family]) => names.split(" ").map((name) => [name, family] as const)));

/** A primitive without a gradient has no name, and is known by its sizes. An unfamiliar one is a library call. */
export function treatmentOf(name: string | undefined, inputs: readonly Tensor[], output: Tensor): Treatment {
  if (name !== undefined) return BY_NAME.get(name) ?? (pointwiseTable().has(name) ? POINTWISE : KERNEL);
  return inputs.some((input) => input.numel > output.numel) ? REDUCTION : POINTWISE;
}

/** For the part of a backward formula that only allocates, and so says nothing of itself. */
export function backwardTreatmentOf(name: string): Treatment {
  const forward = BY_NAME.get(name);
  if (forward?.traits.movesElements) return forward;
  return forward || pointwiseTable().has(name) ? POINTWISE : KERNEL;
}

const KEEP_ORDER = new Set(["View", "UnsafeView", "Alias", "Squeeze", "Unsqueeze", "Expand", undefined]);

export function viewTraits(name: string | undefined): Traits {
  return KEEP_ORDER.has(name) ? CHEAP : { isCheap: true, movesElements: true };
}

const PRODUCTS = new Set(["Mm", "Addmm", "Bmm", "Baddbmm"]);

export function isProduct(name: string | undefined): boolean {
  return name !== undefined && PRODUCTS.has(name);
}

/** As PyTorch counts them when it chooses what to compute again. Other kernels count as free. */
export function flopsOf(name: string | undefined, inputs: readonly Tensor[], output: Tensor): number {
  if (isProduct(name)) return 2 * output.numel * inputs[inputs.length - 1].size(-2);
  if (name === "Convolution") return (2 * output.numel * inputs[1].numel) / inputs[1].shape[0];
  return name?.endsWith("Attention") ? 4 * output.numel * inputs[1].size(-2) : 0;
}
