"""Tables that have columns and a length. A CSV file gives its header, its first row and its number of lines."""

import copy
import os
from typing import Any

import _vramlens
import numpy
from _data_files import table_head

# Filters are taken to keep every row, which gives the upper bound.
_KEEPING_SHAPE = """abs bfill clip copy drop_duplicates dropna ffill fillna interpolate query replace
reset_index round sort_index sort_values""".split()
_COUNTING = ("max", "nunique")
_READING_CELLS = "cat describe dt groupby idxmax mean median min quantile std str sum unique value_counts".split()
_QUOTE_NONE = 3
_ARITHMETIC = "add radd sub rsub mul rmul truediv rtruediv pow and or".split()


def _rows_after(length: int, key: Any) -> int:
    if _vramlens.is_unknown(key) or isinstance(key, Series):
        return length
    return len(range(length)[key]) if isinstance(key, slice) else len(key)


def _is_single(key: Any) -> bool:
    return (
        not _vramlens.is_unknown(key)
        and not isinstance(key, slice)
        and (isinstance(key, str) or not hasattr(key, "__len__"))
    )


def _is_written(cells: object) -> bool:
    if _vramlens.is_unknown(cells) or not isinstance(cells, list):
        return False
    return not _vramlens.is_unknown(len(cells)) and len(cells) > 0


class _Table:
    _length: int
    _cast: Any = None
    _cells: Any = None

    def __len__(self) -> int:
        return self._length

    def __getattr__(self, name: str) -> Any:
        if name in _KEEPING_SHAPE:
            return lambda *args, **options: self._rows(self._length)
        if name in _COUNTING:
            return lambda *args, **options: len(_vramlens.unknown("it is read from a table"))
        if name in _READING_CELLS:
            return _vramlens.unknown("it is read from a table")
        raise AttributeError(name)

    def _rows(self, length: int) -> Any:
        table = copy.copy(self)
        table._length, table._cells = length, None
        return table

    def astype(self, dtype: Any, **options: Any) -> Any:
        table = self._rows(self._length)
        if not isinstance(dtype, dict) and dtype not in (str, object, "str", "string", "object", "category"):
            table._cast = dtype
        return table

    def head(self, n: int = 5) -> Any:
        return self._rows(_rows_after(self._length, slice(n)))

    tail = head

    def sample(self, n: Any = None, frac: Any = None, **options: Any) -> Any:
        return self._rows(n if frac is None else round(frac * self._length))

    def to_numpy(self, dtype: Any = None, **options: Any) -> Any:
        return numpy.empty(self.shape, dtype or self._cast or self._dtype())

    def __array__(self, *args: Any, **options: Any) -> Any:
        return self.to_numpy()

    @property
    def values(self) -> Any:
        return self.to_numpy()

    @property
    def index(self) -> range:
        return range(self._length)


for _name in _ARITHMETIC:
    setattr(_Table, f"__{_name}__", lambda self, other: self)


class Series(_Table):
    def __init__(self, first: Any, length: int, cast: Any = None) -> None:
        self._first, self._length, self._cast = first, length, cast

    @property
    def shape(self) -> tuple[int]:
        return (self._length,)

    def _dtype(self) -> str:
        return "float64" if type(self._first) is float else "int64"

    def _cell(self) -> Any:
        """The first row's text, such as a file's name, stands for the others. Its number does not."""
        return self._first if type(self._first) is str else _vramlens.unknown("it is read from a table")

    def __getitem__(self, key: Any) -> Any:
        return self._cell() if _is_single(key) else self._rows(_rows_after(self._length, key))

    def __iter__(self) -> Any:
        return iter(self._cells) if self._cells else _vramlens.indexed(lambda index: self._cell(), self._length)

    def tolist(self) -> list[Any]:
        return list(self._cells or [self._cell()] * self._length)

    def __gt__(self, other: Any) -> Any:
        return Series(0, self._length)

    __lt__ = __le__ = __ge__ = __eq__ = __ne__ = isin = __gt__

    def map(self, *args: Any, **options: Any) -> "Series":
        return Series(0, self._length)

    apply = map
    iloc = loc = property(lambda self: self)


class _Labels(list[Any]):
    def tolist(self) -> list[Any]:
        return list(self)

    to_list = tolist


class _Indexer:
    def __init__(self, table: "DataFrame", is_positional: bool) -> None:
        self.table, self.is_positional = table, is_positional

    def __getitem__(self, key: Any) -> Any:
        rows, columns = key if type(key) is tuple else (key, slice(None))
        names = self.table.columns
        if isinstance(columns, slice) and self.is_positional:
            columns = names[columns]
        elif isinstance(columns, slice):
            # A slice of labels includes its end.
            start = 0 if columns.start is None else names.index(columns.start)
            columns = names[start : None if columns.stop is None else names.index(columns.stop) + 1]
        elif self.is_positional:
            columns = names[columns] if _is_single(columns) else [names[position] for position in columns]
        chosen = self.table[columns]
        if not _is_single(rows):
            return chosen._rows(_rows_after(len(chosen), rows))
        return chosen._cell() if isinstance(chosen, Series) else _Row(chosen)

    def __setitem__(self, key: Any, value: Any) -> None:
        pass


class _Row(Series):
    def __init__(self, table: "DataFrame") -> None:
        super().__init__(0.0, len(table.columns), table._cast)
        self._table = table

    def __getitem__(self, key: Any) -> Any:
        if not _is_single(key):
            return super().__getitem__(key)
        return self._table[key if type(key) is str else self._table.columns[key]]._cell()

    def __getattr__(self, name: str) -> Any:
        return self[name] if name in self._table.columns else super().__getattr__(name)


class DataFrame(_Table):
    _first_row: dict[Any, Any]

    def __new__(cls, data: Any = None, index: object = None, columns: Any = None, **options: Any) -> Any:
        """A table that is written out in the source keeps its values."""
        if type(data) is list and type(columns) is list and _is_written(data) and all(map(_is_written, data)):
            data = {name: [row[position] for row in data] for position, name in enumerate(columns)}
        if type(data) is not dict or not data or not all(map(_is_written, data.values())):
            return _vramlens.unknown("the data in a table that is built in code is not followed")
        table = _table({name: cells[0] for name, cells in data.items()}, len(next(iter(data.values()))))
        table._cells = data
        return table

    @property
    def columns(self) -> list[Any]:
        return _Labels(self._first_row)

    @property
    def shape(self) -> tuple[int, int]:
        return self._length, len(self._first_row)

    iloc = property(lambda self: _Indexer(self, True))
    loc = at = property(lambda self: _Indexer(self, False))

    def _with_columns(self, first_row: dict[Any, Any], inplace: bool = False) -> Any:
        table = self if inplace else self._rows(self._length)
        table._first_row = first_row
        return table

    def _dtype(self) -> str:
        return "int64" if all(type(cell) is int for cell in self._first_row.values()) else "float64"

    def __getitem__(self, key: Any) -> Any:
        if _is_single(key):
            column = Series(self._first_row[key], self._length, self._cast)
            column._cells = (self._cells or {}).get(key)
            return column
        if type(key) in (list, _Labels):
            return self._with_columns({name: self._first_row[name] for name in key})
        return self._rows(_rows_after(self._length, key))

    def __setitem__(self, name: Any, value: Any) -> None:
        if _is_single(name):
            self._first_row = self._first_row | {name: value._first if type(value) is Series else 0.0}

    def __getattr__(self, name: str) -> Any:
        return self[name] if name in self._first_row else super().__getattr__(name)

    def drop(
        self, labels: Any = None, axis: Any = 0, columns: Any = None, inplace: bool = False, **options: Any
    ) -> Any:
        dropped = labels if axis in (1, "columns") else columns or []
        kept = {
            name: cell
            for name, cell in self._first_row.items()
            if name not in ([dropped] if _is_single(dropped) else dropped)
        }
        return self._with_columns(kept, inplace)

    def rename(self, *, columns: Any = None, inplace: bool = False, **options: Any) -> Any:
        new_name = columns if callable(columns) else lambda name: (columns or {}).get(name, name)
        return self._with_columns({new_name(name): cell for name, cell in self._first_row.items()}, inplace)

    def pop(self, name: Any) -> Any:
        column = self[name]
        self.drop(columns=name, inplace=True)
        return column


def _table(first_row: dict[Any, Any], length: int) -> DataFrame:
    table = object.__new__(DataFrame)
    table._first_row, table._length = first_row, length
    return table


def _parse_cell(text: str) -> Any:
    for kind in (int, float):
        try:
            return kind(text or "nan")
        except ValueError:
            pass
    return text


def read_table(filepath_or_buffer: str, sep: str | None = "\t", **options: object) -> object:
    return read_csv(filepath_or_buffer, sep, **options)


def read_csv(filepath_or_buffer: Any, sep: str | None = ",", **options: Any) -> Any:
    skip = options.get("skiprows") or 0
    header = options.get("header", "infer")
    header = (None if options.get("names") else 0) if header == "infer" else header
    if callable(skip) or not (header is None or type(header) is int):
        return _vramlens.unknown("this way to read a table is not followed")
    # Of a list of lines to skip, those at the top decide the header, and the others only the length.
    skipped = range(skip) if isinstance(skip, int) else sorted(skip)
    leading = len([line for position, line in enumerate(skipped) if line == position])
    head = table_head(
        os.fspath(filepath_or_buffer),
        r"\s+" if options.get("delim_whitespace") else options.get("delimiter") or sep,
        options.get("comment"),
        None if options.get("quoting") == _QUOTE_NONE else options.get("quotechar", '"'),
        leading,
        options.get("encoding"),
    )
    if _vramlens.is_unknown(head):
        return head
    rows, count = head
    first = 0 if header is None else header + 1
    if len(rows) <= first:
        return _vramlens.unknown(f"{filepath_or_buffer} holds no data yet")
    names = options.get("names") or (range(len(rows[0])) if header is None else rows[header])
    names = [f"Unnamed: {position}" if name == "" else name for position, name in enumerate(names)]
    count -= first + len(skipped) - leading + options.get("skipfooter", 0)
    table = _table(
        dict(zip(names, map(_parse_cell, rows[first]), strict=False)), min(count, options.get("nrows") or count)
    )
    for option, keeps in (("usecols", True), ("index_col", False)):
        chosen = options.get(option)
        if chosen is not None and chosen is not False:
            chosen = [table.columns[c] if type(c) is int else c for c in ([chosen] if _is_single(chosen) else chosen)]
            table = table[[name for name in table.columns if (name in chosen) == keeps]]
    return table
