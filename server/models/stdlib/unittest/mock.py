"""Replaces an attribute or a mapping's items for the length of a block or a call."""

import importlib
from collections.abc import Callable, MutableMapping
from functools import wraps

import _vramlens

DEFAULT = object()


class Mock:
    def __init__(self, *spec: object, return_value: object = DEFAULT, **attributes: object) -> None:
        self.side_effect: object = None
        self.return_value = _vramlens.inert("a mock") if return_value is DEFAULT else return_value
        vars(self).update(attributes)

    def __call__(self, *args: object, **options: object) -> object:
        return self.side_effect(*args, **options) if callable(self.side_effect) else self.return_value

    def __getattr__(self, name: str) -> object:
        return _vramlens.inert("a mock")


MagicMock = Mock


def _find(path: str) -> object:
    first, *rest = path.split(".")
    found: object = importlib.import_module(first)
    for name in rest:
        is_there = hasattr(found, name)
        found = (
            getattr(found, name) if is_there else importlib.import_module(f"{getattr(found, '__name__', '')}.{name}")
        )
    return found


class _Patch:
    """`apply` returns the replacement and what undoes it. A mock made here is passed to a decorated function."""

    def __init__(self, apply: Callable[[], tuple[object, Callable[[], None]]], is_passed: bool) -> None:
        self._apply, self._is_passed = apply, is_passed
        self._undo: list[Callable[[], None]] = []

    def __enter__(self) -> object:
        replacement, undo = self._apply()
        self._undo.append(undo)
        return replacement

    def __exit__(self, *error: object) -> None:
        self._undo.pop()()

    start, stop = __enter__, __exit__

    def __call__(self, function: Callable[..., object]) -> Callable[..., object]:
        # Stacked patches share one wrapper, so that the innermost passes its mock first.
        if hasattr(function, "patchings"):
            function.patchings.append(self)
            return function
        patchings = [self]

        @wraps(function)
        def patched(*args: object, **options: object) -> object:
            replacements = [(each, each.start()) for each in patchings]
            try:
                return function(*args, *(value for each, value in replacements if each._is_passed), **options)
            finally:
                for each in reversed(patchings):
                    each.stop()

        patched.patchings = patchings  # type: ignore[attr-defined]
        return patched


def _patch_attribute(find_owner: Callable[[], object], name: str, new: object, options: dict[str, object]) -> _Patch:
    def apply() -> tuple[object, Callable[[], None]]:
        owner = find_owner()
        old = getattr(owner, name, DEFAULT)
        replacement = Mock(**options) if new is DEFAULT else new
        setattr(owner, name, replacement)
        return replacement, lambda: delattr(owner, name) if old is DEFAULT else setattr(owner, name, old)

    return _Patch(apply, new is DEFAULT)


def _patch_object(target: object, attribute: str, new: object = DEFAULT, **options: object) -> _Patch:
    return _patch_attribute(lambda: target, attribute, new, options)


def _patch_dict(in_dict: str | MutableMapping[str, object], values: dict[str, object], clear: bool = False) -> _Patch:
    def apply() -> tuple[object, Callable[[], None]]:
        mapping = _find(in_dict) if isinstance(in_dict, str) else in_dict
        assert isinstance(mapping, MutableMapping)
        old = dict(mapping)

        def fill(items: dict[str, object]) -> None:
            mapping.clear()
            mapping.update(items)

        fill(values if clear else {**old, **values})
        return mapping, lambda: fill(old)

    return _Patch(apply, False)


def patch(target: str, new: object = DEFAULT, **options: object) -> _Patch:
    owner, _, name = target.rpartition(".")
    return _patch_attribute(lambda: _find(owner), name, new, options)


vars(patch).update(object=_patch_object, dict=_patch_dict)
