"""Message passing. Each fused kernel makes only its result."""

import _vramlens

from paddle import Tensor, _kernels
from paddle._composites import broadcast_shape


def _kernel(name: str, inputs: list[Tensor], shape: list[int], saves: str) -> Tensor:
    """Edges that cannot be read leave the size of a sum over them as it is."""
    for index in [each for each in inputs[1:] if _vramlens.is_unknown(each)]:
        _vramlens.assume(f"The graph's edges are not counted: {_vramlens.reason_of(index)}.", tentative=True)
    known = [None if _vramlens.is_unknown(each) else each for each in inputs[1:]]
    return _kernels.opaque(name, [inputs[0], *known], shape, saves)


def _rows(x: Tensor, out_size: int | None) -> int:
    return out_size if type(out_size) is int and out_size > 0 else x.shape[0]


def send_u_recv(
    x: Tensor,
    src_index: Tensor,
    dst_index: Tensor,
    reduce_op: str = "sum",
    out_size: int | None = None,
    name: object = None,
) -> Tensor:
    return _kernel("send_u_recv", [x, src_index, dst_index], [_rows(x, out_size), *x.shape[1:]], "012r")


def send_ue_recv(
    x: Tensor,
    y: Tensor,
    src_index: Tensor,
    dst_index: Tensor,
    message_op: str = "add",
    reduce_op: str = "sum",
    out_size: int | None = None,
    name: object = None,
) -> Tensor:
    shape = [_rows(x, out_size), *broadcast_shape(x.shape[1:], y.shape[1:])]
    return _kernel("send_ue_recv", [x, y, src_index, dst_index], shape, "0123r")


def send_uv(
    x: Tensor, y: Tensor, src_index: Tensor, dst_index: Tensor, message_op: str = "add", name: object = None
) -> Tensor:
    shape = [src_index.shape[0], *broadcast_shape(x.shape[1:], y.shape[1:])]
    return _kernel("send_uv", [x, y, src_index, dst_index], shape, "0123")


def segment_sum(data: Tensor, segment_ids: Tensor, name: object = None) -> Tensor:
    return _kernel("segment_pool", [data, segment_ids], [segment_ids[-1].item() + 1, *data.shape[1:]], "01r")


segment_mean = segment_max = segment_min = segment_sum
