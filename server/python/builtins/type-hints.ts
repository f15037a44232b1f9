// The objects behind `list[int]` and `int | None`.
import { getAttr } from "../runtime/attributes";
import { call } from "../runtime/calls";
import { equals } from "../runtime/comparison";
import { hashOf } from "../runtime/dicts";
import { genericAlias } from "../runtime/items";
import { toArray } from "../runtime/iteration";
import { asKwargs, defineMethods, namespaceOf } from "../runtime/natives";
import { classOf, ELLIPSIS, NOT_IMPLEMENTED, PyClass, PyTuple, types, type Value } from "../runtime/objects";
import { qualifiedClassName, repr } from "../runtime/text";

function unionOf(left: Value, right: Value): Value {
  const members = [left, right].flatMap((part) =>
    classOf(part) === types.union ? toArray(getAttr(part, "__args__")) : [part ?? types.none],
  );
  return namespaceOf({ __args__: new PyTuple([...new Set(members)]) }, types.union);
}

const unionOperators = {
  "__or__(self, other)": unionOf,
  "__ror__(self, other)": (self: Value, other: Value) => unionOf(other, self),
};
for (const cls of [types.type, types.union, types.genericAlias]) defineMethods(cls, unionOperators);

defineMethods(types.genericAlias, {
  "__mro_entries__(self, bases)": (self) => new PyTuple([getAttr(self, "__origin__")]),
  "__call__(self, *args, **kwargs)": (self, args, kwargs) =>
    call(getAttr(self, "__origin__"), toArray(args), asKwargs(kwargs)),
  "__getitem__(self, parameters)": (self) => self,
});
types.genericAlias.construct = ([origin, parameters]) => genericAlias(origin, parameters);
defineMethods(types.union, { "__getitem__(self, parameters)": (self) => self });

const argumentsOf = (hint: Value): Value[] => toArray(getAttr(hint, "__args__"));

function hintText(hint: Value): string {
  if (hint === types.none || hint === ELLIPSIS) return hint === ELLIPSIS ? "..." : "None";
  return hint instanceof PyClass ? qualifiedClassName(hint) : repr(hint);
}

defineMethods(types.genericAlias, {
  "__eq__(self, other)": (self, other) =>
    classOf(other) === types.genericAlias &&
    ["__origin__", "__args__"].every((part) => equals(getAttr(self, part), getAttr(other, part))),
  "__hash__(self)": (self) => hashOf(getAttr(self, "__origin__")),
  "__repr__(self)": (self) => `${hintText(getAttr(self, "__origin__"))}[${argumentsOf(self).map(hintText).join(", ")}]`,
});
defineMethods(types.union, {
  "__eq__(self, other)": (self, other) => {
    if (classOf(other) !== types.union) return NOT_IMPLEMENTED;
    const [ours, theirs] = [argumentsOf(self), argumentsOf(other)];
    return ours.length === theirs.length && ours.every((member) => theirs.some((their) => equals(member, their)));
  },
  "__hash__(self)": (self) => argumentsOf(self).length,
  "__repr__(self)": (self) => argumentsOf(self).map(hintText).join(" | "),
});
