// Turns a shared primitive into a Paddle operator. The primitive gives the result's shape, type and values; what is
// copied, saved and allocated in the backward pass follows Paddle, where each operator has one gradient kernel.
import {
  alias,
  autocastActive,
  autocasting,
  contiguousStrides,
  type Device,
  discard,
  empty,
  keep,
  type MaybeTensor,
  noGrad,
  recordMany,
  sameShape,
  session,
  sparseGradient,
  type Tensor,
} from "../../tensor";
import { fresh } from "../../tensor/kernels/support";
import { copyValues } from "../../tensor/values";
import { PINNED_PLACE } from "./policy";
import { checkOverwrite } from "./rules";

export interface Kernel {
  /** As the AMP lists spell it. */
  name: string;
  /** What the gradient reads: inputs by their position, and "r" for the result. */
  saves?: string;
  /** The first input's gradient overwrites the incoming one. */
  reusesGradient?: boolean;
  /** The first input is a table, whose gradient holds a row for each row of the result. */
  hasSparseGradient?: boolean;
  /** Which strided inputs the GPU kernel reads without a copy. Such an operator saves its inputs as they were given. */
  readsStrided?: (x: Tensor) => boolean;
  /** Mixed precision casts only the first input, and leaves the weights. */
  castsFirstOnly?: boolean;
  /** Runs just after the result is allocated, and gives further results that are saved. */
  forward?: (out: Tensor, inputs: Tensor[]) => MaybeTensor[];
  /** The gradient kernel's temporaries. The inputs are good only for their layout. */
  backward?: (grad: Tensor, inputs: Tensor[], needs: readonly boolean[]) => MaybeTensor[];
}

export const ANY_STRIDES = (): boolean => true;

/** An operator runs on the GPU if any input is there or pinned. */
function placeFor(inputs: readonly MaybeTensor[]): Device {
  let place: Device | undefined;
  for (const input of inputs) {
    if (input?.onGpu) return input.device;
    if (input?.device === PINNED_PLACE) return session.defaultDevice;
    place ??= input?.device;
  }
  return place ?? session.defaultDevice;
}

export function copyOf(x: Tensor, place = x.device): Tensor {
  const copy = copyValues(empty(x.shape, x.dtype, place), x);
  copy.storage.choices = x.storage.choices;
  copy.storage.density = x.storage.density;
  keep(x);
  return copy;
}

/** An input as a kernel reads it: row-major and on the kernel's device. */
export function staged(x: Tensor, place = x.device, readsStrided?: Kernel["readsStrided"]): Tensor {
  const isReadable = x.isContiguous() || (x.onGpu && readsStrided?.(x));
  return x.device === place && isReadable ? x : copyOf(x, place);
}

/** Runs a primitive outside the graph, and takes back all that it allocated but its results. */
function resultsOf(compute: () => readonly Tensor[], inputs: readonly MaybeTensor[]): Tensor[] {
  const { events } = session.log;
  const start = events.length;
  const results = noGrad(compute).map((result) => {
    const isBorrowed = inputs.some((input) => input?.storage === result.storage);
    const isExact = result.storage.bytes === result.bytes && (result.isContiguous() || result.onGpu);
    return isBorrowed || !isExact ? copyOf(result) : alias(result);
  });
  if (events.length - start > results.length) {
    session.log.retract(start, (event) => results.some((result) => result.storage.allocation === event));
  }
  for (const result of results) result.parameterId = 0;
  return results;
}

type Compute<Result> = (...inputs: Tensor[]) => Result;

function run(spec: Kernel, given: readonly MaybeTensor[], compute: Compute<readonly Tensor[]>): Tensor[] {
  const { saves = "", readsStrided } = spec;
  const place = placeFor(given);
  const inputs = given.map((input) => input && staged(input, place, readsStrided)) as Tensor[];
  const outputs = resultsOf(() => compute(...inputs), inputs);
  const extras = spec.forward?.(outputs[0], inputs) ?? [];
  keep(...inputs);
  const saved = given.map((input, index) => {
    if (!input || !saves.includes(String(index))) return undefined;
    return readsStrided || input.device !== place ? input : inputs[index];
  });
  saved.push(saves.includes("r") ? outputs[0] : undefined, ...extras);
  return recordMany(spec.name, outputs, given, saved, (grad, held, needs, grads) => {
    const read = held.map((tensor) => tensor && staged(tensor, place, readsStrided));
    const upstream = staged(grad, place, readsStrided);
    const zeros = outputs.map((output, index) => (grads[index] ? undefined : fresh(output, output.shape)));
    const reuses = spec.reusesGradient && !session.gradEnabled && grad.dtype === inputs[0].dtype;
    if (reuses) upstream.storage.content = undefined;
    const gradients = inputs.map((input, index) => {
      if (!needs[index]) return undefined;
      if (index === 0 && spec.hasSparseGradient) return sparseGradient(input, fresh(input, grad.shape));
      return index === 0 && reuses && sameShape(grad.shape, input.shape) ? upstream : fresh(input, input.shape);
    });
    keep(...(spec.backward?.(upstream, inputs, needs) ?? []), ...read, ...zeros, upstream);
    return gradients;
  });
}

/** Calls `operator` with its inputs as mixed precision casts them. */
export function underAmp<Result>(name: string, inputs: readonly MaybeTensor[], operator: Compute<Result>): Result {
  // A loader's batch waits in pinned memory, and is cast like any tensor on the GPU.
  const isCast = autocastActive() && session.policy.castRules.has(name);
  const placed = inputs.map((input) =>
    isCast && input?.device === PINNED_PLACE ? copyOf(input, session.defaultDevice) : input,
  );
  return autocasting(name, operator)(...(placed as Tensor[]));
}

/** An operator with several results. `compute` is given the inputs, of which optional ones may be missing. */
export function kernels(spec: Kernel, given: readonly MaybeTensor[], compute: Compute<readonly Tensor[]>): Tensor[] {
  if (!autocastActive()) return run(spec, given, compute);
  const count = spec.castsFirstOnly ? 1 : given.length;
  return underAmp(spec.name, given.slice(0, count), (...cast) => run(spec, [...cast, ...given.slice(count)], compute));
}

export function kernel(spec: Kernel, given: readonly MaybeTensor[], compute: Compute<Tensor>): Tensor {
  return kernels(spec, given, (...inputs) => [compute(...inputs)])[0];
}

/** The in-place form of an operator: `x` takes the history of `out`, which turns out to be in the memory of `x`. */
export function overwrite(x: Tensor, out: Tensor): Tensor {
  if (out === x) return x;
  checkOverwrite(x, out);
  // The engine fits a gradient to the layout of the node's output, which must stay the old one.
  if (x.gradFn) x.gradFn.outputs = x.gradFn.outputs.with(x.outputIndex, alias(x));
  if (out.storage === x.storage || out.bytes !== x.bytes || out.device !== x.device) x.setData(out);
  else {
    copyValues(x, out);
    discard(out);
    Object.assign(out, { storage: x.storage, strides: x.strides, offset: x.offset });
  }
  keep(x, x.gradFn);
  if (out.gradFn) Object.assign(x, { gradFn: out.gradFn, outputIndex: out.outputIndex, requiresGrad: true });
  return x;
}

/** The same memory under another row-major shape. */
export function reshaped(x: Tensor, shape: readonly number[]): Tensor {
  return alias(staged(x), shape, contiguousStrides(shape));
}
