// Finds the user's calls that cannot take the 16-bit tensors which mixed precision hands them.
import { tensorsIn, TensorValue, unwrap } from "../../bindings/bridge";
import { context } from "../../bindings/framework";
import { numberOf, PyError, PyFunction, PySequence, run, Unknown, type Value } from "../../python";
import type { Frame } from "../../python/runtime/frames";
import type { Host, NameSite } from "../../python/runtime/host";
import type { Consumer } from "../../shared/checks";
import { bfloat16, float16, session, type Tensor } from "../../tensor";
import { failureCount, modelledIn, type WatchedCall, watchCalls, watchNames } from "./calls";
import { NEEDS_FLOAT32, NEEDS_FLOAT32_OR_AUTOCAST, NEEDS_ONE_TYPE, NEEDS_ONE_TYPE_OR_AUTOCAST } from "./kernel-types";

const LARGEST_FLOAT16 = 65504;
/** They work through NumPy, which has no bfloat16. Paddle hands it the bits as integers, with no error. */
const NUMPY_BASED = /^(numpy|sklearn|pandas|PIL|cv2)\b/;

/** A NumPy array is a tensor here too, and is never cast. */
const isHalf = ({ dtype, wrapper }: Tensor): boolean =>
  (dtype === float16 || dtype === bfloat16) &&
  wrapper instanceof TensorValue &&
  wrapper.cls.inherits(context.tensorClass);

function kindOf(value: Value): Consumer["operands"][number]["kind"] {
  const tensor = unwrap(value);
  if (tensor) return isHalf(tensor) ? "half" : tensor.dtype.kind === "float" ? "float" : "other";
  if (value instanceof PySequence && value.items.every((item) => unwrap(item)) && tensorsIn(value).some(isHalf))
    return "halves";
  const size = Math.abs(numberOf(value) ?? 0);
  return size > LARGEST_FLOAT16 && Number.isFinite(size) ? "huge" : "other";
}

function breaksKernel({ name }: WatchedCall, given: readonly Value[]): boolean {
  const isAutocast = session.autocast.gpu.enabled;
  if (NEEDS_FLOAT32.test(name) || (!isAutocast && NEEDS_FLOAT32_OR_AUTOCAST.test(name))) return true;
  // Autocast leaves the in-place forms alone.
  const isCast = isAutocast && !/[a-z]_$/.test(name);
  const needsOneType = NEEDS_ONE_TYPE.test(name) || (!isCast && NEEDS_ONE_TYPE_OR_AUTOCAST.test(name));
  return needsOneType && given.some((value) => kindOf(value) === "float" && unwrap(value)?.rank !== 0);
}

function cannotRead(call: WatchedCall, given: readonly Value[]): boolean {
  if (breaksKernel(call, given)) return true;
  const leaves = call.callee instanceof Unknown || call.name === "numpy" || NUMPY_BASED.test(modelledIn(call) ?? "");
  return leaves && given.some((value) => tensorsIn(value, 1).some(({ dtype }) => dtype === bfloat16));
}

/** How far a frame of the user's has come in its present expression. */
interface Cursor {
  lastName: NameSite;
  passed: string[];
  isCalling: boolean;
}

/** The list fills as the run goes. */
export function watchConsumers(host: Host): Consumer[] {
  const consumers: Consumer[] = [];
  const cursors = new WeakMap<Frame, Cursor>();
  /** The failures that an inner call of the user's has answered for. */
  let explained = 0;
  watchNames(host, (lastName) => run.frame && cursors.set(run.frame, { lastName, passed: [], isCalling: false }));
  watchCalls((call, proceed) => {
    const { callee, args, kwargs, place } = call;
    const cursor = run.frame && cursors.get(run.frame);
    if (!cursor || cursor.isCalling) return proceed();
    const name = callee instanceof Unknown ? (callee.path?.split(".").at(-1) ?? "") : call.name;
    const isUsers = callee instanceof PyFunction && callee.module.origin === "user";
    const given = [...args.entries(), ...(kwargs ?? [])];
    const operands = isUsers ? [] : given.map(([at, value]) => ({ at, kind: kindOf(value) }));
    const [failuresBefore, explainedBefore] = [failureCount(), explained];
    let hasRaised = false;
    cursor.isCalling = true;
    try {
      return proceed();
    } catch (error) {
      // A checkpoint ends its recomputation by raising through the block.
      hasRaised = error instanceof PyError && error.is("Exception");
      throw error;
    } finally {
      const { lastName, passed } = cursor;
      const failures = failureCount() - failuresBefore - (explained - explainedBefore);
      explained += Math.max(failures, 0);
      const isConsumer =
        operands.some(({ kind }) => kind.startsWith("hal")) &&
        (failures > 0 ||
          hasRaised ||
          cannotRead(
            call,
            given.map(([, value]) => value),
          )) &&
        !consumers.some((other) => other.lastName === lastName && other.name === name);
      if (isConsumer)
        consumers.push({ file: place.file, line: place.line, name, lastName, passed: [...passed], operands });
      cursor.isCalling = false;
      passed.push(name);
    }
  });
  return consumers;
}
