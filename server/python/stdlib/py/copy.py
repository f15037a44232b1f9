"""Shallow and deep copies."""

from __future__ import annotations

from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType, NoneType
from typing import Any

from _vramlens import is_unknown

_SHARED = {
    NoneType,
    bool,
    int,
    float,
    str,
    bytes,
    range,
    slice,
    type(...),
    property,
    FunctionType,
    BuiltinFunctionType,
    ModuleType,
}


class Error(Exception):
    pass


def _rebuild(original: Any, convert: Any, memo: dict[int, Any]) -> Any:
    cls: Any = type(original)
    if isinstance(original, (tuple, frozenset)):
        items = [convert(item) for item in original]
        base: Any = tuple if isinstance(original, tuple) else frozenset
        clone = base(items) if cls is base else base.__new__(cls, items)
    elif isinstance(original, dict):
        clone = memo[id(original)] = {} if cls is dict else dict.__new__(cls)
        for key, value in dict.items(original):
            dict.__setitem__(clone, key, convert(value))
    elif isinstance(original, list):
        clone = memo[id(original)] = [] if cls is list else list.__new__(cls)
        list.extend(clone, [convert(item) for item in original])
    elif isinstance(original, set):
        clone = cls([convert(item) for item in original])
    elif isinstance(original, (str, int, float)) or not hasattr(original, "__dict__"):
        return original
    else:
        clone = object.__new__(cls)
    memo[id(original)] = clone
    if cls in (dict, list, tuple, set, frozenset):
        return clone
    has_getstate = type(getattr(cls, "__getstate__", None)) is FunctionType
    state = original.__getstate__() if has_getstate else vars(original)
    state = {name: convert(value) for name, value in state.items()} if isinstance(state, dict) else convert(state)
    if state and hasattr(cls, "__setstate__"):
        clone.__setstate__(state)
    elif state:
        vars(clone).update(state)
    return clone


def copy(x: Any) -> Any:
    if type(x) in _SHARED or is_unknown(x) or isinstance(x, (type, MethodType)):
        return x
    return x.__copy__() if hasattr(type(x), "__copy__") else _rebuild(x, lambda item: item, {})


def deepcopy(x: Any, memo: dict[int, Any] | None = None) -> Any:
    copies = {} if memo is None else memo

    def convert(value: Any) -> Any:
        cls = type(value)
        if is_unknown(value) or cls in _SHARED or isinstance(value, type):
            return value
        if id(value) in copies:
            return copies[id(value)]
        if cls is MethodType:
            return MethodType(value.__func__, convert(value.__self__))
        if not hasattr(cls, "__deepcopy__"):
            return _rebuild(value, convert, copies)
        clone = copies[id(value)] = value.__deepcopy__(copies)
        return clone

    return convert(x)
