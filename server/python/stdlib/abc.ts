// `_abc`: the checks of `ABCMeta`, which libraries make of every layer of a model, many times over.
import { callMethod, callOn } from "../runtime/calls";
import { isSubclass } from "../runtime/classes";
import { expect, method } from "../runtime/natives";
import { classOf, NOT_IMPLEMENTED, PyClass, type Value } from "../runtime/objects";

function subclassCheck(base: PyClass, subclass: Value): Value {
  if (expect(subclass, PyClass).inherits(base)) return true;
  const verdict = base.attrs.has("__subclasshook__")
    ? callMethod(base, "__subclasshook__", [subclass])
    : NOT_IMPLEMENTED;
  if (verdict !== NOT_IMPLEMENTED) return verdict;
  const registered = base.attrs.get("_virtual_subclasses");
  return registered !== undefined && isSubclass(subclass, registered);
}

const subclass_check = method("__subclasscheck__", (args) => subclassCheck(expect(args[0], PyClass), args[1]));

const instance_check = method("__instancecheck__", (args) => {
  const base = expect(args[0], PyClass);
  const check = base.cls.lookup("__subclasscheck__") ?? subclass_check;
  return check === subclass_check ? subclassCheck(base, classOf(args[1])) : callOn(check, base, [classOf(args[1])]);
});

export const abcModule = (): Record<string, Value> => ({ instance_check, subclass_check });
