"""Functions of torch that rearrange or multiply tensors, written on top of its operators."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd.function import Function


def _listed(tensors: Sequence[Any]) -> Sequence[Any]:
    return tensors[0] if len(tensors) == 1 and isinstance(tensors[0], list | tuple) else tensors


def _each(tensors: Sequence[Any], rank: int) -> Any:
    def lift(x: Any) -> Any:
        while x.dim() < rank:
            x = x.unsqueeze(-1 if x.dim() == 2 else 0)
        return x

    is_single = len(tensors) == 1 and isinstance(tensors[0], torch.Tensor)
    return lift(tensors[0]) if is_single else tuple(lift(x) for x in _listed(tensors))


def atleast_1d(*tensors: Any) -> Any:
    return _each(tensors, 1)


def atleast_2d(*tensors: Any) -> Any:
    return _each(tensors, 2)


def atleast_3d(*tensors: Any) -> Any:
    return _each(tensors, 3)


def hstack(tensors: Any) -> Any:
    parts = atleast_1d(tensors)
    return torch.cat(parts, 0 if parts[0].dim() == 1 else 1)


def vstack(tensors: Any) -> Any:
    return torch.cat(atleast_2d(tensors), 0)


row_stack = vstack


def dstack(tensors: Any) -> Any:
    return torch.cat(atleast_3d(tensors), 2)


def column_stack(tensors: Any) -> Any:
    return torch.cat([x.reshape(-1, 1) if x.dim() < 2 else x for x in tensors], 1)


def hsplit(input: Any, sections: Any) -> Any:
    return input.tensor_split(sections, 0 if input.dim() == 1 else 1)


def vsplit(input: Any, sections: Any) -> Any:
    return input.tensor_split(sections, 0)


def broadcast_shapes(*shapes: Any) -> Any:
    sized = [(shape,) if isinstance(shape, int) else tuple(shape) for shape in shapes]
    rank = max(len(shape) for shape in sized)
    columns = zip(*[(1,) * (rank - len(shape)) + shape for shape in sized], strict=True)
    return torch.Size([0 if 0 in sizes else max(sizes) for sizes in columns])


def broadcast_tensors(*tensors: Any) -> Any:
    shape = broadcast_shapes(*[x.shape for x in tensors])
    return tuple(x if x.shape == shape else x.expand(shape) for x in tensors)


def meshgrid(*tensors: Any, indexing: str | None = None) -> Any:
    axes = list(_listed(tensors))
    if indexing == "xy" and len(axes) > 1:
        second, first, *rest = meshgrid(axes[1], axes[0], *axes[2:])
        return (first, second, *rest)
    shape = [x.numel() for x in axes]
    return tuple(
        x.view([-1 if at == dim else 1 for at in range(len(axes))]).expand(shape) for dim, x in enumerate(axes)
    )


def cartesian_prod(*tensors: Any) -> Any:
    return tensors[0] if len(tensors) == 1 else torch.stack([grid.flatten() for grid in meshgrid(*tensors)], 1)


def block_diag(*tensors: Any) -> Any:
    blocks = atleast_2d(tensors)
    result = blocks[0].new_zeros(sum(x.size(0) for x in blocks), sum(x.size(1) for x in blocks))
    row = column = 0
    for block in blocks:
        result[row : row + block.size(0), column : column + block.size(1)] = block
        row, column = row + block.size(0), column + block.size(1)
    return result


def ravel(input: Any) -> Any:
    return input.contiguous().view(-1)


def adjoint(input: Any) -> Any:
    return input.mT


def real(input: Any) -> Any:
    return input.real


def imag(input: Any) -> Any:
    return input.imag


def fliplr(input: Any) -> Any:
    return input.flip(1)


def flipud(input: Any) -> Any:
    return input.flip(0)


def rot90(input: Any, k: int = 1, dims: Sequence[int] = (0, 1)) -> Any:
    if k % 2 == 0:
        return input.flip(dims) if k % 4 else input.clone()
    return input.flip(dims[1] if k % 4 == 1 else dims[0]).transpose(*dims)


def diag(input: Any, diagonal: int = 0) -> Any:
    if input.dim() == 1:
        return input.diag_embed(diagonal)
    return input.diagonal(diagonal).clone(memory_format=torch.contiguous_format)


def diagflat(input: Any, offset: int = 0) -> Any:
    return input.flatten().diag_embed(offset)


def trace(input: Any) -> Any:
    return input.diagonal().sum()


def take(input: Any, index: Any) -> Any:
    return input.reshape(-1)[index]


def take_along_dim(input: Any, indices: Any, dim: int | None = None) -> Any:
    if dim is None:
        return input.reshape(-1).gather(0, indices.reshape(-1))
    shape = list(
        broadcast_shapes(*[[1 if at == dim % x.dim() else n for at, n in enumerate(x.shape)] for x in (input, indices)])
    )
    shape[dim] = -1
    return input.expand(shape).gather(dim, indices.expand(shape))


def masked_select(input: Any, mask: Any) -> Any:
    input, mask = broadcast_tensors(input, mask)
    return input[mask]


def masked_scatter(input: Any, mask: Any, source: Any) -> Any:
    """As large as the input whatever the mask holds, so nothing has to be assumed."""
    return torch._C._opaque("MaskedScatter", [input, mask, source], [(input.shape, input.dtype)], saves=[mask])[0]


def diff(input: Any, n: int = 1, dim: int = -1, prepend: Any = None, append: Any = None) -> Any:
    if prepend is not None or append is not None:
        input = torch.cat([x for x in (prepend, input, append) if x is not None], dim)
    for _ in range(n):
        earlier, later = input.narrow(dim, 0, input.size(dim) - 1), input.narrow(dim, 1, input.size(dim) - 1)
        input = later ^ earlier if input.dtype == torch.bool else later - earlier
    return input


def rsub(input: Any, other: Any) -> Any:
    return other - input


def float_power(input: Any, exponent: Any) -> Any:
    return input.double() ** exponent


def outer(input: Any, vec2: Any) -> Any:
    return input.reshape(-1, 1) * vec2


ger = outer


def inner(input: Any, other: Any) -> Any:
    return tensordot(input, other, ([-1], [-1]))


def addmv(input: Any, mat: Any, vec: Any, **scales: Any) -> Any:
    return (mat @ vec).add_(input)


def tensordot(a: Any, b: Any, dims: Any = 2) -> Any:
    left, right = (range(-dims, 0), range(dims)) if isinstance(dims, int) else dims
    left, right = [dim % a.dim() for dim in left], [dim % b.dim() for dim in right]
    rows = [dim for dim in range(a.dim()) if dim not in left]
    columns = [dim for dim in range(b.dim()) if dim not in right]
    shared = math.prod(a.size(dim) for dim in left)
    product = a.permute(rows + left).reshape(-1, shared).mm(b.permute(right + columns).reshape(shared, -1))
    return product.reshape([a.size(dim) for dim in rows] + [b.size(dim) for dim in columns])


def kron(input: Any, other: Any) -> Any:
    rank = max(input.dim(), other.dim())
    left, right = [(1,) * (rank - x.dim()) + tuple(x.shape) for x in (input, other)]
    product = input.reshape([n for size in left for n in (size, 1)]) * other.reshape(
        [n for size in right for n in (1, size)]
    )
    return product.reshape([a * b for a, b in zip(left, right, strict=True)])


def cross(input: Any, other: Any, dim: int | None = None) -> Any:
    return torch._C._opaque(
        "Cross", [input, other], [(broadcast_shapes(input.shape, other.shape), input.dtype)], saves=[input, other]
    )[0]


class _Distances(Function):
    @staticmethod
    def forward(ctx: Any, x1: Any, x2: Any) -> Any:
        distances = x1.new_empty(*broadcast_shapes(x1.shape[:-2], x2.shape[:-2]), x1.size(-2), x2.size(-2))
        ctx.save_for_backward(x1, x2, distances)
        return distances

    @staticmethod
    def backward(ctx: Any, grad: Any) -> Any:
        x1, x2, distances = ctx.saved_tensors
        ratio = (grad / distances).masked_fill_(distances == 0, 0)
        return x1 * ratio.sum(-1, keepdim=True) - ratio @ x2, x2 * ratio.sum(-2).unsqueeze(-1) - ratio.mT @ x1


def cdist(x1: Any, x2: Any, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary") -> Any:
    if torch.is_autocast_enabled(x1.device.type):
        x1, x2 = x1.float(), x2.float()
    return _Distances.apply(x1, x2)


def dist(input: Any, other: Any, p: float = 2) -> Any:
    return (input - other).norm(p)


def renorm(input: Any, p: float, dim: int, maxnorm: float) -> Any:
    return torch._C._opaque("Renorm", [input], [(input.shape, input.dtype)], saves=[input])[0]


def svd(input: Any, some: bool = True, compute_uv: bool = True) -> Any:
    left, values, right = torch.linalg.svd(input, full_matrices=not some)
    return left, values, right.mT


def logdet(input: Any) -> Any:
    return torch.linalg.slogdet(input)[1]


def hann_window(window_length: int, periodic: bool = True, **options: Any) -> Any:
    return torch.empty(window_length, dtype=options.get("dtype"), device=options.get("device"))


hamming_window = blackman_window = bartlett_window = kaiser_window = hann_window


def stft(
    input: Any,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Any = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
) -> Any:
    if center:
        input = torch.constant_pad_nd(input, (n_fft // 2, n_fft // 2))
    frames = input.unfold(-1, n_fft, hop_length or n_fft // 4)
    if window is not None:
        frames = frames * torch.constant_pad_nd(window, (0, n_fft - window.numel()))
    spectrum = torch.fft.fft(frames) if onesided is False or input.is_complex() else torch.fft.rfft(frames)
    return spectrum.mT if return_complex else torch.view_as_real(spectrum.mT)
