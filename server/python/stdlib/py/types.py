"""Names for the interpreter's own types, and the objects behind `list[int]` and `int | None`."""

from __future__ import annotations

import sys
from typing import Any


class _Sample:
    def method(self) -> Any:
        yield


NoneType = type(None)
EllipsisType = type(...)
NotImplementedType = type(NotImplemented)
FunctionType = type(_Sample.method)
LambdaType = FunctionType
MethodType = type(_Sample().method)
GeneratorType = type(_Sample().method())
BuiltinFunctionType = type(len)
BuiltinMethodType = BuiltinFunctionType
ModuleType = type(sys)
MappingProxyType = dict
DynamicClassAttribute = property


class SimpleNamespace:
    def __init__(self, /, **values: Any) -> None:
        self.__dict__.update(values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SimpleNamespace) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return "namespace(" + ", ".join(f"{name}={value!r}" for name, value in vars(self).items()) + ")"


def _type_text(hint: Any) -> str:
    if hint is None or hint is NoneType:
        return "None"
    if hint is ...:
        return "..."
    return hint.__name__ if isinstance(hint, type) else repr(hint)


class _Hint:
    """What every type expression can do: be compared, subscripted again, and joined with `|`."""

    __origin__: Any = None
    __args__: tuple[Any, ...] = ()

    def __or__(self, other: Any) -> Any:
        return UnionType((self, other))

    def __ror__(self, other: Any) -> Any:
        return UnionType((other, self))

    def __getitem__(self, arguments: Any) -> Any:
        return self


class GenericAlias(_Hint):
    def __init__(self, origin: Any, arguments: Any) -> None:
        self.__origin__ = origin
        self.__args__ = arguments if isinstance(arguments, tuple) else (arguments,)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__origin__(*args, **kwargs)

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[Any, ...]:
        return (self.__origin__,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GenericAlias) and (self.__origin__, self.__args__) == (
            other.__origin__,
            other.__args__,
        )

    def __hash__(self) -> int:
        return hash(self.__origin__)

    def __repr__(self) -> str:
        return f"{_type_text(self.__origin__)}[{', '.join(map(_type_text, self.__args__))}]"


class UnionType(_Hint):
    def __init__(self, members: tuple[Any, ...]) -> None:
        flat: list[Any] = []
        for member in members:
            for part in member.__args__ if isinstance(member, UnionType) else (member,):
                part = NoneType if part is None else part
                if not any(part is seen for seen in flat):
                    flat.append(part)
        self.__args__ = tuple(flat)

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self.__args__)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, UnionType) and set(self.__args__) == set(other.__args__)

    def __hash__(self) -> int:
        return len(self.__args__)

    def __repr__(self) -> str:
        return " | ".join(map(_type_text, self.__args__))


def new_class(name: str, bases: tuple[Any, ...] = (), kwds: Any = None, exec_body: Any = None) -> Any:
    options = dict(kwds or {})
    namespace: dict[str, Any] = {}
    if exec_body:
        exec_body(namespace)
    return options.pop("metaclass", type)(name, bases, namespace, **options)
