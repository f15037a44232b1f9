"""The row that stands for a dataset, and what can be said of columns that were never read."""

from typing import Any

import _vramlens
from _text import unread_field

_LABELS = ("label", "labels", "target", "class", "fine_label")
_IMAGES = ("image", "img", "jpg", "png", "conditioning_image")


def unread_value(name: Any) -> Any:
    """Goes by the names that the hub's loaders give their columns."""
    if name in _LABELS:
        return 0
    if name in _IMAGES:
        from PIL import Image

        return Image.open(_vramlens.unknown("the image comes from a dataset"))
    if name == "images":
        return [unread_value("image")]
    if name == "audio":
        return {"array": _vramlens.unknown("the clip comes from a dataset"), "sampling_rate": 16000}
    return unread_field(name)


class Row(dict[str, Any]):
    """An open row may have any column besides those that it lists. A batch has `size` values in each."""

    def __init__(self, values: Any = (), is_open: bool = False, size: int | None = None) -> None:
        super().__init__(values)
        self.is_open, self.size = is_open, size

    @classmethod
    def unread(cls) -> "Row":
        return cls({"label": 0}, True)

    def __missing__(self, name: Any) -> Any:
        if not self.is_open:
            raise KeyError(name)
        value = unread_value(name)
        return value if self.size is None else [value] * self.size

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if self.is_open or name in self else default

    def pop(self, name: str, *default: Any) -> Any:
        return super().pop(name, self[name]) if self.is_open else super().pop(name, *default)

    def __delitem__(self, name: str) -> None:
        self.pop(name)

    def copy(self) -> "Row":
        return Row(self, self.is_open, self.size)

    def batch(self, size: int) -> "Row":
        return Row({name: [value] * size for name, value in self.items()}, self.is_open, size)

    def _collated(self, known: dict[str, Any], size: int) -> "Row":
        return Row(known, self.is_open, size)


class Columns(list[str]):
    """The names of an open row's columns, which include any that the program looks for."""

    def __init__(self, row: Row) -> None:
        super().__init__([name for name in ("text", "text_pair") if row.is_open and name not in row] + list(row))
        self.is_open = row.is_open

    def __contains__(self, name: object) -> bool:
        return self.is_open or super().__contains__(name)


class ClassLabel:
    dtype = "int64"

    def __init__(self, num_classes: Any = None, names: Any = None, **options: Any) -> None:
        self._count, self._names, self.feature = num_classes, names, self

    @property
    def names(self) -> list[object]:
        if self._names is None and self._count is None:
            _vramlens.assume("The labels come from data, and are taken to be of 2 classes.")
        return [str(index) for index in range(self._count or 2)] if self._names is None else self._names

    @property
    def num_classes(self) -> int:
        return len(self.names)

    def int2str(self, values: Any) -> Any:
        return self.names[0]

    def str2int(self, values: Any) -> int:
        return 0


class Media:
    """A feature that turns a column of paths into what the files hold."""

    column: str

    def __init__(self, *args: object, **options: object) -> None:
        pass


class Image(Media):
    column = "image"


class Audio(Media):
    column = "audio"


class Features(dict[str, Any]):
    def __init__(self, row: Row, labels: dict[str, list[object]]) -> None:
        super().__init__(dict.fromkeys(Columns(row)))
        self._columns, self._labels = Columns(row), labels

    def __getitem__(self, name: str) -> Any:
        return ClassLabel(names=self._labels.get(name))

    def __contains__(self, name: object) -> bool:
        return name in self._columns
