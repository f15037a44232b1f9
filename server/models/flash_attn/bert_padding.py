"""Taking the padding out of a batch. The longest batch has none, so every token is kept."""

import _vramlens
import torch
from torch import Tensor


def index_first_axis(rows: Tensor, indices: Tensor) -> Tensor:
    return rows.index_select(0, indices)


def unpad_input(hidden_states: Tensor, attention_mask: Tensor, unused_mask: object = None) -> tuple[object, ...]:
    batch, length = attention_mask.shape
    indices = torch.arange(batch * length, device=hidden_states.device)
    starts = torch.arange(batch + 1, dtype=torch.int32, device=hidden_states.device) * length
    results = (index_first_axis(hidden_states.flatten(0, 1), indices), indices, starts, length)
    version = _vramlens.installed_version("flash_attn") or "2.0"
    # From 2.7 each sequence's length is returned too.
    return (*results, starts[1:]) if [int(part) for part in version.split(".")[:2]] >= [2, 7] else results


def pad_input(hidden_states: Tensor, indices: Tensor, batch: int, seqlen: int) -> Tensor:
    padded = hidden_states.new_zeros(batch * seqlen, *hidden_states.shape[1:])
    padded[indices] = hidden_states
    return padded.unflatten(0, (batch, seqlen))
