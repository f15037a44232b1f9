// The Python object that stands for a tensor.
import type { Visit } from "../../memory/lifetimes";
import { type PyClass, PyDict, PyObject, PySequence, PyTuple, type Value } from "../../python";
import { Tensor } from "../../tensor";
import { context } from "../framework";

export class TensorValue extends PyObject {
  constructor(
    cls: PyClass,
    readonly tensor: Tensor,
  ) {
    super(cls);
    tensor.wrapper = this;
  }

  override noteAlive(): void {
    this.tensor.noteAlive();
  }

  override trace(visit: Visit): void {
    super.trace(visit);
    visit(this.tensor);
  }
}

/** Names the class of the running framework's tensors, which is the default for `wrap`. */
export function setTensorClass(cls: PyClass): void {
  context.tensorClass = cls;
}

/** A tensor has one wrapper for life. To give the same memory another class, wrap an `alias`. */
export function wrap(tensor: Tensor, cls = context.tensorClass): TensorValue {
  return tensor.wrapper instanceof TensorValue ? tensor.wrapper : new TensorValue(cls, tensor);
}

export function unwrap(value: Value | undefined): Tensor | undefined {
  return value instanceof TensorValue ? value.tensor : undefined;
}

/** What an operator may return: arrays become tuples, and undefined becomes None. */
export type Result = Value | Tensor | undefined | void | readonly Result[];

export function toValue(result: Result, cls = context.tensorClass): Value {
  if (result instanceof Tensor) return wrap(result, cls);
  if (Array.isArray(result)) return new PyTuple((result as Result[]).map((item) => toValue(item, cls)));
  return (result as Value | undefined) ?? null;
}

const MAX_NESTING = 4;

/** The tensors in a value, looking inside lists, tuples and dicts. */
export function tensorsIn(value: Value, depth = MAX_NESTING): Tensor[] {
  if (value instanceof TensorValue) return [value.tensor];
  if (depth === 0) return [];
  const items = value instanceof PySequence ? value.items : value instanceof PyDict ? value.values() : [];
  const found: Tensor[] = [];
  for (const item of items) {
    if (item instanceof TensorValue) found.push(item.tensor);
    else if (typeof item === "object") for (const tensor of tensorsIn(item, depth - 1)) found.push(tensor);
  }
  return found;
}

export interface TensorDescription {
  shape: number[];
  dtype: string;
  device: "host" | "gpu" | "meta";
  bytes: number;
}

export function describeTensor(tensor: Tensor): TensorDescription {
  return { shape: [...tensor.shape], dtype: tensor.dtype.name, device: tensor.device.kind, bytes: tensor.bytes };
}
