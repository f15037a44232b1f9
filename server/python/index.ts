// What models of libraries use to work with Python values.
export { hasVaryingBound, pinSliceLength } from "./loops/lookups";
export { mix } from "./loops/signature";
export { capturingPins, opaqueFrom, peek, pin, Varying } from "./loops/varying";
export { deleteAttr, findAttr, getAttr, setAttr, setOrdinaryAttr } from "./runtime/attributes";
export { call, callMethod, callSpecial, isCallable } from "./runtime/calls";
export { isInstance, isSubclass } from "./runtime/classes";
export { compare, equals, isTruthy, type Ordering, truthOf } from "./runtime/comparison";
export { DictView, hashOf, identityOf, PyDict, PySet } from "./runtime/dicts";
export {
  attempt,
  type ExceptionName,
  exceptions,
  expectsOutOfMemory,
  isExpected,
  PyError,
  raise,
} from "./runtime/errors";
export { complain, raiseAsFramework } from "./runtime/failures";
export { behindFirewall } from "./runtime/firewall";
export { absences, DATA_GUESS, isAboutData, isAboutMissingFile } from "./runtime/missing-data";
export { guessChoice, guessFlag, guessSize, settle, unknown } from "./runtime/guesses";
export { format } from "./runtime/formatting";
export { PyFunction, variablesOf } from "./runtime/frames";
export { PyGenerator } from "./runtime/generators";
export { SHAPE_COMMENT } from "./compile/directives";
export type { TensorDeclaration } from "./runtime/host";
export { contains, deleteItem, getItem, lengthOf, setItem } from "./runtime/items";
export {
  IndexedIterator,
  iterate,
  iterateItems,
  LockstepIterator,
  PeekedIterator,
  toArray,
  toList,
  unknownLengthOf,
} from "./runtime/iteration";
export * from "./runtime/natives";
export { intFrom, modulo, numberOf, roundHalfEven } from "./runtime/numbers";
export * from "./runtime/objects";
export { binaryOp, inPlaceOp, offsetBetween, unaryOp } from "./runtime/operators";
export { abandon, assume, inert, type NativeModules, run, skipped, StopRun, withdrawSkipped } from "./runtime/run";
export { checkSize, sliceBounds } from "./runtime/sequences";
export { floatRepr, repr, str } from "./runtime/text";
export { importModule } from "./imports/importer";
export { sizesAsStated } from "./compile/stated-sizes";
