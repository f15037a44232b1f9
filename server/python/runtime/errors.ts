// Python exceptions, and whether anything is waiting to catch one.
import { BROAD_HANDLER_STEPS } from "./limits";
import { builtinClass, type PyClass, PyObject, PyTuple, type Value } from "./objects";
import { run } from "./run";

const CHILDREN = {
  object: ["BaseException"],
  BaseException: ["Exception", "SystemExit", "KeyboardInterrupt", "GeneratorExit"],
  Exception: [
    "ArithmeticError",
    "AssertionError",
    "AttributeError",
    "EOFError",
    "ImportError",
    "LookupError",
    "MemoryError",
    "NameError",
    "OSError",
    "RuntimeError",
    "StopIteration",
    "StopAsyncIteration",
    "SyntaxError",
    "SystemError",
    "TypeError",
    "ValueError",
    "Warning",
  ],
  ArithmeticError: ["FloatingPointError", "OverflowError", "ZeroDivisionError"],
  ImportError: ["ModuleNotFoundError"],
  LookupError: ["IndexError", "KeyError"],
  NameError: ["UnboundLocalError"],
  OSError: [
    "BrokenPipeError",
    "ConnectionError",
    "FileExistsError",
    "FileNotFoundError",
    "IsADirectoryError",
    "NotADirectoryError",
    "PermissionError",
    "TimeoutError",
  ],
  RuntimeError: ["NotImplementedError", "RecursionError"],
  ValueError: ["UnicodeError"],
  UnicodeError: ["UnicodeDecodeError", "UnicodeEncodeError"],
  Warning: [
    "DeprecationWarning",
    "FutureWarning",
    "ImportWarning",
    "PendingDeprecationWarning",
    "ResourceWarning",
    "RuntimeWarning",
    "UserWarning",
  ],
} as const;

export type ExceptionName = (typeof CHILDREN)[keyof typeof CHILDREN][number];

export const exceptions = {} as Record<ExceptionName, PyClass>;
for (const [parent, names] of Object.entries(CHILDREN)) {
  for (const name of names) exceptions[name] = builtinClass(name, exceptions[parent as ExceptionName]);
}

/** A Python exception in flight. It is no `Error`, because capturing a stack would cost more than the rest of a raise. */
export class PyError {
  constructor(
    readonly exception: PyObject,
    /** The real framework makes the same check, so it is no gap in a model. */
    readonly isFrameworks = false,
  ) {}

  is(name: ExceptionName): boolean {
    return this.exception.cls.inherits(exceptions[name]);
  }
}

export function makeException(name: ExceptionName, args: Value[]): PyObject {
  const exception = new PyObject(exceptions[name]);
  exception.attrs = new Map([["args", new PyTuple(args)]]);
  return exception;
}

export function raise(name: ExceptionName, message: Value): never {
  throw new PyError(makeException(name, [message]));
}

/** An active `try`, or a native that is about to catch. */
export interface Handler {
  /** The classes it catches; undefined for all. */
  classes: (raised: PyClass) => PyClass[] | undefined;
  enteredAtStep: number;
  /** For a `try`: how much device work had been logged when it was entered. */
  enteredAtEvent?: number;
  /** It is there to go on after the GPU's memory has run out. */
  survivesOutOfMemory?: boolean;
}

const NO_HANDLERS: readonly Handler[] = [];

/** Whether an exception of this class would be caught on purpose. If not, the analysis steps over it and keeps going. */
export function isExpected(cls: PyClass): boolean {
  for (let frame = run.frame; frame; frame = frame.caller) {
    for (const handler of frame.handlers ?? NO_HANDLERS) if (expects(handler, cls)) return true;
  }
  return false;
}

/** Whether a handler names this class, however long ago its `try` began. One that waits for memory to run out does not count. */
export function isCaughtByName(cls: PyClass): boolean {
  for (let frame = run.frame; frame; frame = frame.caller) {
    if (frame.handlers?.some((it) => !it.survivesOutOfMemory && it.classes(cls)?.includes(cls))) return true;
  }
  return false;
}

/** Whether running code is ready for the GPU's memory to run out. */
export function expectsOutOfMemory(): boolean {
  for (let frame = run.frame; frame; frame = frame.caller) {
    if (frame.handlers?.some(survivesOutOfMemory)) return true;
  }
  return false;
}

const survivesOutOfMemory = (handler: Handler): boolean => handler.survivesOutOfMemory === true;

/** RuntimeError is here because people catch it around a whole step for running out of memory. */
const BROAD_CLASSES = new Set([exceptions.BaseException, exceptions.Exception, exceptions.RuntimeError]);

function expects({ classes, enteredAtStep, enteredAtEvent, survivesOutOfMemory }: Handler, cls: PyClass): boolean {
  if (survivesOutOfMemory && cls.name.endsWith("MemoryError")) return true;
  const hasDoneDeviceWork = enteredAtEvent !== undefined && enteredAtEvent !== run.host.eventCount();
  const isRecent = run.steps - enteredAtStep <= BROAD_HANDLER_STEPS && !hasDoneDeviceWork;
  return classes(cls)?.some((caught) => cls.inherits(caught) && (isRecent || !BROAD_CLASSES.has(caught))) ?? isRecent;
}

/** Runs `action`, and gives undefined if it raises `name`. Natives must catch Python errors only through this. */
export function attempt<Result>(name: ExceptionName, action: () => Result): Result | undefined {
  const handlers = run.frame ? (run.frame.handlers ??= []) : [];
  handlers.push({ classes: () => [exceptions[name]], enteredAtStep: run.steps });
  try {
    return action();
  } catch (error) {
    if (error instanceof PyError && error.is(name)) return undefined;
    throw error;
  } finally {
    handlers.pop();
  }
}
