// Methods of `object`, `type`, descriptors, `super` and modules.
import { bindsLazily, createModule, lazyNamesOf, subclassesOf } from "../imports/importer";
import {
  bind,
  deleteOrdinaryAttr,
  findAttr,
  findOrdinaryAttr,
  getAttr,
  hasDict,
  setOrdinaryAttr,
} from "../runtime/attributes";
import { call, callSpecial, instantiate } from "../runtime/calls";
import { createClass } from "../runtime/classes";
import { negate } from "../runtime/comparison";
import { identityOf, PyDict } from "../runtime/dicts";
import { raise } from "../runtime/errors";
import { formatBuiltin } from "../runtime/formatting";
import { unknown } from "../runtime/guesses";
import { toArray } from "../runtime/iteration";
import {
  asKwargs,
  asString,
  defineClassMethod,
  defineMethods,
  defineProperty,
  expect,
  native,
} from "../runtime/natives";
import {
  classOf,
  MethodWrapper,
  NOT_IMPLEMENTED,
  Property,
  PyClass,
  PyList,
  PyModule,
  PyObject,
  PyTuple,
  Super,
  types,
  Unknown,
  type Value,
} from "../runtime/objects";
import { builtinRepr, repr } from "../runtime/text";

import "./type-hints";

/** The `__dict__` of a module that binds lazily: any name can be looked up, but they cannot be listed. */
class LazyModuleDict extends PyDict {
  constructor(readonly module: PyModule) {
    super(module.attrs);
    this.unknownSize = unknown(`the names in ${module.name} are not listed`);
  }

  override get(key: Value): Value | undefined {
    return typeof key === "string" ? findOrdinaryAttr(this.module, key) : undefined;
  }

  override keys(): Value[] {
    return [this.unknownSize ?? null];
  }
}

/** `vars(object)`: a live view. */
export function dictOf(object: Value): Value {
  if (object instanceof Unknown) return object.derive();
  if (object instanceof PyModule && bindsLazily(object)) return new LazyModuleDict(object);
  if (!hasDict(object)) return raise("AttributeError", `'${classOf(object).name}' object has no attribute '__dict__'`);
  const owner = expect(object, PyObject);
  // A class caches its lookups, so its view must not write through.
  return new PyDict(owner instanceof PyClass ? new Map(owner.attrs) : (owner.attrs ??= new Map()));
}

export function namesOf(object: Value): string[] {
  const classes = object instanceof PyClass ? object.mro : object instanceof PyModule ? [] : classOf(object).mro;
  const tables = [...classes, object].flatMap((owner) =>
    owner instanceof PyObject && owner.attrs ? [owner.attrs] : [],
  );
  const unforced = object instanceof PyModule ? lazyNamesOf(object) : [];
  return [...new Set([...tables.flatMap((table) => [...table.keys()]), ...unforced])];
}

defineMethods(types.object, {
  "__new__(cls, *args, **kwargs)": (cls) => expect(cls, PyClass).allocate(expect(cls, PyClass)),
  "__init__(self, *args, **kwargs)": () => null,
  "__getattribute__(self, name)": (self, name) => {
    const value = findOrdinaryAttr(self, asString(name));
    return value === undefined
      ? raise("AttributeError", `'${classOf(self).name}' object has no attribute '${asString(name)}'`)
      : value;
  },
  "__setattr__(self, name, value)": (self, name, value) => setOrdinaryAttr(self, asString(name), value),
  "__delattr__(self, name)": (self, name) => deleteOrdinaryAttr(self, asString(name)),
  "__eq__(self, other)": (self, other) => self === other || NOT_IMPLEMENTED,
  "__ne__(self, other)": (self, other) => {
    const same = callSpecial(self, "__eq__", [other]) ?? false;
    return same === NOT_IMPLEMENTED ? same : negate(same);
  },
  "__hash__(self)": (self) => identityOf(expect(self, PyObject)),
  "__repr__(self)": builtinRepr,
  "__str__(self)": repr,
  "__format__(self, specification)": (self, specification) => formatBuiltin(self, asString(specification)),
  "__dir__(self)": (self) => new PyList(namesOf(self)),
});
defineClassMethod(
  types.object,
  native("__init_subclass__(cls, **kwargs)", () => null),
);
defineProperty(
  types.object,
  "__class__",
  classOf,
  (self, cls) => void (expect(self, PyObject).cls = expect(cls, PyClass)),
);
defineProperty(types.object, "__dict__", dictOf, (self, dict) => {
  expect(self, PyObject).attrs = expect(dict, PyDict).map as Map<string, Value>;
});
types.object.define("__doc__", null);

defineMethods(types.type, {
  "__new__(metaclass, name, bases, namespace, **kwargs)": (metaclass, name, bases, namespace, kwargs) =>
    createClass(
      expect(metaclass, PyClass),
      asString(name),
      toArray(bases),
      expect(namespace, PyDict),
      asKwargs(kwargs),
    ),
  "__call__(cls, *args, **kwargs)": (cls, args, kwargs) =>
    instantiate(expect(cls, PyClass), toArray(args), asKwargs(kwargs)),
  "__instancecheck__(cls, instance)": (cls, instance) => classOf(instance).inherits(expect(cls, PyClass)),
  "__subclasscheck__(cls, other)": (cls, other) => other instanceof PyClass && other.inherits(expect(cls, PyClass)),
  "__subclasses__(cls)": (cls) => new PyList([...subclassesOf(expect(cls, PyClass))]),
  "mro(cls)": (cls) => new PyList([...expect(cls, PyClass).mro]),
});
/** The contents of a binary file are bytes, whatever they are. */
export function isUnreadBytes({ guess }: Unknown): boolean {
  return guess !== undefined && classOf(guess) === types.bytes;
}

types.type.construct = (args, kwargs) => {
  const [object] = args;
  if (args.length === 1)
    return object instanceof Unknown ? (isUnreadBytes(object) ? types.bytes : object.derive()) : classOf(object);
  return call(getAttr(types.type, "__new__"), [types.type, ...args], kwargs);
};
defineProperty(
  types.type,
  "__name__",
  (cls) => expect(cls, PyClass).name,
  (cls, name) => {
    if (cls instanceof PyClass && cls.definition && typeof name === "string") cls.name = name;
  },
);
defineProperty(types.type, "__mro__", (cls) => new PyTuple([...expect(cls, PyClass).mro]));
defineProperty(types.type, "__bases__", (cls) => new PyTuple([...expect(cls, PyClass).bases]));
defineProperty(types.type, "__base__", (cls) => expect(cls, PyClass).bases[0] ?? null);

/** A class attribute that subclasses do not inherit. */
function defineOwnAttribute(name: string, fallback: (cls: PyClass) => Value): void {
  const read = (cls: Value): Value =>
    (cls instanceof PyClass && cls.definition ? cls.attrs.get(name) : undefined) ?? fallback(expect(cls, PyClass));
  defineProperty(types.type, name, read, (cls, value) => {
    if (cls instanceof PyClass && cls.definition) cls.define(name, value);
  });
}
defineOwnAttribute("__qualname__", (cls) => cls.name);
defineOwnAttribute("__annotations__", () => new PyDict());
defineOwnAttribute("__module__", (cls) => (cls === types.union || cls === types.genericAlias ? "types" : "builtins"));

types.property.allocate = (cls) => new Property(null, null, null, cls);
defineMethods(types.property, {
  "__init__(self, fget?, fset?, fdel?, doc?)": (self, getter = null, setter = null, deleter = null) => {
    Object.assign(expect(self, Property), { getter, setter, deleter });
  },
  "__get__(self, instance, owner?)": (self, instance) =>
    instance === null ? self : call(expect(self, Property).getter, [instance]),
  "__set__(self, instance, value)": (self, instance, value) => {
    call(expect(self, Property).setter ?? raise("AttributeError", "property has no setter"), [instance, value]);
  },
  "__delete__(self, instance)": (self, instance) => {
    call(expect(self, Property).deleter ?? raise("AttributeError", "property has no deleter"), [instance]);
  },
});
for (const [attribute, part] of [
  ["fget", "getter"],
  ["fset", "setter"],
  ["fdel", "deleter"],
] as const) {
  defineProperty(types.property, attribute, (self) => expect(self, Property)[part]);
  defineMethods(types.property, {
    [`${part}(self, function)`]: (self, fn) => {
      const { getter, setter, deleter, cls } = expect(self, Property);
      return Object.assign(new Property(getter, setter, deleter, cls), { [part]: fn });
    },
  });
}

for (const wrapper of [types.staticmethod, types.classmethod]) {
  wrapper.allocate = (cls) => new MethodWrapper(cls, null, wrapper === types.classmethod);
  defineMethods(wrapper, {
    "__init__(self, function)": (self, fn) => void (expect(self, MethodWrapper).func = fn),
    "__get__(self, instance, owner?)": (self, instance, owner) =>
      bind(self, instance ?? undefined, owner instanceof PyClass ? owner : classOf(instance)),
    "__getattr__(self, name)": (self, name) =>
      findAttr(expect(self, MethodWrapper).func, asString(name)) ?? raise("AttributeError", name),
  });
  defineProperty(wrapper, "__func__", (self) => expect(self, MethodWrapper).func);
}

types.super.construct = ([after, self]) =>
  after instanceof Unknown ? after.derive() : new Super(expect(after, PyClass), self);

types.module.allocate = (cls) => Object.assign(createModule("", "user"), { cls });
types.module.construct = ([name]) => createModule(asString(name), "user");
defineMethods(types.module, { "__init__(self, name, doc?)": (self, name) => setOrdinaryAttr(self, "__name__", name) });
