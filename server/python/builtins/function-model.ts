// Attributes of functions, methods, generators and exceptions.
import { throwValue } from "../compile/statements";
import { bind, findAttr, getAttr, setOrdinaryAttr } from "../runtime/attributes";
import { call } from "../runtime/calls";
import { PyDict } from "../runtime/dicts";
import { exceptions, makeException, PyError, raise } from "../runtime/errors";
import { PyFunction } from "../runtime/frames";
import { PyGenerator } from "../runtime/generators";
import { toArray } from "../runtime/iteration";
import { asKwargs, defineMethods, defineProperty, expect, namespaceOf } from "../runtime/natives";
import {
  BoundMethod,
  classOf,
  Native,
  PyClass,
  PyIterator,
  PyObject,
  PyTuple,
  types,
  type Value,
} from "../runtime/objects";
import { repr, str } from "../runtime/text";

for (const cls of [types.function, types.native, types.method]) {
  defineMethods(cls, {
    "__call__(self, *args, **kwargs)": (self, args, kwargs) => call(self, toArray(args), asKwargs(kwargs)),
  });
}
for (const cls of [types.function, types.native]) {
  defineMethods(cls, {
    "__get__(self, instance, owner?)": (self, instance) => bind(self, instance ?? undefined, classOf(instance)),
  });
}

/** An attribute that is computed unless it has been assigned, as `functools.wraps` does. */
function defineFunctionAttribute(name: string, compute: (fn: PyFunction) => Value): void {
  defineProperty(
    types.function,
    name,
    (self) => expect(self, PyFunction).attrs?.get(name) ?? compute(expect(self, PyFunction)),
    (self, value) => void (expect(self, PyFunction).attrs ??= new Map()).set(name, value),
  );
}

defineFunctionAttribute("__name__", ({ code }) => code.name);
defineFunctionAttribute("__qualname__", ({ code }) => code.qualifiedName);
defineFunctionAttribute("__doc__", ({ code }) => code.doc());
defineFunctionAttribute("__module__", ({ module }) => module.name);
defineFunctionAttribute("__globals__", ({ module }) => new PyDict(module.attrs));
defineFunctionAttribute("__annotations__", ({ code, module }) => code.annotations(module));
defineFunctionAttribute("__closure__", () => null);
defineFunctionAttribute("__defaults__", ({ code, defaults }) => {
  const given = defaults.slice(0, code.positionalCount).filter((value) => value !== undefined);
  return given.length > 0 ? new PyTuple(given) : null;
});
defineFunctionAttribute("__kwdefaults__", ({ code, defaults }) => {
  const given = [...code.params.keys()].filter(
    (index) => code.params[index].role === "keywordOnly" && defaults[index] !== undefined,
  );
  return given.length > 0 ? PyDict.of(given.map((index) => [code.params[index].name, defaults[index] ?? null])) : null;
});

const CODE_FLAGS = { rest: 0x04, keywordRest: 0x08, generator: 0x20 };

defineFunctionAttribute("__code__", ({ code }) => {
  const named = (...roles: string[]): string[] =>
    roles.flatMap((role) => code.params.filter((p) => p.role === role).map((p) => p.name));
  return namespaceOf({
    co_name: code.name,
    co_filename: code.file,
    co_firstlineno: code.line,
    co_varnames: new PyTuple(named("positionalOnly", "ordinary", "keywordOnly", "rest", "keywordRest")),
    co_argcount: code.positionalCount,
    co_posonlyargcount: named("positionalOnly").length,
    co_kwonlyargcount: named("keywordOnly").length,
    co_flags:
      (code.restIndex >= 0 ? CODE_FLAGS.rest : 0) |
      (code.keywordRestIndex >= 0 ? CODE_FLAGS.keywordRest : 0) |
      (code.body().resume ? CODE_FLAGS.generator : 0),
  });
});

for (const name of ["__name__", "__qualname__"])
  defineProperty(types.native, name, (self) => expect(self, Native).name);
types.native.define("__module__", "builtins");

types.method.construct = ([func, self]) => new BoundMethod(func, self);
defineProperty(types.method, "__self__", (self) => expect(self, BoundMethod).self);
defineProperty(types.method, "__func__", (self) => expect(self, BoundMethod).func);
defineProperty(
  types.method,
  "__dict__",
  (self) => findAttr(expect(self, BoundMethod).func, "__dict__") ?? new PyDict(),
);

/** An iterator's next item, or StopIteration. */
export function orStop(item: Value | undefined, iterator: Value): Value {
  if (item !== undefined) return item;
  const result = iterator instanceof PyGenerator ? iterator.result : null;
  throw new PyError(makeException("StopIteration", result === null ? [] : [result]));
}

const nextOrStop = (self: Value): Value => orStop(expect(self, PyIterator).next(), self);

for (const cls of [types.iterator, types.generator]) {
  defineMethods(cls, {
    "__iter__(self)": (self) => self,
    "__next__(self)": nextOrStop,
  });
}

// A data loader's iterator had this spelling before PyTorch 1.13, and many scripts still use it.
defineMethods(types.iterator, { "next(self)": nextOrStop });

defineMethods(types.generator, {
  "send(self, value)": (self, value) => orStop(expect(self, PyGenerator).resume(value), self),
  "throw(self, kind, value?, traceback?)": (self, kind, value) => {
    const exception = value instanceof PyObject ? value : kind instanceof PyClass ? call(kind, []) : kind;
    if (!(exception instanceof PyObject)) throwValue(exception);
    return orStop(expect(self, PyGenerator).resume(new PyError(exception)), self);
  },
  "close(self)": (self) => expect(self, PyGenerator).close(),
});

const argumentsOf = (exception: Value): Value[] => toArray(getAttr(exception, "args"));

defineMethods(exceptions.BaseException, {
  "__new__(cls, *args, **kwargs)": (cls, args) => namespaceOf({ args }, expect(cls, PyClass)),
  "__init__(self, *args, **kwargs)": (self, args) => setOrdinaryAttr(self, "args", args),
  "__str__(self)": (self) => {
    const args = argumentsOf(self);
    if (args.length !== 1) return args.length === 0 ? "" : repr(new PyTuple(args));
    return classOf(self).inherits(exceptions.KeyError) ? repr(args[0]) : str(args[0]);
  },
  "__repr__(self)": (self) => `${classOf(self).name}(${argumentsOf(self).map(repr).join(", ")})`,
  "with_traceback(self, traceback)": (self) => self,
  "add_note(self, note)": () => null,
});
for (const name of ["__cause__", "__context__", "__traceback__"]) exceptions.BaseException.define(name, null);
exceptions.ImportError.define("name", null);
defineProperty(exceptions.StopIteration, "value", (self) => argumentsOf(self)[0] ?? null);
defineProperty(exceptions.SystemExit, "code", (self) => argumentsOf(self)[0] ?? null);

export function exit(status: Value = null): never {
  return raise("SystemExit", status);
}
