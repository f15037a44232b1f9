"""A sparse tensor is its indices and its values. Operators that are given one hand the call to `_operate`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import _vramlens

import torch
from torch import Tensor

# Where only the data tells how full a matrix is. Most sparse matrices are the edges of a graph.
_ENTRIES_PER_ROW = 16
_CONVERSIONS = "to cuda cpu float double half bfloat16 type_as clone detach pin_memory contiguous".split()
_ON_VALUES = "abs div mul neg pow relu sqrt square".split()


def count_entries(shape: Sequence[int], reason: str) -> int:
    most = math.prod(shape)
    usual = min(most, shape[0] * _ENTRIES_PER_ROW) if shape else 1
    count = _vramlens.guess_size(f"entries:{list(shape)}", reason, usual, low=min(most, 1), high=most)
    _vramlens.assume(f"A sparse matrix of {list(shape)} is taken to hold {count:,} entries: {reason}.")
    return count


class SparseTensor(Tensor):
    def __new__(cls, *parts: object) -> SparseTensor:
        return object.__new__(cls)

    def __init__(self, index: list[Tensor], entries: Tensor, size: Sequence[int], layout: str, is_merged: bool) -> None:
        self._index, self._entries, self._size = index, entries, torch.Size(size)
        self.layout, self._is_merged = layout, is_merged

    shape = property(lambda self: self._size)
    ndim = property(lambda self: len(self._size))
    is_sparse = property(lambda self: self.layout == torch.sparse_coo)
    is_sparse_csr = property(lambda self: self.layout == torch.sparse_csr)
    T = property(lambda self: self.t())

    def size(self, dim: int | None = None) -> object:
        return self._size if dim is None else self._size[dim]

    def dim(self) -> int:
        return len(self._size)

    def numel(self) -> int:
        return math.prod(self._size)

    def __len__(self) -> int:
        return int(self._size[0])

    def __repr__(self) -> str:
        return f"tensor(size={tuple(self._size)}, nnz={self._nnz()}, layout={self.layout})"

    def _nnz(self) -> int:
        return len(self._entries)

    def values(self) -> Tensor:
        return self._entries

    def indices(self) -> Tensor:
        return self._index[0]

    def col_indices(self) -> Tensor:
        return self._index[-1]

    _values, _indices, crow_indices = values, indices, indices

    def is_coalesced(self) -> bool:
        return self._is_merged

    def _with(self, entries: Tensor, copies_index: bool = False) -> SparseTensor:
        index = [part.to(entries.device, copy=copies_index) for part in self._index]
        return SparseTensor(index, entries, self._size, self.layout, self._is_merged)

    def __deepcopy__(self, memo: dict[int, object]) -> SparseTensor:
        return self._with(self._entries.clone(), True)

    def coalesce(self) -> SparseTensor:
        """No two entries are taken to be at the same place."""
        if self._is_merged:
            return self
        # Flat positions, their order and their offsets.
        sorting = [self._index[0].new_empty(self._nnz()) for _ in range(3)]
        merged = self._with(self._entries.clone(), True)
        merged._is_merged = True
        sorting.clear()
        return merged

    def transpose(self, dim0: int, dim1: int) -> SparseTensor:
        size = list(self._size)
        size[dim0], size[dim1] = size[dim1], size[dim0]
        if not self.is_sparse:
            other = torch.sparse_csc if self.is_sparse_csr else torch.sparse_csr
            return SparseTensor(self._index, self._entries, size, other, True)
        return SparseTensor([self._index[0].clone()], self._entries.clone(), size, self.layout, False)

    def t(self) -> SparseTensor:
        return self.transpose(0, 1)

    def to_dense(self) -> Tensor:
        return torch._C._opaque("ToDense", [self._entries], [(self._size, self._entries.dtype)], saves=self._index)[0]

    def to_sparse(self, sparse_dim: int | None = None, *, layout: str = torch.sparse_coo) -> SparseTensor:
        if layout == self.layout:
            return self
        return laid_out(self._entries.clone(), self._size, layout)

    def sum(self, dim: int | Sequence[int] | None = None, keepdim: bool = False) -> Tensor:
        if dim is None:
            return self._entries.sum()
        summed = [each % self.dim() for each in ([dim] if isinstance(dim, int) else dim)]
        size = [1 if axis in summed else n for axis, n in enumerate(self._size) if keepdim or axis not in summed]
        entries = self._entries[: math.prod(size)].clone()
        return laid_out(entries, size, self.layout if keepdim else torch.sparse_coo)

    def _operate(self, name: str, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
        from torch.sparse import _products

        name = name.strip("_")
        operation: Callable[..., object] | None = getattr(_products, name, None) if name in _products.NAMES else None
        if operation:
            return operation(*args, **kwargs)
        others = [each for each in args if each is not self]
        if name in ("dtype", "device", "is_cuda", "is_cpu", "requires_grad", "grad", "grad_fn", "is_leaf"):
            return getattr(self._entries, name)
        if name in ("is_floating_point", "get_device", "element_size"):
            return getattr(self._entries, name)()
        if name in _CONVERSIONS:
            return self._with(getattr(self._entries, name)(*others, **kwargs), name == "clone")
        if name in _ON_VALUES:
            # A dense factor is read only where there is an entry.
            numbers = [1.0 if isinstance(each, Tensor) else each for each in others]
            return self._with(getattr(self._entries, name)(*numbers), True)
        term = others[0] if others else self
        if name in ("add", "sub") and isinstance(term, Tensor):
            return self._added(term)
        if self._entries.is_cuda:
            _vramlens.skipped(f"{name} is not followed on a sparse tensor.")
        return _vramlens.unknown(f"{name} of a sparse tensor is not modelled")

    def _added(self, other: Tensor) -> Tensor:
        if not isinstance(other, SparseTensor):
            return other.clone()
        total = laid_out(torch.cat([self._entries, other._entries]), self._size, self.layout)
        total._is_merged = not self.is_sparse
        return total


def laid_out(entries: Tensor, size: Sequence[int], layout: str) -> SparseTensor:
    """With new indices for these entries."""
    lines = size[-1 if layout == torch.sparse_csc else 0] if size else 0
    is_listed = layout == torch.sparse_coo
    shapes = [(len(size) + 1 - entries.dim(), len(entries))] if is_listed else [(lines + 1,), (len(entries),)]
    return SparseTensor([entries.new_empty(shape, dtype=torch.int64) for shape in shapes], entries, size, layout, True)
