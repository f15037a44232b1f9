// Follows gradients through the user's hooks and custom `backward` functions. A backward pass can be scaled, or split into
// several that add up, only if all that they do to a gradient is linear.
import { tensorsIn } from "../../bindings/bridge";
import { Native, PyFunction, run, type Value } from "../../python";
import { session, type Storage } from "../../tensor";
import { isNative, oneOf, type WatchedCall, watchCalls } from "./calls";

/** Linear in any one operand. */
const LINEAR =
  oneOf(String.raw`r?mul r?matmul b?mm mv einsum outer linear conv\w* (true)?div neg sum mean cumsum where view
  view_as reshape flatten (un)?squeeze expand(_as)? repeat t transpose permute flip roll getitem setitem gather index_select
  chunk split unbind pad to float half type(_as)? copy clone contiguous detach requires_grad zero masked_fill cat stack
  index_(add|put|copy) scatter(_add)? masked_scatter tri[lu]`);
const ADDS = oneOf("r?add r?sub");
/** They take only a tensor's shape and type. */
export const IGNORES_VALUES = /_like$|^new_/;
export const READS_ELEMENTS = /^(item|tolist|__float__|__bool__)$/;

/** `isWatched` is asked as each backward pass starts, and `onNonlinear` is called at the line that breaks the rule. */
export function watchGradientFlow(isWatched: () => boolean, onNonlinear: () => void): void {
  let gradients: Set<Storage> | undefined;

  const aroundOperator = ({ name, args }: WatchedCall, proceed: () => Value, flowing: Set<Storage>): Value => {
    const read = args.flatMap((value) => tensorsIn(value, 1)).filter(({ storage }) => flowing.has(storage));
    if (read.length === 0 || IGNORES_VALUES.test(name)) return proceed();
    const [serial, version] = [session.serial, read[0].storage.version];
    const result = proceed();
    const results = tensorsIn(result, 1);
    const computes =
      results.some(({ storage }) => storage.id > serial) ||
      read[0].storage.version !== version ||
      READS_ELEMENTS.test(name);
    if (computes && !(ADDS.test(name) ? read.length === 2 : LINEAR.test(name))) onNonlinear();
    for (const { storage } of results) flowing.add(storage);
    return result;
  };

  watchCalls((call, proceed) => {
    const { callee, name, args } = call;
    if (isNative(call, "_backward") && session.backwardDepth === 0) {
      gradients = isWatched() ? new Set() : undefined;
      try {
        return proceed();
      } finally {
        gradients = undefined;
      }
    }
    if (!gradients) return proceed();
    // A recomputation runs the user's code too, but with gradients on.
    const isGivenGradients =
      callee instanceof PyFunction &&
      callee.module.origin === "user" &&
      !session.gradEnabled &&
      run.frame?.module.origin !== "user";
    if (isGivenGradients)
      for (const tensor of args.slice(name === "backward" ? 1 : 0).flatMap((value) => tensorsIn(value)))
        gradients.add((tensor.parameterId ? (tensor.grad ?? tensor) : tensor).storage);
    return callee instanceof Native && gradients.size > 0 ? aroundOperator(call, proceed, gradients) : proceed();
  });
}
