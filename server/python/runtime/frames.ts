// Functions, their frames, and calling them.
import { HOLDS_NOTHING, touch, Traced, type Visit } from "../../memory/lifetimes";
import type { Parameter } from "../../syntax/ast";
import { PyDict } from "./dicts";
import { type Handler, raise } from "./errors";
import { PyGenerator } from "./generators";
import { listIgnoredOptions } from "./ignored-options";
import { MAX_CALL_DEPTH } from "./limits";
import { births, Cell, type Kwargs, type Origin, type PyModule, PyObject, PyTuple, types, type Value } from "./objects";
import { run } from "./run";

export const enum Signal {
  Next,
  Break,
  Continue,
  Return,
}

export type Evaluate = (frame: Frame) => Value;
export type Execute = (frame: Frame) => Signal;
/** Code that may yield. */
export type Resumable = (frame: Frame) => Generator<Value, Signal, Value>;

export class Frame extends Traced {
  readonly born = births.clock;
  caller: Frame | undefined = undefined;
  /** In a generator: which `yield` it is waiting at. */
  pausedAt: string | undefined = undefined;
  result: Value = null;
  /** In a generator: how often it has been asked for an item. */
  resumptions = 0;
  handlers: Handler[] | undefined = undefined;
  /** The variables of a class body, or of `exec`. */
  namespace: PyDict | undefined = undefined;
  /** Values that a statement in progress holds, such as a loop's iterator. */
  held: Value[] | undefined = undefined;

  constructor(
    readonly module: PyModule,
    readonly slots: (Value | Cell | undefined)[],
    readonly layout: Layout,
  ) {
    super();
  }

  trace(visit: Visit): void {
    for (const slot of this.slots) visit(slot);
    this.held?.forEach(visit);
    visit(this.namespace);
    visit(this.result);
  }
}

/** Which variable lives in which slot. Parameters come first. */
export interface Layout {
  origin: Origin;
  isFunction: boolean;
  slotNames: string[];
  cellSlots: number[];
  /** Where the closure's cells go. */
  freeSlots: number[];
}

export type Body = Layout & ({ execute: Execute; resume?: undefined } | { resume: Resumable });

/** The part of a function that runs share. Its body is compiled on the first call. */
export interface Code {
  name: string;
  qualifiedName: string;
  file: string;
  line: number;
  params: Parameter[];
  doc: () => string | null;
  closesOverVariables: boolean;
  positionalCount: number;
  restIndex: number;
  keywordRestIndex: number;
  keywordIndex: Map<string, number>;
  body: () => Body;
  /** Whether it can return anything but None or False. */
  canReturnTrue: () => boolean;
  /** The variables that its body names, and its attributes with a dot in front. */
  names: () => ReadonlySet<string>;
  /** Whether a comment on its `def` line gives the shapes of its parameters. */
  declaresShapes: () => boolean;
  annotations: (module: PyModule) => PyDict;
}

const mayHoldMemory = (value: Value | undefined): boolean => value instanceof PyObject && value.mark !== HOLDS_NOTHING;

export class PyFunction extends PyObject {
  constructor(
    readonly code: Code,
    readonly module: PyModule,
    /** By parameter position. */
    readonly defaults: readonly (Value | undefined)[],
    readonly closure: readonly Cell[],
  ) {
    super(types.function);
    // The thousands of shipped functions that close over no more than their class are never given tensors to hold.
    if (module.origin === "model" && !code.closesOverVariables && !defaults.some(mayHoldMemory))
      this.mark = HOLDS_NOTHING;
  }

  override trace(visit: Visit): void {
    this.attrs?.forEach(visit);
    for (const value of this.defaults) visit(value);
    for (const cell of this.closure) visit(cell);
  }
}

export function callFunction(fn: PyFunction, args: Value[], kwargs: Kwargs | undefined): Value {
  const body = fn.code.body();
  if (kwargs && fn.module.origin === "model") listIgnoredOptions(fn.code, kwargs);
  const frame = makeFrame(fn.module, body, bindArguments(fn, args, kwargs, body.slotNames.length), fn.closure);
  if (body.resume) return new PyGenerator(frame, body.resume(frame));
  const result = runFrame(frame, body.execute);
  if (fn.closure.length > 0) touch(fn);
  return result;
}

export function makeFrame(module: PyModule, layout: Layout, slots: Frame["slots"], closure: readonly Cell[]): Frame {
  const { slotNames, cellSlots, freeSlots } = layout;
  while (slots.length < slotNames.length) slots.push(undefined);
  for (let at = 0; at < cellSlots.length; at++)
    slots[cellSlots[at]] = new Cell(slots[cellSlots[at]] as Value | undefined);
  for (let at = 0; at < closure.length; at++) slots[freeSlots[at]] = closure[at];
  return new Frame(module, slots, layout);
}

export function runFrame(frame: Frame, execute: Execute): Value {
  const { place } = run;
  enterFrame(frame);
  try {
    execute(frame);
    return frame.result;
  } finally {
    leaveFrame(frame);
    run.place = place;
    const { slots } = frame;
    for (let index = 0; index < slots.length; index++) touch(slots[index]);
    touch(frame.result);
  }
}

export function enterFrame(frame: Frame): void {
  if (run.depth >= MAX_CALL_DEPTH) raise("RecursionError", `calls are nested more than ${MAX_CALL_DEPTH} deep`);
  run.depth++;
  frame.caller = run.frame;
  run.frame = frame;
}

export function leaveFrame(frame: Frame): void {
  run.depth--;
  run.frame = frame.caller;
}

function bindArguments(fn: PyFunction, args: Value[], kwargs: Kwargs | undefined, slotCount: number): Frame["slots"] {
  const { code } = fn;
  const { params, positionalCount, restIndex, keywordRestIndex } = code;
  if (args.length > positionalCount && restIndex < 0) {
    raise("TypeError", `${code.name}() takes ${positionalCount} positional arguments but ${args.length} were given`);
  }
  const given = Math.min(args.length, positionalCount);
  const slots = Array<Frame["slots"][number]>(slotCount);
  for (let index = 0; index < slotCount; index++) slots[index] = index < given ? args[index] : undefined;
  if (restIndex >= 0) slots[restIndex] = new PyTuple(args.slice(positionalCount));
  const extra = keywordRestIndex >= 0 ? (slots[keywordRestIndex] = new PyDict()) : undefined;
  if (kwargs) bindKeywords(code, kwargs, slots, extra);
  for (let index = given; index < params.length; index++) {
    if (slots[index] !== undefined) continue;
    slots[index] = fn.defaults[index];
    if (slots[index] === undefined)
      raise("TypeError", `${code.name}() is missing its argument '${params[index].name}'`);
  }
  return slots;
}

function bindKeywords(code: Code, kwargs: Kwargs, slots: Frame["slots"], extra: PyDict | undefined): void {
  kwargs.forEach((value, name) => {
    const index = code.keywordIndex.get(name);
    if (index === undefined) {
      if (!extra) raise("TypeError", `${code.name}() got an unexpected keyword argument '${name}'`);
      extra.map.set(name, value);
    } else {
      if (slots[index] !== undefined) raise("TypeError", `${code.name}() got multiple values for argument '${name}'`);
      slots[index] = value;
    }
  });
}

/** The frame's variables that have a value. */
export function variablesOf({ slots, layout }: Frame): [name: string, value: Value][] {
  const values = slots.map((slot) => (slot instanceof Cell ? slot.value : slot));
  return values.flatMap((value, index) => (value === undefined ? [] : [[layout.slotNames[index], value]]));
}
