"""Abstract base classes. Instantiating an abstract class is allowed: checking would cost time on every class."""

from __future__ import annotations

from _abc import instance_check, subclass_check

# `typing` imports this module.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ABCMeta(type):
    def register(cls, subclass: type) -> type:
        cls._virtual_subclasses: tuple[type, ...] = (*cls.__dict__.get("_virtual_subclasses", ()), subclass)
        return subclass

    __instancecheck__ = instance_check
    __subclasscheck__ = subclass_check


class ABC(metaclass=ABCMeta):  # noqa: B024
    pass


def abstractmethod(function: Any) -> Any:
    return function


abstractproperty = property
abstractclassmethod = classmethod
abstractstaticmethod = staticmethod
