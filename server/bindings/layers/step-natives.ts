// What an optimizer step does to memory. Described in torch/_runtime.pyi.
import { touchAll } from "../../memory/lifetimes";
import type { Mark } from "../../memory/log";
import {
  asIndex,
  asString,
  expect,
  isTruthy,
  type Native,
  natives,
  PyDict,
  PyList,
  raise,
  run,
  toArray,
  type Value,
} from "../../python";
import { empty, emptyLike, float32, HOST, keep, session, setRole, type Tensor } from "../../tensor";
import { countWrite } from "../../tensor/autograd/writes";
import { unwrap, wrap } from "../bridge";
import { assignRole } from "./roles";

const MARKS: Mark[] = ["stepStart", "stepEnd", "emptyCache"];

function tensorsOf(values: Value): Tensor[] {
  const tensors: Tensor[] = [];
  for (const value of toArray(values)) {
    const tensor = unwrap(value);
    if (tensor) tensors.push(tensor);
  }
  return tensors;
}

function overwrite(tensor: Tensor | undefined): void {
  if (tensor) tensor.storage.content = undefined;
}

function copiesOf(tensor: Tensor, count: number): Tensor[] {
  return Array.from({ length: count }, () => emptyLike(tensor));
}

function updateTogether(parameters: Tensor[], copies: number): void {
  const batches = new Map<string, Tensor[]>();
  for (const parameter of parameters) {
    overwrite(parameter);
    const key = `${parameter.device.kind}${parameter.device.index} ${parameter.dtype.name}`;
    const batch = batches.get(key);
    if (batch) batch.push(parameter);
    else batches.set(key, [parameter]);
  }
  // A batch's temporaries are let go only when the next batch's take their variables.
  let previous: Tensor[] = [];
  for (const batch of batches.values()) {
    const held: Tensor[] = [];
    for (let copy = 0; copy < copies; copy++) for (const parameter of batch) held.push(emptyLike(parameter));
    touchAll(previous);
    previous = held;
  }
  touchAll(previous);
}

function updateEach(parameters: Tensor[], copies: number, carried: number): void {
  let previous: Tensor[] = [];
  for (const parameter of parameters) {
    overwrite(parameter);
    const held = copiesOf(parameter, copies);
    keep(...previous, ...held);
    previous = held.slice(copies - carried);
  }
}

function makeState(state: Value, parameters: Value, scalars: Value, scalarsOnDevice: Value, fullSize: Value): void {
  const states = expect(state, PyDict);
  const scalarNames = toArray(scalars);
  const names = [...scalarNames, ...toArray(fullSize)];
  if (names.length === 0) return;
  for (const key of toArray(parameters)) {
    const parameter = unwrap(key);
    if (!parameter) continue;
    if (!states.has(key)) states.set(key, new PyDict());
    const own = expect(states.get(key) ?? null, PyDict);
    for (const name of names) {
      if (own.has(name)) continue;
      const scalarDevice = isTruthy(scalarsOnDevice) ? parameter.device : HOST;
      const tensor = scalarNames.includes(name) ? empty([], float32, scalarDevice) : emptyLike(parameter);
      setRole(tensor, "optimizer");
      own.set(name, wrap(tensor));
    }
  }
}

function totalNorm(tensors: Tensor[]): Value {
  if (tensors.length === 0) return wrap(empty([], float32, HOST));
  const norms = tensors.map((tensor) => empty([], tensor.dtype, tensor.device));
  const { dtype, device } = tensors[0];
  const stacked = empty([norms.length], dtype, device);
  const total = empty([], dtype, device);
  touchAll([stacked, ...norms]);
  return wrap(total);
}

/** For each parameter that an optimizer was to update: whether it has ever had a gradient. Pass it to `run.state`. */
export const gradientsSeen = (): Map<number, boolean> => new Map();

function withGradients(parameters: Value): PyList {
  const seen = run.state(gradientsSeen);
  for (const { parameterId, requiresGrad, grad } of tensorsOf(parameters)) {
    if (requiresGrad && !seen.get(parameterId)) seen.set(parameterId, grad !== undefined);
  }
  return new PyList(toArray(parameters).filter((item) => unwrap(item)?.grad));
}

export function stepNatives(): Record<string, Native> {
  return natives({
    "mark(name)": (name) =>
      session.log.mark(MARKS.find((mark) => mark === name) ?? raise("ValueError", "no such mark")),
    "set_role(value, role)": (value, role) => assignRole(value, asString(role) === "buffer" ? "buffer" : "optimizer"),
    "overwrite(tensor)": (tensor) => {
      overwrite(unwrap(tensor));
      return tensor;
    },
    "count_writes(parameters)": (parameters) => tensorsOf(parameters).forEach((parameter) => countWrite(parameter)),
    "with_gradients(parameters)": withGradients,
    "gradients(parameters)": (parameters) =>
      new PyList(tensorsOf(parameters).flatMap(({ grad }) => (grad ? [wrap(grad)] : []))),
    "drop_gradients(parameters)": (parameters) => {
      for (const parameter of tensorsOf(parameters)) parameter.setGrad(undefined);
    },
    "drop_sparse_gradients(parameters)": (parameters) => {
      for (const parameter of tensorsOf(parameters)) if (parameter.grad?.sparse) parameter.setGrad(undefined);
    },
    "total_norm(tensors)": (tensors) => totalNorm(tensorsOf(tensors)),
    "make_state(state, parameters, scalars, scalars_on_device, full_size)": makeState,
    "update_together(parameters, copies)": (parameters, copies) =>
      updateTogether(tensorsOf(parameters), asIndex(copies)),
    "update_each(parameters, copies, carried)": (parameters, copies, carried) =>
      updateEach(tensorsOf(parameters), asIndex(copies), asIndex(carried)),
  });
}
