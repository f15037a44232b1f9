"""Element types, and scalars, which are Python numbers with a few array methods."""

from __future__ import annotations

import builtins
from typing import Any

from _batches import is_array
from _vramlens import is_unknown

_CODES = {"f": "float", "i": "int", "u": "uint", "c": "complex"}
_ALIASES = {
    "float": "float64",
    "double": "float64",
    "f": "float32",
    "d": "float64",
    "half": "float16",
    "single": "float32",
    "int": "int64",
    "long": "int64",
    "l": "int64",
    "i": "int32",
    "B": "uint8",
    "b1": "bool",
    "?": "bool",
    "bool_": "bool",
    "complex": "complex128",
}


class generic:
    shape = ()
    ndim = 0
    size = 1

    def __new__(cls: Any, value: Any = 0) -> Any:
        if is_unknown(value):
            return value.astype(cls.__name__) if is_array(value) else value
        if hasattr(value, "__len__") and not isinstance(value, str):
            from ._creation import array

            return array(value, cls)
        base: Any = float if issubclass(cls, float) else int
        plain = base(value)
        return plain if is_unknown(plain) else base.__new__(cls, plain)

    @property
    def dtype(self) -> Any:
        return dtype(type(self))

    def item(self: Any) -> Any:
        return float(self) if isinstance(self, float) else int(self)

    tolist = item

    def astype(self, kind: Any) -> Any:
        return dtype(kind).type(self)

    def __getattr__(self, name: str) -> Any:
        from ._array import ndarray
        from ._creation import asarray

        if name.startswith("_") or not hasattr(ndarray, name):
            raise AttributeError(name)
        return getattr(asarray(self), name)


class number(generic):
    pass


class integer(number):
    pass


class floating(number):
    pass


class complexfloating(number):
    pass


class bool_(generic):
    def __new__(cls, value: Any = False) -> Any:
        return builtins.bool(value)


float16 = type("float16", (floating, float), {})
float32 = type("float32", (floating, float), {})
float64 = type("float64", (floating, float), {})
int8 = type("int8", (integer, int), {})
int16 = type("int16", (integer, int), {})
int32 = type("int32", (integer, int), {})
int64 = type("int64", (integer, int), {})
uint8 = type("uint8", (integer, int), {})
uint16 = type("uint16", (integer, int), {})
uint32 = type("uint32", (integer, int), {})
uint64 = type("uint64", (integer, int), {})
complex64 = type("complex64", (complexfloating,), {})
complex128 = type("complex128", (complexfloating,), {})


def type_name(kind: Any) -> Any:
    """The full name of anything that NumPy takes as a type; None stays None."""
    if kind is None or is_unknown(kind):
        return None
    name = kind.name if type(kind) is dtype else kind.lstrip("<>=|") if isinstance(kind, str) else kind.__name__
    if name[0] in _CODES and name[1:].isdigit():
        return f"{_CODES[name[0]]}{8 * int(name[1:])}"
    return _ALIASES.get(name, name)


class dtype:
    def __init__(self, kind: Any) -> None:
        self.name = type_name(kind) or "float64"
        self.kind = self.name[0]
        self.itemsize = int(self.name.lstrip("abcefilmnoptux") or 8) // 8 if self.kind in "bfiuc" else 8

    def __class_getitem__(cls, arguments: Any) -> Any:
        return cls

    @property
    def type(self) -> Any:
        return globals().get(self.name, bool_ if self.kind == "b" else object)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, (str, type, dtype)) and self.name == type_name(other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"dtype('{self.name}')"


def scalar(name: str, value: Any) -> Any:
    return value if name == "bool" else globals()[name](value)


def issubdtype(kind: Any, family: Any) -> bool:
    return issubclass(dtype(kind).type, family) if family in (number, integer, floating) else dtype(kind) == family


class iinfo:
    def __init__(self, kind: Any) -> None:
        self.bits = 8 * dtype(kind).itemsize
        self.min = 0 if dtype(kind).kind == "u" else -(2 ** (self.bits - 1))
        self.max = self.min + 2**self.bits - 1


class finfo:
    def __init__(self, kind: Any) -> None:
        self.bits = 8 * dtype(kind).itemsize
        fraction, exponent = {16: (10, 15), 32: (23, 127), 64: (52, 1023)}[self.bits]
        self.eps, self.tiny = 2.0**-fraction, 2.0 ** (1 - exponent)
        self.max = (2 - self.eps) * 2.0**exponent
        self.min = -self.max
