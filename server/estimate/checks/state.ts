// Finds what a stretch of code leaves changed. It watches the stretch twice: an object that both executions touch was not
// made by them, so it is state.
import { TensorValue } from "../../bindings/bridge";
import {
  numberOf,
  PyClass,
  PyDict,
  PyFunction,
  PyModule,
  PyObject,
  PySequence,
  PySet,
  run,
  unbox,
  Unknown,
  type Value,
} from "../../python";
import type { Host } from "../../python/runtime/host";
import type { Place } from "../../shared/place";
import { Tensor } from "../../tensor";
import { watchCalls, watchNames } from "./calls";
import type { Step } from "./trace";

/** Of a larger dictionary, only the size is followed. */
const MAX_ENTRIES = 256;
const SIZE = "its length";

type Slots = Map<Value, Value | undefined>;

export interface Write extends Place {
  /** An attribute's, a key's or a variable's name; undefined when a container has grown or shrunk. */
  name: string | undefined;
  /** What replaced an earlier object. Without it a number, a flag or a size has changed, as a counter does. */
  replacement?: PyObject;
}

function slotsOf(holder: PyObject): Slots {
  if (holder instanceof PyFunction) {
    const { code, module, closure } = holder;
    const globals = [...code.names()].map((name): [Value, Value | undefined] => [name, module.attrs.get(name)]);
    return new Map([...globals, ...closure.map(({ value }, index): [Value, Value | undefined] => [index, value])]);
  }
  // An assignment to `data` is no operator, so only the new storage shows it.
  if (holder instanceof TensorValue) return new Map([["a tensor's data", holder.tensor.storage.id]]);
  if (holder instanceof PySequence) return new Map([[SIZE, holder.items.length]]);
  if (holder instanceof PySet) return new Map([[SIZE, holder.members.size]]);
  if (holder instanceof PyDict)
    return new Map([[SIZE, holder.map.size], ...(holder.map.size <= MAX_ENTRIES ? holder.map : [])]);
  return new Map(holder.attrs);
}

const isScalar = (value: Value | undefined): boolean =>
  value instanceof Unknown || typeof unbox(value ?? null) === "string" || numberOf(value) !== undefined;

const isSame = (a: Value | undefined, b: Value | undefined): boolean =>
  a === b || (numberOf(a) !== undefined && numberOf(a) === numberOf(b));

interface Sighting {
  first: Slots;
  latest: Slots;
  place: Place;
  writtenAt: Map<Value, Place>;
}

/** One execution of the stretch. */
export class Execution {
  readonly steps: Step[] = [];
  private readonly sightings = new Map<PyObject, Sighting>();

  /** Whatever changed since the holder was last seen is put down to the line that saw it then. */
  see(holder: PyObject, place = run.place): void {
    const latest = slotsOf(holder);
    const known = this.sightings.get(holder);
    if (!known) return void this.sightings.set(holder, { first: latest, latest, place, writtenAt: new Map() });
    for (const [key, value] of latest) if (!isSame(value, known.latest.get(key))) known.writtenAt.set(key, known.place);
    Object.assign(known, { latest, place });
  }

  /** Call it as the execution ends. */
  close(): void {
    // A function's globals were read as it returned. Later changes are its caller's.
    for (const holder of this.sightings.keys()) if (!(holder instanceof PyFunction)) this.see(holder);
  }

  /** What this execution changed in the objects that `earlier` touched too. */
  writesAfter(earlier: Execution): Write[] {
    return [...this.sightings].flatMap(([holder, sighting]) => {
      if (!earlier.sightings.has(holder)) return [];
      return [...sighting.writtenAt].flatMap(([key, { file, line }]): Write[] => {
        const [before, after] = [sighting.first.get(key), sighting.latest.get(key)];
        if (isSame(before, after)) return [];
        const name = typeof key === "string" && key !== SIZE ? key : undefined;
        if (isScalar(after)) return [{ file, line, name }];
        return after instanceof PyObject ? [{ file, line, name, replacement: after }] : [];
      });
    });
  }

  /** The operators that wrote into a tensor which `earlier` wrote into as well. */
  overwritesAfter(earlier: Execution): Step[] {
    const targetOf = ({ operands: [first], results: [result] }: Step): Tensor | undefined =>
      first?.identity === result.identity && first.version !== result.version && result.identity instanceof Tensor
        ? result.identity
        : undefined;
    const written = new Set(earlier.steps.flatMap((step) => targetOf(step)?.storage ?? []));
    return this.steps.filter((step) => {
      const target = targetOf(step);
      return target && written.has(target.storage);
    });
  }
}

const holdsState = (value: Value | undefined): value is PyObject =>
  value instanceof PyObject &&
  !(value instanceof TensorValue && value.tensor.gradFn) &&
  ![Unknown, PyModule, PyFunction].some((kind) => value instanceof kind) &&
  (!(value instanceof PyClass) || value.definition?.origin === "user");

/** Tells the current execution of each object that the user's or a library's code gets hold of. */
export function watchState(host: Host, current: () => Execution | undefined): void {
  watchNames(host, (_site, value) => holdsState(value) && current()?.see(value));
  watchCalls(({ callee, args }, proceed) => {
    const execution = current();
    if (!execution || !(callee instanceof PyFunction) || callee.module.origin === "model") return proceed();
    if (callee.module.origin === "library") {
      if (holdsState(args[0])) execution.see(args[0]);
      return proceed();
    }
    const { file, line } = callee.code;
    execution.see(callee, { file, line });
    try {
      return proceed();
    } finally {
      execution.see(callee, { file, line });
    }
  });
}
