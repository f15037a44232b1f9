"""Sparse matrices, by their shape and their number of entries. Every format is the same class."""

from __future__ import annotations

from collections.abc import Iterator

import _vramlens
import numpy

__flat__ = True
csr = coo = csc = lil = dok = _vramlens.import_module(__name__)
save_npz = _vramlens.inert("scipy.sparse")

_KEEPING_ENTRIES = """asformat asfptype conj copy maximum minimum multiply power sign sorted_indices sqrt tocoo tocsc
tocsr todia todok tolil""".split()
_WITHOUT_RESULT = "eliminate_zeros setdiag sort_indices sum_duplicates".split()


class spmatrix:
    shape: tuple[int, ...]
    dtype: object
    ndim = 2
    _is_diagonal = False

    def __init__(self, arg1: object, shape: object = None, dtype: object = None, copy: bool = False) -> None:
        own: tuple[int, ...]
        if _vramlens.is_unknown(arg1):
            own, self.nnz = (len(arg1), len(arg1)), len(arg1)  # type: ignore[arg-type]
        elif isinstance(arg1, spmatrix):
            own, self.nnz, dtype = arg1.shape, arg1.nnz, dtype or arg1.dtype
        elif type(arg1) is not tuple:
            own, self.nnz = numpy.shape(numpy.atleast_2d(arg1)), numpy.count_nonzero(arg1)
        elif len(arg1) == 3:
            own, self.nnz = (len(arg1[2]) - 1, numpy.max(arg1[1]) + 1), len(arg1[0])
        elif not _vramlens.is_unknown(arg1[1]) and not isinstance(arg1[1], int):
            own, self.nnz = tuple([numpy.max(arg1[1][axis]) + 1 for axis in (0, 1)]), len(arg1[0])
        else:
            own, self.nnz = arg1, 0
        self.shape = tuple(own if shape is None or _vramlens.is_unknown(shape) else shape)  # type: ignore[arg-type]
        self.dtype = numpy.dtype(dtype or float)

    data = property(lambda self: numpy.empty(self.nnz, self.dtype), lambda self, value: None)
    row = col = indices = property(lambda self: numpy.empty(self.nnz, "int32"))
    indptr = property(lambda self: numpy.empty(self.shape[0] + 1, "int32"))
    T = property(lambda self: self.transpose())
    A = property(lambda self: self.toarray())

    def __getattr__(self, name: str) -> object:
        if name not in _KEEPING_ENTRIES + _WITHOUT_RESULT:
            raise AttributeError(name)
        return lambda *args, **options: None if name in _WITHOUT_RESULT else spmatrix(self)

    def _like(self, shape: tuple[int, ...], count: int) -> spmatrix:
        return _made(shape, count, self.dtype)

    def get_shape(self) -> tuple[int, ...]:
        return self.shape

    def getnnz(self) -> int:
        return self.nnz

    count_nonzero = getnnz

    def nonzero(self) -> tuple[object, object]:
        return self.row, self.col

    def astype(self, dtype: object, **options: object) -> spmatrix:
        return spmatrix(self, dtype=dtype)

    def transpose(self, *args: object, **options: object) -> spmatrix:
        return self._like(self.shape[::-1], self.nnz)

    def toarray(self, *args: object, **options: object) -> object:
        return numpy.empty([_vramlens.settle(size, 1) for size in self.shape], self.dtype)

    todense = toarray

    def diagonal(self) -> object:
        return numpy.empty(min(self.shape), self.dtype)

    def sum(self, axis: int | None = None) -> object:
        if axis is None:
            return _vramlens.unknown("it depends on data in a sparse matrix")
        return numpy.empty((1, self.shape[1]) if axis == 0 else (self.shape[0], 1), self.dtype)

    mean = sum

    def __getitem__(self, key: object) -> object:
        parts = (*key, slice(None))[:2] if type(key) is tuple else (key, slice(None))
        picked = [_picked(part, size) for part, size in zip(parts, self.shape, strict=True)]
        if picked[0] is None and picked[1] is None:
            return self.sum()
        rows, columns = [1 if size is None else size for size in picked]
        return self._like((rows, columns), -(-self.nnz * rows * columns // (self.shape[0] * self.shape[1])))

    def __contains__(self, position: object) -> object:
        return self.sum()

    def __iter__(self) -> Iterator[object]:
        return _vramlens.indexed(self.__getitem__, self.shape[0])

    def __setitem__(self, key: object, value: object) -> None:
        is_matrix = type(value) is spmatrix
        self.nnz += value.nnz if is_matrix else _vramlens.unknown("it depends on data in a sparse matrix")  # type: ignore[attr-defined]

    def dot(self, other: object) -> object:
        if _vramlens.is_unknown(other) or isinstance(other, (int, float)):
            return spmatrix(self)
        if not isinstance(other, spmatrix):
            return numpy.empty((self.shape[0], *numpy.shape(other)[1:]), self.dtype)
        if self._is_diagonal or other._is_diagonal:
            return spmatrix(other if self._is_diagonal else self)
        return self._like((self.shape[0], other.shape[1]), self.sum())  # type: ignore[arg-type]

    __matmul__ = __mul__ = dot

    def __add__(self, other: object) -> object:
        return self._like(self.shape, self.nnz + other.nnz) if type(other) is spmatrix else self.toarray()

    def _of_entries(self, other: object = None) -> spmatrix:
        return spmatrix(self)

    __radd__ = __add__
    __sub__ = __rsub__ = __rmul__ = __truediv__ = __neg__ = __abs__ = __pow__ = _of_entries
    __gt__ = __lt__ = __ge__ = __le__ = _of_entries


def _picked(part: object, size: int) -> int | None:
    """How much of an axis a subscript takes. None for a single position."""
    if type(part) is slice:
        return size if part == slice(None) else len(range(size)[part])
    return None if _vramlens.is_unknown(part) or isinstance(part, int) else len(part)  # type: ignore[arg-type]


def _made(shape: tuple[int, ...], count: int, dtype: object = None) -> spmatrix:
    matrix = spmatrix((0, 0), shape, dtype)
    matrix.nnz = count
    return matrix


csr_matrix = csc_matrix = coo_matrix = lil_matrix = dok_matrix = dia_matrix = spmatrix
csr_array = csc_array = coo_array = lil_array = dok_array = sparray = spmatrix


def issparse(x: object) -> bool:
    return type(x) is spmatrix


isspmatrix = isspmatrix_coo = isspmatrix_csr = issparse


def eye(m: int, n: int | None = None, k: int = 0, dtype: object = None, format: str | None = None) -> spmatrix:
    matrix = _made((m, m if n is None else n), m, dtype)
    matrix._is_diagonal = n is None
    return matrix


def identity(n: int, dtype: object = None, format: str | None = None) -> spmatrix:
    return eye(n, dtype=dtype)


def diags(diagonals: list[float], offsets: object = 0, *args: object, **options: object) -> spmatrix:
    return eye(len(diagonals))


def _stacked(blocks: list[spmatrix], axis: int) -> spmatrix:
    parts = [spmatrix(block) for block in blocks]
    shape = [sum([part.shape[at] for part in parts]) if at == axis else parts[0].shape[at] for at in (0, 1)]
    return parts[0]._like(tuple(shape), sum([part.nnz for part in parts]))


def vstack(blocks: list[spmatrix], *args: object, **options: object) -> spmatrix:
    return _stacked(blocks, 0)


def hstack(blocks: list[spmatrix], *args: object, **options: object) -> spmatrix:
    return _stacked(blocks, 1)


def load_npz(file: str) -> spmatrix:
    """The headers give the rows and the entries, but not the columns."""
    arrays = numpy.load(file)
    if _vramlens.is_unknown(arrays):
        # Such a file is often a cache, and the code that makes it shows its shape.
        if _vramlens.is_expected(FileNotFoundError):
            raise FileNotFoundError(2, "No such file or directory", file)
        return spmatrix(arrays)
    unread = _vramlens.unknown(f"the data in {file} is not read")
    rows = len(arrays["indptr"]) - 1 if "indptr" in arrays else len(unread)
    columns = _vramlens.unknown(_vramlens.reason_of(unread), rows) if "indptr" in arrays else rows
    return _made((rows, columns), len(arrays["data"]), arrays["data"].dtype)
