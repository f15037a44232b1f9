"""A batch for a model whose own was lost, as in `model(**batch)` over data that could not be read."""

import sys
from collections.abc import Mapping
from functools import wraps

import _batches
import _vramlens
import torch
from _text import ORDINARY_TOKEN, limits, unread_length
from _trainers import is_a

from transformers._trainer_data import forward_parameters

_REASON = "the batch could not be read"


def _token_count(config: object) -> int:
    positions = getattr(config, "max_position_embeddings", None) or sys.maxsize
    if limits:
        return unread_length(limits[-1], limits[-1], True)
    # Before version 5 every configuration has a `max_length`, which is for generation.
    if _batches.peek_size("tokens") == getattr(config, "max_length", None):
        return unread_length(None, positions, False)
    return min(_batches.data_size("tokens", _REASON), positions)


def _inputs(model: torch.nn.Module, size: int) -> dict[str, torch.Tensor]:
    config, device = model.config, model.device
    if model.main_input_name == "input_ids":
        ids = torch.full((size, _token_count(config)), ORDINARY_TOKEN, device=device)
        return {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    side = getattr(config, "image_size", None)
    if model.main_input_name == "pixel_values" and is_a(side, int):
        return {"pixel_values": torch.empty(size, getattr(config, "num_channels", 3), side, side, device=device)}
    return {}


def _labels(model: torch.nn.Module, first: torch.Tensor) -> dict[str, torch.Tensor]:
    """The library names each class after its task."""
    inner = model.get_base_model() if hasattr(model, "get_base_model") else model
    accepted = forward_parameters(inner)
    is_one_each = type(inner).__name__.endswith(("SequenceClassification", "ImageClassification", "QuestionAnswering"))
    names = [name for name in ("labels", "start_positions", "end_positions") if name in accepted]
    if is_one_each:
        return {name: torch.zeros(len(first), dtype=torch.int64, device=first.device) for name in names}
    return {name: first.clone() for name in names if not first.is_floating_point()}


def lacks_inputs(batch: Mapping[str, object]) -> bool:
    """Labels and counts may outlast the inputs, and are no more than one number for each sample."""
    return not any(
        name != "labels" and (_vramlens.is_unknown(value) or (isinstance(value, torch.Tensor) and value.dim() > 1))
        for name, value in batch.items()
    )


def stand_in_batch(model: torch.nn.Module, size: int) -> dict[str, torch.Tensor]:
    """Empty if the model's configuration does not tell what it takes."""
    inputs = _inputs(model, size) if hasattr(model, "main_input_name") else {}
    if not inputs:
        return {}
    first = next(iter(inputs.values()))
    _vramlens.assume(f"The batch could not be read. It is taken to be {list(first.shape)}.", tentative=True)
    return {**inputs, **_labels(model, first)}


def accept_lost_batches(model_class: type) -> None:
    forward = vars(model_class).get("forward")
    if forward is None or "_accepts_lost_batches" in vars(model_class):
        return

    @wraps(forward)
    def forward_with_inputs(model: torch.nn.Module, /, *args: object, **options: object) -> object:
        size = None if args or not lacks_inputs(options) else _batches.latest_size()
        if size is not None:
            options.update(stand_in_batch(model, size))
        return forward(model, *args, **options)

    model_class.forward, model_class._accepts_lost_batches = forward_with_inputs, True  # type: ignore[attr-defined]
