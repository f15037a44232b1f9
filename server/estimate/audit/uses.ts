// When operators last read each allocation, and where and when the user's code named each object.
import { tensorsIn, TensorValue } from "../../bindings/bridge";
import { tableOf } from "../../bindings/layers/tree";
import { currentTick, HOLDS_NOTHING, type Traced } from "../../memory/lifetimes";
import type { Allocation } from "../../memory/log";
import { type Kwargs, PyFunction, PyObject, run, type Value } from "../../python";
import { callUnwatched } from "../../python/runtime/calls";
import type { Site } from "../../shared/audit";
import { session, type Tensor } from "../../tensor";
import type { OperatorCall } from "../../tensor/session";
import type { RunHost } from "../host";

interface Naming {
  sites: Set<Site>;
  lastTick: number;
}

export interface LayerCall {
  layer: PyObject;
  kwargs: Kwargs | undefined;
  result: Value;
  /** The user's own code makes the call. */
  isUsers: boolean;
}

const isUserCode = (callee: Value): boolean => callee instanceof PyFunction && callee.module.origin === "user";

/** Below this, a hover does not say what holds a tensor. */
const LARGE_BYTES = 2 ** 20;

/** It only gives another layout to its operand's memory, and so reads nothing. */
export function isView({ inputs: [input], outputs: [output] }: OperatorCall): boolean {
  return input !== undefined && output !== input && output?.storage === input.storage;
}

export class Uses {
  readonly readers: ((tensor: Tensor) => void)[] = [];
  /** Each is told of every call of a layer, as it returns. */
  readonly layerWatchers: ((call: LayerCall) => void)[] = [];
  /** Each is told the first time that a place names an object. */
  readonly namers: ((site: Site, object: PyObject) => void)[] = [];
  readonly largeTensorsAt = new Map<Site, Set<Allocation>>();
  private readonly readAt = new Map<Allocation, number>();
  private readonly namings = new WeakMap<Traced, Naming>();

  constructor(host: RunHost) {
    session.watchers.push((call) => {
      if (!isView(call)) for (const input of call.inputs) if (input) this.read(input);
    });
    const observeValue = host.observeValue.bind(host);
    const noteName: typeof observeValue = (site, value) => {
      observeValue(site, value);
      if (value instanceof PyObject && value.mark !== HOLDS_NOTHING) this.name(site, value);
    };
    host.observeValue = noteName;
    const noteCall: typeof callUnwatched = (callee, args, kwargs) => {
      const isUsers = run.frame?.layout.origin === "user";
      const result = callUnwatched(callee, args, kwargs);
      if (callee instanceof PyObject && tableOf(callee, "_parameters")) {
        for (const watcher of this.layerWatchers) watcher({ layer: callee, kwargs, result, isUsers });
      } else if (isUsers && !(result instanceof TensorValue) && !isUserCode(callee)) {
        // Printing, saving and code that is not followed read a tensor with no operator.
        for (const given of [...args, ...(kwargs?.values() ?? [])]) tensorsIn(given).forEach((it) => this.read(it));
      }
      return result;
    };
    run.aroundCall = noteCall;
  }

  isReadSince(allocation: Allocation, tick: number): boolean {
    return (this.readAt.get(allocation) ?? -1) >= tick;
  }

  isNamedSince(object: Traced, tick: number): boolean {
    return (this.namings.get(object)?.lastTick ?? -1) >= tick;
  }

  sitesOf(object: Traced): Site[] {
    return [...(this.namings.get(object)?.sites ?? [])];
  }

  private read(tensor: Tensor): void {
    const { allocation } = tensor.storage;
    if (!allocation) return;
    this.readAt.set(allocation, currentTick());
    for (const reader of this.readers) reader(tensor);
  }

  private name(site: Site, object: PyObject): void {
    let naming = this.namings.get(object);
    if (!naming) this.namings.set(object, (naming = { sites: new Set(), lastTick: 0 }));
    naming.lastTick = currentTick();
    if (naming.sites.has(site)) return;
    naming.sites.add(site);
    const allocation = object instanceof TensorValue ? object.tensor.storage.allocation : undefined;
    if (allocation && allocation.bytes >= LARGE_BYTES)
      this.largeTensorsAt.set(site, (this.largeTensorsAt.get(site) ?? new Set()).add(allocation));
    for (const namer of this.namers) namer(site, object);
  }
}
