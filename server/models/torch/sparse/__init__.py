"""Making sparse tensors, and the functions that take them."""

from collections.abc import Sequence

import _vramlens

import torch
from torch import Tensor
from torch.sparse._matrix import SparseTensor, count_entries, laid_out
from torch.sparse._products import addmm as addmm
from torch.sparse._products import mm

spmm = dsmm = mm


def _assemble(
    index: list[object], values: object, size: Sequence[int] | None, layout: str, dtype: object, device: object
) -> object:
    unread = next((each for each in (values, *index) if _vramlens.is_unknown(each)), None)
    if size is None:
        largest = unread if unread is not None else torch.as_tensor(index[-1]).max().item()
        size = [largest + 1] * 2  # type: ignore[operator]
    if _vramlens.is_unknown(size):
        return size
    size = [_vramlens.settle(each, 1) for each in size]
    if unread is not None:
        count = count_entries(size, _vramlens.reason_of(unread))
        made = laid_out(torch.empty(count, dtype=dtype, device=device or "cpu"), size, layout)
        return SparseTensor(made._index, made.values(), size, layout, layout != torch.sparse_coo)
    entries = torch.as_tensor(values, dtype=dtype, device=device)
    parts = [torch.as_tensor(part, device=entries.device) for part in index]
    is_listed = layout == torch.sparse_coo
    return SparseTensor([part.long() for part in parts] if is_listed else parts, entries, size, layout, not is_listed)


def sparse_coo_tensor(
    indices: object,
    values: object,
    size: Sequence[int] | None = None,
    dtype: object = None,
    device: object = None,
    is_coalesced: bool | None = None,
    **options: object,
) -> object:
    made = _assemble([indices], values, size, torch.sparse_coo, dtype, device)
    if is_coalesced and type(made) is SparseTensor:
        made._is_merged = True
    return made


def _compressed(layout: str) -> object:
    def make(*parts: object, size: Sequence[int] | None = None, **options: object) -> object:
        names = ("crow_indices", "ccol_indices", "col_indices", "row_indices", "values")
        given = [*parts, *[options[name] for name in names if name in options], size]
        return _assemble(given[:2], given[2], given[3], layout, options.get("dtype"), options.get("device"))  # type: ignore[arg-type]

    return make


sparse_csr_tensor, sparse_csc_tensor = _compressed(torch.sparse_csr), _compressed(torch.sparse_csc)
FloatTensor = DoubleTensor = HalfTensor = LongTensor = IntTensor = sparse_coo_tensor


def from_dense(dense: Tensor, layout: str) -> Tensor:
    count = dense.count_nonzero().item()
    if _vramlens.is_unknown(count):
        count = count_entries(dense.shape, "how many elements are zero depends on the data")
    entries = torch._C._opaque("ToSparse", [dense], [((count,), dense.dtype)], saves=[])[0]
    return laid_out(entries, dense.shape, layout)


def sum(input: Tensor, dim: int | Sequence[int] | None = None, dtype: object = None) -> Tensor:
    return input.sum(dim)


def softmax(input: SparseTensor, dim: int, dtype: object = None) -> Tensor:
    merged = input.coalesce()
    return merged._with(merged.values().softmax(0), True)


log_softmax = softmax
