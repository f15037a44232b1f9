// Lets an inspector stand around every call of a run, and see the values of the user's names.
import { capturingPins, type Kwargs, Native, PyClass, PyFunction, PyObject, run, type Value } from "../../python";
import { callUnwatched } from "../../python/runtime/calls";
import type { Host, NameSite } from "../../python/runtime/host";
import type { Remark } from "../../shared/checks";
import type { Place } from "../../shared/place";

export interface WatchedCall {
  callee: Value;
  name: string;
  /** A method's start with its receiver. */
  args: Value[];
  kwargs: Kwargs | undefined;
  /** The user's innermost line. */
  place: Place;
}

/** A model's decorator hides the name of the operator that it wraps, and a factory's function has only its module's. */
function nameOfFunction({ code, module, closure }: PyFunction): string {
  if (module.origin !== "model" || closure.length === 0) return code.name;
  const [{ value }] = closure;
  if (module.name === "torch._keywords" && value instanceof PyFunction) return nameOfFunction(value);
  return module.name.endsWith(".fft") ? "fft" : code.name;
}

function nameOf(callee: Value): string {
  if (callee instanceof PyFunction) return nameOfFunction(callee);
  return callee instanceof Native || callee instanceof PyClass ? callee.name : "";
}

export function watchCalls(around: (call: WatchedCall, proceed: () => Value) => Value): void {
  const inner = run.aroundCall ?? callUnwatched;
  const watched: typeof inner = (callee, args, kwargs) => {
    // A watcher that reads a loop's counter must not make the pass depend on it, or the loop could never jump.
    const programs = run.capturedPins;
    const proceed = (): Value => {
      run.capturedPins = programs;
      try {
        return inner(callee, args, kwargs);
      } finally {
        run.capturedPins = [];
      }
    };
    return capturingPins(() => around({ callee, name: nameOf(callee), args, kwargs, place: run.place }, proceed))[0];
  };
  run.aroundCall = watched;
}

export function watchNames(host: Host, see: (site: NameSite, value: Value) => void): void {
  const inner = host.observeValue.bind(host);
  const watched: typeof inner = (site, value) => {
    capturingPins(() => see(site, value));
    inner(site, value);
  };
  host.observeValue = watched;
}

/** What a Python function's parameter is given, or else its default. */
export function argumentNamed({ callee, args, kwargs }: WatchedCall, name: string): Value | undefined {
  const index = callee instanceof PyFunction ? callee.code.keywordIndex.get(name) : undefined;
  if (index === undefined || !(callee instanceof PyFunction)) return undefined;
  if (kwargs?.has(name)) return kwargs.get(name);
  return index < Math.min(args.length, callee.code.positionalCount) ? args[index] : callee.defaults[index];
}

/** The name of the shipped module that the callee is written in. */
export function modelledIn({ callee }: WatchedCall): string | undefined {
  return callee instanceof PyFunction && callee.module.origin === "model" ? callee.module.name : undefined;
}

/** Matches these operators' names, and their in-place and special forms. */
export const oneOf = (names: string): RegExp => new RegExp(`^_*(${names.trim().split(/\s+/).join("|")})_*$`);

export const isNative = (call: WatchedCall, name: string): boolean =>
  call.name === name && call.callee instanceof Native;

export const inheritsFrom = (cls: PyClass, name: RegExp): boolean => cls.mro.some((base) => name.test(base.name));

const BATCH_NORM_TRAINING_POSITION = 5;

export function usesBatchStatistics(call: WatchedCall): boolean {
  if (!isNative(call, "batch_norm")) return false;
  const flag = call.kwargs?.get("training") ?? call.args[BATCH_NORM_TRAINING_POSITION];
  if (flag !== undefined) return flag !== false;
  // Paddle's kernel is not told, so the layer that calls it is asked.
  const layer = run.frame?.slots[0];
  return layer instanceof PyObject && layer.attrs?.get("training") === true;
}

export const clearsGradients = ({ name }: WatchedCall): boolean => /^(zero_grad|clear_grad(ients)?)$/.test(name);

/** From Python's or NumPy's generator, or one of the script's own. */
export const drawsOutsideFramework = (call: WatchedCall): boolean =>
  /^(numpy\.)?random$/.test(modelledIn(call) ?? "") || call.kwargs?.get("generator") instanceof PyObject;

export const failureCount = (): number => run.errors.length + run.possibleErrors.size;

export const remarkAt = ({ file, line }: Place, predicate: string): Remark => ({ file, line, predicate });

/** One remark with each predicate is enough, where a model has fifty such lines. */
export function addRemark<Item extends Remark>(remarks: Item[], remark: Item): void {
  if (!remarks.some(({ predicate }) => predicate === remark.predicate)) remarks.push(remark);
}
