"""Products of a sparse matrix and a dense one, as cuSPARSE is called for them."""

import _vramlens

import torch
from torch import Tensor
from torch.sparse._matrix import SparseTensor, count_entries, laid_out

NAMES = ("addmm", "bmm", "linear", "matmul", "mm", "mv", "rmatmul")


def _sorted_by_rows(matrix: SparseTensor) -> list[Tensor]:
    """What a column-compressed matrix is converted to, by way of coordinates and a key for each entry."""
    coordinates = matrix.values().new_empty(2, matrix._nnz(), dtype=torch.int64)
    keys = coordinates[0] * len(matrix) + coordinates[1]
    order = keys.sort().indices
    return [coordinates[:, order], matrix.values()[order], keys.new_empty(len(matrix) + 1)]


def _times_dense(matrix: SparseTensor, dense: Tensor) -> Tensor:
    shape = (*matrix.shape[:-1], dense.shape[-1])
    working = _sorted_by_rows(matrix) if matrix.layout == torch.sparse_csc else []
    # The product is computed as a sum with zeros.
    working.append(dense.new_zeros(shape))
    out = dense.new_empty(shape)
    if matrix.is_sparse:
        matrix = matrix.coalesce()
        # 32-bit compressed indices, and the result in column-major order.
        working += [dense.new_empty(size, dtype=torch.int32) for size in (len(matrix) + 1, matrix._nnz())]
        working.append(torch.empty_like(out))
    working.clear()
    return out


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: torch.autograd.function.FunctionCtx, matrix: SparseTensor, entries: Tensor, dense: Tensor
    ) -> Tensor:
        vars(ctx)["matrix"] = matrix
        ctx.save_for_backward(*[dense] * entries.requires_grad)
        return _times_dense(matrix, dense)

    @staticmethod
    def backward(ctx: torch.autograd.function.FunctionCtx, gradient: Tensor) -> tuple[Tensor | None, ...]:
        matrix, (_, needs_entries, needs_dense) = vars(ctx).pop("matrix"), vars(ctx)["needs_input_grad"]
        of_entries = None
        if needs_entries:
            # The gradient of the whole matrix is made dense, and only then masked.
            whole = gradient @ ctx.saved_tensors[0].mT
            of_entries = whole.new_empty(matrix._nnz())
        return None, of_entries, _times_dense(matrix.transpose(-2, -1), gradient) if needs_dense else None


def mm(input: Tensor, mat2: Tensor, reduce: str = "sum") -> Tensor:
    if _vramlens.is_unknown(input) or _vramlens.is_unknown(mat2):
        return torch.mm(*[each.values() if type(each) is SparseTensor else each for each in (input, mat2)])
    if not isinstance(input, SparseTensor):
        return mm(mat2.t(), input.t()).t() if isinstance(mat2, SparseTensor) else torch.mm(input, mat2)
    if mat2.dim() == 1:
        return mm(input, mat2[:, None])[:, 0]
    if input.shape[-1] != mat2.shape[-2]:
        sizes = ["x".join(map(str, each.shape)) for each in (input, mat2)]
        raise RuntimeError(f"mat1 and mat2 shapes cannot be multiplied ({sizes[0]} and {sizes[1]})")
    if not isinstance(mat2, SparseTensor):
        return _Product.apply(input, input.values(), mat2)
    size = (input.shape[0], mat2.shape[1])
    count = count_entries(size, "how full a product of sparse matrices is depends on the data")
    return laid_out(input.values().new_empty(count), size, input.layout)


matmul = bmm = mv = mm


def rmatmul(second: Tensor, first: Tensor) -> Tensor:
    return mm(first, second)


def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    return mm(mat1, mat2).add_(input)


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return mm(input, weight.t()) if bias is None else addmm(bias, input, weight.t())
