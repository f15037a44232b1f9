"""Type hints, as far as programs inspect them while running."""

from __future__ import annotations

import collections
import collections.abc as _abc
import sys
from abc import ABCMeta
from types import GenericAlias, NoneType, UnionType, _Hint  # type: ignore[attr-defined]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as _Dynamic


Any: type = type("Any", (), {})


class _Form(_Hint):
    """A special form such as `Literal`, or an old alias such as `List` for the class `origin`."""

    def __init__(self, name: str, origin: _Dynamic = None) -> None:
        self.__name__ = self._name = name
        self.__origin__ = origin

    def __getitem__(self, arguments: _Dynamic) -> _Dynamic:
        return GenericAlias(self.__origin__ or self, arguments)

    def __mro_entries__(self, bases: tuple[object, ...]) -> tuple[object, ...]:
        return (self.__origin__,)

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self.__origin__)

    def __subclasscheck__(self, subclass: type) -> bool:
        return issubclass(subclass, self.__origin__)

    def __repr__(self) -> str:
        return f"typing.{self._name}"


class _Union(UnionType):  # type: ignore[misc]
    """`Union[...]`, which unlike `a | b` has an origin."""

    __origin__ = property(lambda self: Union)


class _UnionForm(_Form):
    def __getitem__(self, arguments: _Dynamic) -> _Dynamic:
        members = arguments if isinstance(arguments, tuple) else (arguments,)
        union = _Union((*members, None) if self is Optional else members)  # type: ignore[call-arg]
        return union.__args__[0] if len(union.__args__) == 1 else union


Union = _UnionForm("Union")
Optional = _UnionForm("Optional")
Annotated = _Form("Annotated")
ClassVar = _Form("ClassVar")
Concatenate = _Form("Concatenate")
Final = _Form("Final")
Literal = _Form("Literal")
LiteralString = _Form("LiteralString")
Never = _Form("Never")
NoReturn = _Form("NoReturn")
NotRequired = _Form("NotRequired")
ReadOnly = _Form("ReadOnly")
Required = _Form("Required")
Self = _Form("Self")
TypeAlias = _Form("TypeAlias")
TypeGuard = _Form("TypeGuard")
TypeIs = _Form("TypeIs")
Unpack = _Form("Unpack")
IO = _Form("IO")
TextIO = _Form("TextIO")
BinaryIO = _Form("BinaryIO")
AnyStr = _Form("AnyStr")
Pattern = _Form("Pattern")
Match = _Form("Match")
ContextManager = _Form("ContextManager")
SupportsInt = _Form("SupportsInt")
SupportsFloat = _Form("SupportsFloat")
SupportsIndex = _Form("SupportsIndex")
Text = str
List = _Form("List", list)
Dict = _Form("Dict", dict)
Tuple = _Form("Tuple", tuple)
Set = _Form("Set", set)
FrozenSet = _Form("FrozenSet", frozenset)
Type = _Form("Type", type)
DefaultDict = _Form("DefaultDict", collections.defaultdict)
Deque = _Form("Deque", collections.deque)
OrderedDict = _Form("OrderedDict", collections.OrderedDict)
Counter = _Form("Counter", collections.Counter)
ChainMap = _Form("ChainMap", collections.ChainMap)
AbstractSet = _abc.Set
AsyncGenerator = _abc.AsyncGenerator
AsyncIterable = _abc.AsyncIterable
AsyncIterator = _abc.AsyncIterator
Awaitable = _abc.Awaitable
Callable = _abc.Callable
Collection = _abc.Collection
Container = _abc.Container
Coroutine = _abc.Coroutine
Generator = _abc.Generator
Hashable = _abc.Hashable
ItemsView = _abc.ItemsView
Iterable = _abc.Iterable
Iterator = _abc.Iterator
KeysView = _abc.KeysView
Mapping = _abc.Mapping
MutableMapping = _abc.MutableMapping
MutableSequence = _abc.MutableSequence
MutableSet = _abc.MutableSet
Reversible = _abc.Reversible
Sequence = _abc.Sequence
Sized = _abc.Sized
ValuesView = _abc.ValuesView


class TypeVar(_Hint):
    args = kwargs = Any

    def __init__(self, name: str, *constraints: object, bound: object = None, **variance: object) -> None:
        self.__name__, self.__bound__ = name, bound

    def __repr__(self) -> str:
        return f"~{self.__name__}"


ParamSpec = TypeVar
TypeVarTuple = TypeVar
ForwardRef = TypeVar


class NewType(TypeVar):
    def __call__(self, value: object) -> object:
        return value


class _Parameterised(GenericAlias):
    def __mro_entries__(self, bases: tuple[_Dynamic, ...]) -> tuple[_Dynamic, ...]:
        # `Generic[T]` adds nothing that a generic base lacks, and ahead of one it would break the method order.
        others = [getattr(base, "__origin__", base) for base in bases if base is not self]
        redundant = self.__origin__ is Generic and any(Generic in getattr(base, "__mro__", ()) for base in others)
        return () if redundant else (self.__origin__,)


class Generic:
    def __class_getitem__(cls, arguments: _Dynamic) -> _Dynamic:
        return _Parameterised(cls, arguments)


class Protocol(Generic, metaclass=ABCMeta):
    pass


def runtime_checkable(protocol: _Dynamic) -> _Dynamic:
    methods = [name for name, value in protocol.__dict__.items() if callable(value)]
    protocol.__subclasshook__ = classmethod(lambda cls, other: all(hasattr(other, name) for name in methods))
    return protocol


class _NamedTupleMeta(type):
    def __new__(mcs, name: str, bases: tuple[type, ...], namespace: dict[str, _Dynamic]) -> _Dynamic:
        if not bases:
            return super().__new__(mcs, name, bases, namespace)
        hints = super().__new__(mcs, name, (), namespace).__annotations__
        base = collections.namedtuple(name, list(hints), defaults=[namespace[key] for key in hints if key in namespace])  # type: ignore[misc]
        methods = {key: value for key, value in namespace.items() if key not in hints}
        return type(name, (base,), {**methods, "__annotations__": hints})

    def __call__(cls, name: str, fields: _Dynamic) -> _Dynamic:
        return collections.namedtuple(name, [field[0] for field in fields])


class NamedTuple(metaclass=_NamedTupleMeta):
    pass


class _TypedDictMeta(type):
    def __new__(mcs, name: str, bases: tuple[type, ...], namespace: dict[str, _Dynamic], **options: object) -> _Dynamic:
        return super().__new__(mcs, name, bases, namespace)

    def __init__(cls, *args: object, **options: object) -> None:
        pass

    def __call__(cls, /, *args: _Dynamic, **values: _Dynamic) -> _Dynamic:
        if cls is TypedDict:
            return _TypedDictMeta(args[0], (cls,), {"__annotations__": args[1]})
        return dict(*args, **values)


class TypedDict(Generic, metaclass=_TypedDictMeta):
    pass


def is_typeddict(hint: object) -> bool:
    return isinstance(hint, _TypedDictMeta)


def cast(hint: object, value: object) -> object:
    return value


def _unchanged(target: object) -> object:
    return target


overload = _unchanged
override = _unchanged
final = _unchanged
no_type_check = _unchanged


def dataclass_transform(**options: object) -> object:
    return _unchanged


def get_origin(hint: _Dynamic) -> _Dynamic:
    if type(hint) is UnionType:
        return UnionType
    return hint.__origin__ if isinstance(hint, _Hint) else None


def get_args(hint: _Dynamic) -> tuple[_Dynamic, ...]:
    return hint.__args__ if isinstance(hint, _Hint) else ()


def get_type_hints(
    target: _Dynamic, globalns: _Dynamic = None, localns: _Dynamic = None, include_extras: bool = False
) -> dict[str, _Dynamic]:
    hints = {}
    for owner in target.__mro__[::-1] if isinstance(target, type) else (target,):
        for name, hint in getattr(owner, "__annotations__", {}).items():
            if type(hint) is str:
                scope = globalns or getattr(owner, "__globals__", None) or vars(sys.modules[owner.__module__])
                hint = eval(hint, scope, localns)
            if not include_extras and get_origin(hint) is Annotated:
                hint = hint.__args__[0]
            hints[name] = NoneType if hint is None else hint
    return hints
