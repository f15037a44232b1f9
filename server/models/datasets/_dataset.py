"""Datasets and their splits."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import _vramlens
import torch
from _text.rows import row_size

from datasets._rows import Columns, Features, Media, Row, unread_value

# A batched function is shown few rows, unless it needs a full batch to give any, as when it packs text into blocks.
_BATCH_SIZES = (8, 64, 1000)
_KEEPING_ROWS = """cast flatten flatten_indices shuffle sort \
to_iterable_dataset align_labels_with_mapping reset_format to_json to_csv to_parquet \
cleanup_cache_files save_to_disk push_to_hub set_epoch""".split()


def _names(columns: Any) -> list[str]:
    if columns is None or _vramlens.is_unknown(columns):
        return []
    return [columns] if isinstance(columns, str) else list(columns)


def _longest(values: Any) -> Any:
    if _vramlens.is_unknown(values):
        return values
    if isinstance(values, list) and not values:
        return _vramlens.unknown("the rows that are kept depend on data")
    first = values[0]
    is_sized = not _vramlens.is_unknown(first) and isinstance(values, list) and isinstance(first, (str, list))
    return max(values, key=len) if is_sized else first


def _formatted(value: Any, kind: Any) -> Any:
    from transformers._tokens import stack

    is_numeric = isinstance(value, (int, float, list)) or hasattr(value, "shape")
    tensor = stack(value) if kind is not None and is_numeric else None
    return value if tensor is None else tensor.numpy() if kind in ("np", "numpy") else tensor


def _replayed[**Arguments](method: Callable[Arguments, "Dataset"]) -> Callable[Arguments, "Dataset"]:
    """Lets the result be made again from a shorter row, should a filter drop this one."""

    def replayed(*args: Arguments.args, **options: Arguments.kwargs) -> "Dataset":
        source, result = args[0], method(*args, **options)
        shorter = getattr(source, "_shorter", None)
        if shorter is not None and result is not source:
            result._shorter = lambda: getattr(shorter(), method.__name__)(*args[1:], **options)
        return result

    return replayed


class Dataset(torch.utils.data.Dataset):
    cache_files: list[str] = []

    def __init__(self, row: Row, count: Any) -> None:
        self._row, self.num_rows = row, count
        self._transform: Any = None
        self._format: tuple[Any, Any] = (None, None)
        self._labels: dict[str, list[object]] = {}
        self._shorter: Callable[[], Dataset] | None = None

    def _with(self, row: Row | None = None, count: Any = None) -> "Dataset":
        other = Dataset(self._row if row is None else row, self.num_rows if count is None else count)
        other._transform, other._format = self._transform, self._format
        unchanged = [name for name in self._labels if name in other._row and other._row[name] is self._row[name]]
        other._labels = {name: self._labels[name] for name in unchanged}
        shorter = self._shorter
        if row is None and shorter is not None:
            other._shorter = lambda: shorter()._with(count=count)
        return other

    @staticmethod
    def of_rows(rows: Sequence[dict[str, object]], count: int, labels: dict[str, list[object]]) -> "Dataset":
        """`rows` go from the longest down."""
        dataset = Dataset(Row(rows[0]), count)
        dataset._labels = labels
        dataset._shorter = (lambda: Dataset.of_rows(rows[1:], count, labels)) if len(rows) > 1 else None
        return dataset

    @staticmethod
    def from_dict(mapping: Any, **options: Any) -> "Dataset":
        if _vramlens.is_unknown(mapping):
            return Dataset.from_pandas(mapping)
        columns = list(mapping.values())
        if all(not _vramlens.is_unknown(values) and isinstance(values, list) and values for values in columns):
            return Dataset.from_list([dict(zip(mapping, row, strict=False)) for row in zip(*columns, strict=False)])
        return Dataset(Row({name: _longest(values) for name, values in mapping.items()}), len(columns[0]))

    @staticmethod
    def from_list(mapping: Any, **options: Any) -> "Dataset":
        if _vramlens.is_unknown(mapping) or not mapping or _vramlens.is_unknown(mapping[0]):
            return Dataset.from_pandas(mapping)
        by_size = {row_size(row): row for row in mapping}
        return Dataset.of_rows([by_size[size] for size in sorted(by_size, reverse=True)], len(mapping), {})

    @staticmethod
    def from_pandas(*source: Any, **options: Any) -> "Dataset":
        return Dataset(Row.unread(), _vramlens.unknown("the number of rows comes from data"))

    from_csv = from_json = from_parquet = from_text = from_generator = load_from_disk = from_pandas

    @property
    def column_names(self) -> Columns:
        return Columns(self._row)

    @property
    def features(self) -> Features:
        return Features(self._row, self._labels)

    @property
    def format(self) -> dict[str, object]:
        kind, columns = self._format
        return {"type": "custom" if self._transform else kind, "columns": columns or list(self._row)}

    @property
    def num_columns(self) -> int:
        return len(self.column_names)

    @property
    def shape(self) -> tuple[Any, int]:
        return self.num_rows, self.num_columns

    def __len__(self) -> int:
        return self.num_rows

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        return _vramlens.indexed(self.__getitem__, self.num_rows)

    def _count(self, key: Any) -> int:
        """The rows that `key` picks. A dataset of unknown length has as many as a slice needs, or else a few."""
        if not isinstance(key, slice):
            return len(key)
        start = 0 if _vramlens.is_unknown(key.start) else key.start
        stop = None if key.stop is None else _vramlens.settle(key.stop, 1)
        length = self.num_rows
        if _vramlens.is_unknown(length):
            length = abs(start or 0) + abs(stop or 0) + _BATCH_SIZES[0]
        return len(range(length)[start : stop : key.step])

    def __getitem__(self, key: Any) -> Any:
        kind, columns = self._format
        is_known = not _vramlens.is_unknown(key)
        if is_known and isinstance(key, str):
            labels = self._labels.get(key, [])
            value = self._row[key]
            if _vramlens.is_unknown(value):
                # These may be joined into a corpus, which is not to be taken for one row's text.
                value = _vramlens.unknown(f"all of the column {key} comes from data")
            return _formatted(labels + [value] * (self._count(slice(None)) - len(labels)), kind)
        is_batch = is_known and isinstance(key, (slice, list, range))
        if self._transform is not None:
            row = Row({name: values[0] for name, values in self._transform(self._row.batch(1)).items()})
            return row.batch(self._count(key)) if is_batch else row
        row = self._row.batch(self._count(key)) if is_batch else self._row.copy()
        if kind is None:
            return row
        return Row(
            {name: _formatted(row[name], kind) for name in columns or row}, row.is_open and not columns, row.size
        )

    def __getattr__(self, name: str) -> Any:
        if name not in _KEEPING_ROWS:
            raise AttributeError(name)
        return lambda *args, **options: self

    def filter(self, function: Any = None, batched: bool = False, **options: Any) -> "Dataset":
        """Only a row that was read can be dropped. The longest that passes stands for those that are left."""
        dataset = self
        while dataset._shorter is not None and function is not None and not options.get("with_indices"):
            row = dataset._row.batch(1) if batched else dataset._row.copy()
            inputs = [row[name] for name in _names(options.get("input_columns"))] or [row]
            is_kept = function(*inputs, **(options.get("fn_kwargs") or {}))
            is_kept = is_kept[0] if batched else is_kept
            if _vramlens.is_unknown(is_kept) or is_kept:
                return dataset
            dataset = dataset._shorter()
        return dataset

    @_replayed
    def cast_column(self, column: str, feature: object, **options: object) -> "Dataset":
        is_media = not _vramlens.is_unknown(feature) and isinstance(feature, Media)
        return self.add_column(column, [unread_value(getattr(feature, "column", None))]) if is_media else self

    @_replayed
    def class_encode_column(self, column: str, **options: object) -> "Dataset":
        encoded = self._with(Row({**self._row, column: 0}, self._row.is_open))
        encoded._labels = {**self._labels, column: list(range(self.features[column].num_classes))}
        return encoded

    @_replayed
    def map(self, function: Any = None, with_indices: bool = False, batched: bool = False, **options: Any) -> "Dataset":
        def apply(given: Row, index: Any) -> Any:
            inputs = [given[name] for name in _names(options.get("input_columns"))] or [given]
            inputs += [index] * with_indices + [0] * bool(options.get("with_rank"))
            result = function(*inputs, **(options.get("fn_kwargs") or {}))
            return {} if result is None or _vramlens.is_unknown(result) else result

        kept, count = self.remove_columns(options.get("remove_columns"))._row, self.num_rows
        if function is None:
            return self._with(kept)
        if not batched:
            added = dict(apply(self._row.copy(), 0).items())
        else:
            for size in _BATCH_SIZES:
                columns = dict(apply(self._row.batch(size), list(range(size))).items())
                made = len(next(iter(columns.values()))) if columns else size
                if _vramlens.is_unknown(made) or made > 0:
                    break
            added, count = {name: _longest(values) for name, values in columns.items()}, count * made // size
        removed = _names(options.get("remove_columns"))
        kept.update(
            {name: value for name, value in added.items() if name not in removed or value is not self._row.get(name)}
        )
        return self._with(kept, count)

    @_replayed
    def remove_columns(self, column_names: Any, **options: object) -> "Dataset":
        removed = _names(column_names)
        kept = {name: value for name, value in self._row.items() if name not in removed}
        return self._with(Row(kept, self._row.is_open and not isinstance(column_names, Columns)))

    @_replayed
    def select_columns(self, column_names: Any, **options: object) -> "Dataset":
        return self._with(Row({name: self._row[name] for name in _names(column_names)}))

    @_replayed
    def rename_column(self, original_column_name: str, new_column_name: str, **options: object) -> "Dataset":
        return self.remove_columns(original_column_name).add_column(new_column_name, [self._row[original_column_name]])

    def rename_columns(self, column_mapping: dict[str, str]) -> "Dataset":
        renamed = self
        for old, new in column_mapping.items():
            renamed = renamed.rename_column(old, new)
        return renamed

    @_replayed
    def add_column(self, name: str, column: Any, *args: object, **options: object) -> "Dataset":
        return self._with(Row({**self._row, name: _longest(column)}, self._row.is_open))

    def select(self, indices: Any, **options: Any) -> "Dataset":
        return self._with(count=len(indices))

    def take(self, n: Any) -> "Dataset":
        return self._with(count=n)

    def skip(self, n: Any) -> "Dataset":
        return self._with(count=self.num_rows - n)

    def shard(self, num_shards: int, *args: Any, **options: Any) -> "Dataset":
        return self._with(count=self.num_rows // num_shards)

    def unique(self, column: str) -> list[object]:
        return list(self._labels.get(column) or range(self.features[column].num_classes))

    def train_test_split(self, test_size: Any = None, train_size: Any = None, **options: Any) -> "DatasetDict":
        def rows(size: Any, rounding: Any) -> Any:
            return rounding(self.num_rows * size) if isinstance(size, float) else size

        train = rows(train_size, math.floor)
        test = self.num_rows - train if test_size is None and train_size else rows(test_size or 0.25, math.ceil)
        return DatasetDict(train=self.take(train if train_size else self.num_rows - test), test=self.take(test))

    def set_format(self, type: Any = None, columns: Any = None, **options: Any) -> None:
        self._format = (type, _names(columns))

    def set_transform(self, transform: Any, *args: Any, **options: Any) -> None:
        self._transform = transform

    def with_format(self, *args: Any, **options: Any) -> "Dataset":
        other = self._with()
        other.set_format(*args, **options)
        return other

    def with_transform(self, transform: Any, *args: Any, **options: Any) -> "Dataset":
        other = self._with()
        other.set_transform(transform)
        return other


class IterableDataset(Dataset):
    """A stream needs the memory that a table does, so `load_dataset` never makes one."""


class DatasetDict(dict[str, Dataset]):
    def __missing__(self, split: str) -> Dataset:
        return next(iter(self.values()))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("column_names", "num_columns", "num_rows", "shape"):
            return {split: getattr(dataset, name) for split, dataset in self.items()}
        return lambda *args, **options: DatasetDict(
            {split: getattr(dataset, name)(*args, **options) for split, dataset in self.items()}
        )
