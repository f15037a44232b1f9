"""Signatures and kinds of live objects."""

from __future__ import annotations

import sys
from types import BuiltinFunctionType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any

from _vramlens import is_expected, is_unknown, read_text, unknown

CO_VARARGS = 4
CO_VARKEYWORDS = 8
CO_GENERATOR = 32
CO_COROUTINE = 128


class _empty:
    pass


class _ParameterKind:
    POSITIONAL_ONLY = 0
    POSITIONAL_OR_KEYWORD = 1
    VAR_POSITIONAL = 2
    KEYWORD_ONLY = 3
    VAR_KEYWORD = 4


class Parameter(_ParameterKind):
    __slots__ = ("_name", "_kind", "_default", "_annotation")
    empty = _empty

    def __init__(
        self, name: str, kind: int, *, default: Any = _empty, annotation: Any = _empty, owner: Any = None
    ) -> None:
        self.name, self.kind, self.default = name, kind, default
        self._annotation, self._owner = annotation, owner

    @property
    def annotation(self) -> Any:
        # Evaluating annotations would load every module that they mention, so it waits until one is asked for.
        return self._annotation if self._owner is None else self._owner.__annotations__.get(self.name, _empty)

    def replace(self, **changes: Any) -> Parameter:
        return Parameter(
            **{"name": self.name, "kind": self.kind, "default": self.default, "annotation": self.annotation, **changes}
        )

    def __str__(self) -> str:
        stars = {Parameter.VAR_POSITIONAL: "*", Parameter.VAR_KEYWORD: "**"}.get(self.kind, "")
        return stars + self.name + ("" if self.default is _empty else f"={self.default!r}")


class BoundArguments:
    def __init__(self, signature: Signature, arguments: dict[str, Any]) -> None:
        self.signature, self.arguments = signature, arguments

    def apply_defaults(self) -> None:
        blank: dict[int, Any] = {Parameter.VAR_POSITIONAL: (), Parameter.VAR_KEYWORD: {}}
        filled = {
            name: self.arguments.get(name, blank.get(p.kind, p.default))
            for name, p in self.signature.parameters.items()
        }
        self.arguments = {name: value for name, value in filled.items() if value is not _empty}

    def _split(self) -> tuple[list[Any], dict[str, Any]]:
        args: list[Any] = []
        kwargs: dict[str, Any] = {}
        unbroken = True
        for name, parameter in self.signature.parameters.items():
            if name not in self.arguments:
                unbroken = False
            elif parameter.kind == Parameter.VAR_POSITIONAL:
                args.extend(self.arguments[name])
            elif parameter.kind == Parameter.VAR_KEYWORD:
                kwargs.update(self.arguments[name])
            elif unbroken and parameter.kind != Parameter.KEYWORD_ONLY:
                args.append(self.arguments[name])
            else:
                kwargs[name] = self.arguments[name]
        return args, kwargs

    args = property(lambda self: tuple(self._split()[0]))
    kwargs = property(lambda self: self._split()[1])


class Signature:
    empty = _empty

    def __init__(self, parameters: Any = None, *, return_annotation: Any = _empty) -> None:
        self.parameters = {parameter.name: parameter for parameter in parameters or ()}
        self.return_annotation = return_annotation

    def replace(self, *, parameters: Any = None, return_annotation: Any = _empty) -> Signature:
        return Signature(
            self.parameters.values() if parameters is None else parameters, return_annotation=return_annotation
        )

    def bind_partial(self, /, *args: Any, **kwargs: Any) -> BoundArguments:
        bound: dict[str, Any] = {}
        for name, parameter in self.parameters.items():
            if parameter.kind == Parameter.VAR_POSITIONAL:
                if args:
                    bound[name], args = args, ()
            elif parameter.kind == Parameter.VAR_KEYWORD:
                if kwargs:
                    bound[name], kwargs = kwargs, {}
            elif args and parameter.kind != Parameter.KEYWORD_ONLY:
                bound[name], args = args[0], args[1:]
            elif name in kwargs:
                bound[name] = kwargs.pop(name)
        if args or kwargs:
            raise TypeError("too many arguments")
        return BoundArguments(self, bound)

    def bind(self, /, *args: Any, **kwargs: Any) -> BoundArguments:
        bound = self.bind_partial(*args, **kwargs)
        for name, parameter in self.parameters.items():
            variadic = parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
            if name not in bound.arguments and parameter.default is _empty and not variadic:
                raise TypeError(f"missing a required argument: {name!r}")
        return bound

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.parameters.values()))})"


def _function_parameters(function: Any) -> list[Parameter]:
    code = function.__code__
    names, count = code.co_varnames, code.co_argcount
    defaults = (_empty,) * count + (function.__defaults__ or ())
    keyword_defaults = function.__kwdefaults__ or {}
    end = count + code.co_kwonlyargcount
    found = [
        Parameter(names[i], int(i >= code.co_posonlyargcount), default=defaults[i - count], owner=function)
        for i in range(count)
    ]
    keyword_only = names[count:end]
    if code.co_flags & CO_VARARGS:
        found.append(Parameter(names[end], Parameter.VAR_POSITIONAL, owner=function))
        end += 1
    found += [
        Parameter(name, Parameter.KEYWORD_ONLY, default=keyword_defaults.get(name, _empty), owner=function)
        for name in keyword_only
    ]
    if code.co_flags & CO_VARKEYWORDS:
        found.append(Parameter(names[end], Parameter.VAR_KEYWORD, owner=function))
    return found


def _dataclass_parameters(entries: list[Any]) -> list[Parameter]:
    from dataclasses import _HAS_DEFAULT_FACTORY, MISSING  # type: ignore[attr-defined]

    found = [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)]
    for entry in entries:
        if entry.init:
            required = entry.default is MISSING and entry.default_factory is MISSING
            default = _HAS_DEFAULT_FACTORY if entry.default is MISSING else entry.default
            kind = Parameter.KEYWORD_ONLY if entry.kw_only else Parameter.POSITIONAL_OR_KEYWORD
            found.append(Parameter(entry.name, kind, default=_empty if required else default, annotation=entry.type))
    return sorted(found, key=lambda parameter: parameter.kind)


def _after_self(parameters: list[Parameter]) -> list[Parameter]:
    return parameters[1:] if parameters and parameters[0].kind < Parameter.VAR_POSITIONAL else parameters


def _parameters(target: Any, follow_wrapped: bool = True) -> list[Parameter]:
    from functools import partial

    if ismethod(target):
        return _after_self(_parameters(target.__func__, follow_wrapped))
    if isclass(target):
        constructors = [method for method in (target.__init__, target.__new__) if isfunction(method)]
        return _after_self(_parameters(constructors[0])) if constructors else []
    if isbuiltin(target):
        return [Parameter("args", Parameter.VAR_POSITIONAL), Parameter("kwargs", Parameter.VAR_KEYWORD)]
    own = target.__dict__
    if "__signature__" in own:
        return list(own["__signature__"].parameters.values())
    if follow_wrapped and "__wrapped__" in own:
        return _parameters(own["__wrapped__"])
    if "_dataclass_parameters" in own:
        return _dataclass_parameters(own["_dataclass_parameters"])
    if isinstance(target, partial):
        left = _parameters(target.func)
        for _ in target.args:
            left = _after_self(left)
        return [
            p.replace(default=target.keywords[p.name], kind=p.KEYWORD_ONLY) if p.name in target.keywords else p
            for p in left
        ]
    return _function_parameters(target) if isfunction(target) else _parameters(target.__call__)


def signature(obj: Any, *, follow_wrapped: bool = True, **options: Any) -> Any:
    if is_unknown(obj):
        return obj
    if not callable(obj):
        raise TypeError(f"{obj!r} is not a callable object")
    return Signature(_parameters(obj, follow_wrapped))


def getfullargspec(func: Any) -> Any:
    from collections import namedtuple

    target = func.__init__ if isclass(func) else func
    parameters = _parameters(target.__func__ if ismethod(target) else target, False)
    by_kind = [[p.name for p in parameters if p.kind == kind] for kind in range(5)]
    optional = [p for p in parameters if p.default is not _empty]
    spec = namedtuple("spec", "args varargs varkw defaults kwonlyargs kwonlydefaults annotations")
    return spec(
        by_kind[0] + by_kind[1],
        next(iter(by_kind[2]), None),
        next(iter(by_kind[4]), None),
        tuple(p.default for p in optional if p.kind != p.KEYWORD_ONLY) or None,
        by_kind[3],
        {p.name: p.default for p in optional if p.kind == p.KEYWORD_ONLY} or None,
        getattr(target, "__annotations__", {}),
    )


def isclass(value: Any) -> bool:
    return isinstance(value, type)


def isabstract(value: object) -> bool:
    return False


def isfunction(value: Any) -> bool:
    return isinstance(value, FunctionType)


def ismethod(value: Any) -> bool:
    return isinstance(value, MethodType)


def isbuiltin(value: Any) -> bool:
    return isinstance(value, BuiltinFunctionType)


def isroutine(value: Any) -> bool:
    return isfunction(value) or ismethod(value) or isbuiltin(value)


def ismodule(value: Any) -> bool:
    return isinstance(value, ModuleType)


def isgenerator(value: Any) -> bool:
    return isinstance(value, GeneratorType)


def _has_flag(value: Any, flag: int) -> bool:
    function = value.__func__ if ismethod(value) else value
    return isfunction(function) and bool(function.__code__.co_flags & flag)


def isgeneratorfunction(value: Any) -> bool:
    return _has_flag(value, CO_GENERATOR)


def iscoroutinefunction(value: Any) -> bool:
    return _has_flag(value, CO_COROUTINE)


def unwrap(function: Any) -> Any:
    while not is_unknown(function) and hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return function


def getmembers(value: Any, predicate: Any = None) -> list[tuple[str, Any]]:
    members = [(name, getattr(value, name, None)) for name in dir(value)]
    return [member for member in members if predicate is None or predicate(member[1])]


def getmro(cls: type) -> tuple[type, ...]:
    return cls.__mro__


def getmodule(value: Any) -> Any:
    return value if ismodule(value) else sys.modules.get(getattr(value, "__module__", ""))


def getfile(value: Any) -> str:
    return getmodule(value).__file__


getsourcefile = getfile


def getsource(value: object) -> str:
    """Callers are ready for a function's source to be missing, as it is in a notebook, and use it for help text."""
    if isinstance(value, ModuleType):
        return read_text(getfile(value))
    if is_expected(OSError):
        raise OSError("could not get source code")
    return unknown("a function's source is not read")


def getsourcelines(value: object) -> tuple[list[str], int]:
    return getsource(value).splitlines(keepends=True), 0


def get_annotations(value: Any, **options: Any) -> dict[str, Any]:
    return dict(getattr(value, "__annotations__", {}))


def cleandoc(text: str) -> str:
    from textwrap import dedent

    first, _, rest = text.partition("\n")
    return (first.strip() + "\n" + dedent(rest)).strip("\n")


def getdoc(value: Any) -> str | None:
    return cleandoc(value.__doc__) if value.__doc__ else None


def getattr_static(value: object, name: str, *default: object) -> object:
    owners = [value, *(value if isinstance(value, type) else type(value)).__mro__]
    for owner in owners:
        if name in getattr(owner, "__dict__", ()):
            return owner.__dict__[name]
    return getattr(value, name, *default)
