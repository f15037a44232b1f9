// Natives that work on tensors: they wrap their results, and turn unknown operands and shape errors into Python's terms.
import {
  callMethod,
  type Kwargs,
  Native,
  native,
  type PyClass,
  PyDict,
  PySequence,
  PyTuple,
  raise,
  raiseAsFramework,
  skipped,
  type Unknown,
  type Value,
} from "../../python";
import { session, TensorError } from "../../tensor";
import { ForeignOperand, UnknownTensor } from "./arguments";
import { EXCEPTIONS } from "./rules";
import { withAdjacency } from "./unread-operands";
import { afterOperation } from "./unread-operations";
import { type Result, tensorsIn, toValue } from "./value";

export type Operator = (...args: Value[]) => Result;

/** How one library's calls differ from the signatures in its tables. */
export interface Dialect {
  /** The class of results, if not the framework's tensor class. */
  cls?: PyClass;
  /** Handles the keywords that every operator accepts, and calls `invoke` with the rest. */
  keywords?: (args: Value[], kwargs: Kwargs, invoke: Native["invoke"]) => Value;
}

/** Even a scalar takes a block this large. */
const SMALLEST_BLOCK_BYTES = 512;

/** A list of per-batch losses or counts. However long it is, joining it takes no more than it already holds. */
function isTally(value: Value): boolean {
  const isSmall = tensorsIn(value).every(({ bytes, requiresGrad }) => bytes <= SMALLEST_BLOCK_BYTES && !requiresGrad);
  return value instanceof PySequence && value.unknownSize !== undefined && isSmall;
}

function leaveOut(name: string, cause: Unknown, args: Value[], kwargs: Kwargs | undefined): Unknown {
  const onDevice = [...args, ...(kwargs?.values() ?? [])].some(
    (value) => !isTally(value) && tensorsIn(value).some((tensor) => tensor.device.kind === session.measured),
  );
  // A write in place needs no memory, wherever it goes.
  if (onDevice && name !== "__setitem__")
    skipped(`${name} is left out, as an operand is unknown: ${cause.reason}.`, cause.remedy, cause.namedAt);
  return afterOperation(name, cause, args, kwargs);
}

/** Makes the errors of the tensor layer safe for the interpreter. */
export function guarded(name: string, invoke: Native["invoke"]): Native {
  return new Native(name, (args, kwargs) => {
    const { influence } = session;
    try {
      return invoke(args, kwargs);
    } catch (error) {
      if (error instanceof UnknownTensor) {
        const completed = withAdjacency(name, args);
        return completed ? guarded(name, invoke).invoke(completed, kwargs) : leaveOut(name, error.value, args, kwargs);
      }
      if (error instanceof ForeignOperand)
        return callMethod(error.value, "_operate", [name, new PyTuple(args), PyDict.of([...(kwargs ?? [])])]);
      if (error instanceof TensorError)
        (error.isFrameworks ? raiseAsFramework : raise)(EXCEPTIONS[error.kind], error.message);
      throw error;
    } finally {
      session.influence = influence;
    }
  });
}

/** `signature` is as for `native`. */
export function operator(signature: string, implementation: Operator, { cls, keywords }: Dialect = {}): Native {
  const { name, invoke } = native(signature, (...args) => toValue(implementation(...args), cls));
  return guarded(name, keywords ? (args, kwargs) => (kwargs ? keywords(args, kwargs, invoke) : invoke(args)) : invoke);
}

/** Operators by name, from implementations by signature. A signature may start with several names: "abs|absolute(x)". */
export function operators(table: Record<string, Operator>, dialect?: Dialect): Record<string, Native> {
  const found: Record<string, Native> = {};
  for (const [signature, implementation] of Object.entries(table)) {
    const open = signature.indexOf("(");
    const names = signature.slice(0, open).split("|");
    const made = operator(names[0] + signature.slice(open), implementation, dialect);
    for (const name of names) found[name] = made;
  }
  return found;
}

export function addMethods(cls: PyClass, methods: Record<string, Native>): void {
  for (const [name, method] of Object.entries(methods)) cls.define(name, method);
}
