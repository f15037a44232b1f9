// Special methods that several built-in classes have alike.
import { compareBuiltin, COMPARISON_METHODS, type Ordering } from "../runtime/comparison";
import { hashOf } from "../runtime/dicts";
import { defineMethods } from "../runtime/natives";
import { NOT_IMPLEMENTED, type PyClass, unbox } from "../runtime/objects";

export function defineComparisons(cls: PyClass, isHashable: boolean): void {
  for (const [op, [name]] of Object.entries(COMPARISON_METHODS)) {
    defineMethods(cls, {
      [`${name}(self, other)`]: (self, other) => compareBuiltin(op as Ordering, self, other) ?? NOT_IMPLEMENTED,
    });
  }
  if (isHashable) defineMethods(cls, { "__hash__(self)": (self) => hashOf(unbox(self)) });
  else cls.define("__hash__", null);
}
