// What a Tensor tells about itself, and its conversions.
import { touch } from "../../../memory/lifetimes";
import {
  asIndex,
  defineProperty,
  expect,
  isTruthy,
  MethodWrapper,
  PyClass,
  PyTuple,
  types,
  Unknown,
  type Value,
} from "../../../python";
import {
  alias,
  contiguousStrides,
  DTYPES,
  empty,
  gpu,
  HOST,
  isInexact,
  keep,
  numelOf,
  range,
  requiresGrad,
  session,
  type Tensor,
  TensorError,
} from "../../../tensor";
import { forgetWrites, uncountedAlias } from "../../../tensor/autograd/writes";
import { typeName } from "../../../tensor/checks";
import { type Conversion, detach, to } from "../../../tensor/ops/copy";
import { aliasView, permute, select, transpose, viewAsReal } from "../../../tensor/ops/views";
import { complain } from "../../../tensor/rulebook";
import {
  asShape,
  asTensor,
  guarded,
  isMissing,
  itemOf,
  operator,
  type Operator,
  type Result,
  TensorValue,
  toNestedList,
  toValue,
  unwrap,
} from "../../bridge";
import { nodeValue } from "../../bridge/autograd";
import { legacyTensor } from "./creation";
import { torchOperators } from "./dialect";
import { checkNumpy } from "./rules";
import {
  deviceOf,
  deviceValue,
  DTYPE_ALIASES,
  dtypeOf,
  dtypeValue,
  formatOf,
  isDtype,
  sizeValue,
  tensorBase,
} from "./types";

function property(name: string, get: (x: Tensor) => Result, set?: (x: Tensor, value: Value) => void): void {
  const { invoke } = guarded(name, ([self]) => toValue(get(asTensor(self))));
  const setter = set && guarded(name, ([self, value]) => (set(asTensor(self), value), null));
  defineProperty(tensorBase, name, (self) => invoke([self]), setter && ((self, value) => setter.invoke([self, value])));
}

function setRequiresGrad(x: Tensor, wanted: boolean): Tensor {
  if (wanted && !isInexact(x.dtype))
    throw new TensorError("only Tensors of floating point dtype can require gradients");
  if (!x.gradFn) x.requiresGrad = wanted;
  return x;
}

function complexPart(x: Tensor, index: number): Tensor {
  return x.dtype.kind === "complex" ? select(viewAsReal(x), -1, index) : x;
}

property("shape", (x) => sizeValue(x.shape));
property("ndim", (x) => x.rank);
property("dtype", (x) => dtypeValue(x.dtype));
property("device", (x) => deviceValue(x.device));
property("itemsize", (x) => x.dtype.bytes);
property("nbytes", (x) => x.bytes);
property("is_cuda", (x) => x.onGpu);
property("is_cpu", (x) => x.device.kind === "host");
property("is_meta", (x) => x.device.kind === "meta");
property("is_leaf", (x) => !requiresGrad(x) || !x.gradFn);
property("grad_fn", (x) => (requiresGrad(x) && x.gradFn ? nodeValue(x.gradFn) : null));
property("_base", (x) => x.base);
property("_version", (x) => x.storage.version);
property("_storage_bytes", (x) => x.storage.bytes);
property("T", (x) => permute(x, range(x.rank).reverse()));
for (const name of ["mT", "mH", "H"]) property(name, (x) => transpose(x, -2, -1));
property("real", (x) => complexPart(x, 0));
property("imag", (x) => complexPart(x, 1));
property("requires_grad", requiresGrad, (x, wanted) =>
  setRequiresGrad(x, wanted instanceof Unknown || isTruthy(wanted)),
);
property(
  "data",
  (x) => (keep(x), uncountedAlias(x)),
  (x, value) => {
    if (value instanceof TensorValue) x.setData(value.tensor);
    forgetWrites(x);
  },
);
for (const name of ["grad", "_grad"])
  property(
    name,
    (x) => x.grad,
    (x, value) => x.setGrad(unwrap(value)),
  );
property("is_sparse", (x) => x.sparse);
for (const name of ["is_quantized", "is_nested", "is_mps", "is_xpu", "is_xla", "is_mkldnn"]) {
  tensorBase.define(name, false);
}

function conversionOf(targets: Value[], dtype: Value, device: Value): Conversion {
  const conversion: Conversion = { dtype: dtypeOf(dtype), device: deviceOf(device) };
  for (const target of targets) {
    const like = unwrap(target);
    if (like) Object.assign(conversion, { dtype: like.dtype, device: like.device });
    else if (isDtype(target)) conversion.dtype = dtypeOf(target);
    else if (typeof target !== "boolean") conversion.device ??= deviceOf(target);
  }
  return conversion;
}

function resize(x: Tensor, shape: readonly number[]): Tensor {
  const fits = (x.offset + numelOf(shape)) * x.dtype.bytes <= x.storage.bytes;
  x.setData(fits ? alias(x, shape, contiguousStrides(shape)) : empty(shape, x.dtype, x.device));
  return x;
}

const casts: Record<string, Operator> = {};
const CAST_METHODS = { ...DTYPE_ALIASES, bfloat16: "bfloat16", bool: "bool", byte: "uint8", char: "int8" };
for (const [method, name] of Object.entries(CAST_METHODS)) {
  const dtype = DTYPES.get(name);
  casts[`${method}(self, memory_format?)`] = (self, format) => to(asTensor(self), { dtype, format: formatOf(format) });
}

/** Both functions and methods. */
export const queryOperators = torchOperators({
  "numel(input)": (input) => asTensor(input).numel,
  "is_floating_point(input)": (input) => asTensor(input).dtype.kind === "float",
  "is_complex(input)": (input) => asTensor(input).dtype.kind === "complex",
  "resize_as_(self, other, memory_format?)": (self, other) => resize(asTensor(self), asTensor(other).shape),
  "conj|resolve_conj|resolve_neg|positive(input)": (input) => input,
});

export const attributeMethods = torchOperators({
  ...casts,
  "size(self, dim?)": (self, dim) =>
    isMissing(dim) ? sizeValue(asTensor(self).shape) : asTensor(self).size(asIndex(dim)),
  "stride(self, dim?)": (self, dim) => (isMissing(dim) ? asTensor(self).strides : asTensor(self).stride(asIndex(dim))),
  "dim|ndimension(self)": (self) => asTensor(self).rank,
  "nelement(self)": (self) => asTensor(self).numel,
  "element_size(self)": (self) => asTensor(self).dtype.bytes,
  "storage_offset(self)": (self) => asTensor(self).offset,
  // Distinct for distinct storages, which is all that programs use it for.
  "data_ptr(self)": (self) => asTensor(self).storage.id * 2 ** 30 + asTensor(self).offset * asTensor(self).dtype.bytes,
  "_storage_id(self)": (self) => asTensor(self).storage.id,
  "get_device(self)": (self) => (asTensor(self).onGpu ? asTensor(self).device.index : -1),
  "is_contiguous(self, memory_format?)": (self, format) => asTensor(self).isContiguous(formatOf(format)),
  "is_pinned(self)": (self) => asTensor(self).storage.pinned,
  "item(self)": (self) => {
    const x = asTensor(self);
    if (x.numel !== 1) throw new TensorError(`a Tensor with ${x.numel} elements cannot be converted to Scalar`);
    return itemOf(x);
  },
  "_check_numpy(self, force)": (self, force) => checkNumpy(asTensor(self), isTruthy(force)),
  "tolist(self)": (self) => toNestedList(asTensor(self)),
  "to(self, *targets, dtype?, device?, copy?, memory_format?)": (self, targets, dtype, device, copy, format) => {
    const conversion = conversionOf((targets as PyTuple).items, dtype, device);
    return to(asTensor(self), { copy: isTruthy(copy), format: formatOf(format), ...conversion });
  },
  "type_as(self, other)": (self, other) =>
    to(asTensor(self), { dtype: asTensor(other).dtype, device: asTensor(other).device }),
  "cpu(self, memory_format?)": (self, format) => to(asTensor(self), { device: HOST, format: formatOf(format) }),
  "cuda(self, device?, blocking?, memory_format?)": (self, device, _blocking, format) => {
    const chosen = device instanceof Unknown ? undefined : deviceOf(device);
    return to(asTensor(self), { device: chosen ?? gpu(session.currentGpu), format: formatOf(format) });
  },
  "pin_memory(self, device?)": (self) => {
    if (asTensor(self).onGpu) complain(`cannot pin '${typeName(asTensor(self))}' only dense CPU tensors can be pinned`);
    const pinned = to(asTensor(self), { copy: true });
    pinned.storage.pinned = true;
    return pinned;
  },
  "requires_grad_(self, requires_grad|mode?)": (self, wanted) =>
    setRequiresGrad(asTensor(self), wanted === undefined || wanted instanceof Unknown || isTruthy(wanted)),
  "detach_(self)": (self) => {
    const x = asTensor(self);
    touch(x.gradFn);
    return Object.assign(x, { gradFn: undefined, outputIndex: 0, requiresGrad: false });
  },
  "as_subclass(self, cls)": (self, cls) => new TensorValue(expect(cls, PyClass), aliasView(asTensor(self))),
  "set_(self, source?)": (self, source) => {
    const x = asTensor(self);
    x.setData(unwrap(source) ?? empty([0], x.dtype, x.device));
    return x;
  },
  "resize_(self, *sizes, memory_format?)": (self, sizes) => resize(asTensor(self), asShape(sizes)),
  "__init__(self, *args, **kwargs)": () => null,
});

function defineStatic(signature: string, implementation: Operator): void {
  const method = operator(signature, implementation);
  tensorBase.define(method.name, new MethodWrapper(types.staticmethod, method, false));
}

defineStatic("__new__(cls, *args, size?, device?, **options)", (cls, args, size, device) => {
  // This constructor follows the default tensor type, but not the default device.
  const usual = session.flags.get("default_tensor_type_is_cuda") ? session.defaultDevice : HOST;
  const made = legacyTensor(args, size, session.defaultDtype, deviceOf(device) ?? usual);
  return new TensorValue(expect(cls, PyClass), made);
});
defineStatic("_make_subclass(cls, data, require_grad?)", (cls, data, wanted) => {
  const own = setRequiresGrad(detach(asTensor(data)), isTruthy(wanted));
  return new TensorValue(expect(cls, PyClass), own);
});
