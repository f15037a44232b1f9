import { touch, type Visit } from "../../memory/lifetimes";
import { attempt, type Handler, makeException, PyError, raise } from "./errors";
import { enterFrame, type Frame, leaveFrame, type Signal } from "./frames";
import { PyIterator, types, type Unknown, type Value } from "./objects";
import { run } from "./run";

export class PyGenerator extends PyIterator {
  /** Set for a generator expression over data of unknown length. */
  unknownCount: Unknown | undefined = undefined;
  private isFinished = false;
  private isRunning = false;

  constructor(
    private readonly frame: Frame,
    private readonly steps: Generator<Value, Signal, Value>,
  ) {
    super(types.generator);
  }

  /** What it returned, once finished. */
  get result(): Value {
    return this.frame.result;
  }

  /** The `try` statements that it is waiting inside. */
  get handlers(): readonly Handler[] {
    return this.frame.handlers ?? [];
  }

  next(): Value | undefined {
    return this.resume(null);
  }

  /** An item that the script counts on. It is no part of the sample after which data of unknown length is cut off. */
  demand(): Value | undefined {
    this.frame.resumptions--;
    return this.next();
  }

  override remaining(): Unknown | undefined {
    return this.unknownCount;
  }

  /** Runs to the next `yield`, which receives `input` or, if that is an error, throws it. */
  resume(input: Value | PyError): Value | undefined {
    if (this.isRunning) raise("ValueError", "generator already executing");
    if (this.isFinished) {
      if (input instanceof PyError) throw input;
      return undefined;
    }
    const { place, sampled } = run;
    this.frame.resumptions++;
    enterFrame(this.frame);
    this.isRunning = this.isFinished = true;
    try {
      const step = input instanceof PyError ? this.steps.throw(input) : this.steps.next(input);
      this.isFinished = step.done === true;
      // A reader that is asked for one item after another, as in `while True: yield next(lines)`.
      if (run.sampled !== sampled) this.unknownCount ??= run.sampled?.cause;
      return step.done ? undefined : step.value;
    } finally {
      this.isRunning = false;
      leaveFrame(this.frame);
      run.place = place;
      touch(this.isFinished ? this.frame : this);
    }
  }

  close(): void {
    attempt("GeneratorExit", () => this.resume(new PyError(makeException("GeneratorExit", []))));
  }

  override trace(visit: Visit): void {
    if (!this.isFinished || this.isRunning) visit(this.frame);
  }
}
