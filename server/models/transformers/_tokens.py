"""Token counts, padding, and turning rows of tokens into tensors."""

from typing import Any

import _vramlens
import torch
from _text import USUAL_TOKENS

IGNORED_LABEL = -100


class Tokens(list[int]):
    """One text's tokens. Real texts differ in length, so a batch of these needs padding even where ours are alike."""


def is_text(value: Any) -> bool:
    return _vramlens.is_unknown(value) or isinstance(value, str)


def _is_sequence(value: Any) -> bool:
    return not _vramlens.is_unknown(value) and (isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) > 0)


def round_up(length: int, multiple: int | None) -> int:
    return -(-length // multiple) * multiple if multiple else length


def pad_column(rows: list[Any], length: int, filler: int) -> list[Any]:
    def padded(row: Any) -> Any:
        if not isinstance(row, (list, tuple)):
            row = torch.as_tensor(row)
            return torch.nn.functional.pad(row, (0, length - len(row)), value=filler)
        return [*row, *[filler] * (length - len(row))]

    return [padded(row) for row in rows]


def pad_rows(columns: Any, pad_id: int, length: int | None, multiple: int | None) -> dict[str, Any]:
    batch = dict(columns.items())
    ids = batch.get("input_ids")
    if ids is None or not _is_sequence(ids[0]):
        return batch
    longest = max(_vramlens.settle(len(row), USUAL_TOKENS) for row in ids)
    is_even = min(_vramlens.settle(len(row), USUAL_TOKENS) for row in ids) == longest
    length = round_up(max(longest, length or 0), multiple)
    batch.setdefault("attention_mask", [[1] * len(row) for row in ids])
    for name in ("input_ids", "attention_mask", "token_type_ids", "special_tokens_mask", "assistant_masks"):
        if name in batch:
            batch[name] = pad_column(batch[name], length, pad_id if name == "input_ids" else 0)
    if len(ids) > 1 and is_even and isinstance(ids[0], Tokens):
        batch["attention_mask"][-1][-1] = 0
    return batch


def stack(rows: Any) -> Any:
    """A tensor of the rows, or None if they are not numbers."""
    first = rows[0] if isinstance(rows, (list, tuple)) and rows else rows
    if is_text(first) or first is None or isinstance(first, dict):
        return None
    if isinstance(rows, (list, tuple)) and hasattr(first, "shape"):
        return torch.stack([torch.as_tensor(row) for row in rows])
    return torch.as_tensor(rows)


def as_tensors(columns: Any, kind: Any) -> dict[str, Any]:
    if kind is None:
        return dict(columns.items())
    stacked = {name: stack(rows) for name, rows in columns.items()}
    return {name: item.numpy() if kind == "np" else item for name, item in stacked.items() if item is not None}
