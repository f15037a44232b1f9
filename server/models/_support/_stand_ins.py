"""What a layer's weights reveal of its input."""

from typing import Any

_ROLES = {1: "tokens", 2: "side", 3: "depth"}

Axes = list[int | str | None]


def _axes_for(layer: Any) -> Axes | None:
    """Each is a size, the role of a size that the layer leaves open, None for the batch, or "..." for any number."""
    kinds = {cls.__name__.lower() for cls in type(layer).__mro__}
    is_torch = "module" in kinds
    if "linear" in kinds:
        return ["...", layer.weight.shape[1 if is_torch else 0]]
    if "embedding" in kinds or "embeddingbag" in kinds:
        return ["..."]
    if "layernorm" in kinds and layer.weight is not None:
        return ["...", layer.weight.shape[-1]]
    if "rnnbase" in kinds:
        is_batch_first = layer.batch_first if is_torch else not layer.time_major
        return [None, "tokens", layer.input_size] if is_batch_first else ["tokens", None, layer.input_size]
    if "batchnorm1d" in kinds and layer.weight is not None:
        return [None, layer.weight.shape[0]]
    if "batchnorm2d" in kinds and layer.weight is not None:
        return [None, layer.weight.shape[0], "side", "side"]
    if "_convnd" in kinds:
        rank = len(layer.kernel_size if is_torch else layer.weight.shape[2:])
        return [None, layer.in_channels if is_torch else layer._in_channels, *[_ROLES[rank]] * rank]
    return None


def needs_of(layer: Any, has_more_inputs: bool) -> tuple[Axes, str] | None:
    if has_more_inputs and hasattr(layer, "include_last_offset"):
        # Offsets cut one flat row of indices into bags.
        return [None], "int64"
    axes = _axes_for(layer)
    if axes is None:
        return None
    return axes, "int64" if axes == ["..."] else str(next(iter(layer.parameters())).dtype).rpartition(".")[2].lower()
