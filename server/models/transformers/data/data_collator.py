"""The standard collators, by the shapes that they give."""

from dataclasses import dataclass
from typing import Any

import _vramlens
import torch
from transformers._tokens import IGNORED_LABEL, as_tensors, pad_column, pad_rows, round_up

__overlay__ = True

DataCollator = Any


def _columns(features: list[Any]) -> dict[str, Any]:
    if not hasattr(features[0], "keys"):
        features = [
            vars(row) if hasattr(row, "__dict__") and not hasattr(row, "shape") else {"input_ids": row}
            for row in features
        ]
    columns = {name: [row[name] for row in features] for name in features[0].keys()}
    for name in ("label", "label_ids"):
        if name in columns:
            columns.setdefault("labels", columns.pop(name))
    has_inputs = not _vramlens.is_unknown(columns.get("input_ids", [0])[0])
    if has_inputs and "labels" in columns and _vramlens.is_unknown(columns["labels"][0]):
        _vramlens.assume(f"Each label is taken to be one integer: {_vramlens.reason_of(columns['labels'][0])}.")
        columns["labels"] = [0] * len(features)
    return columns


def default_data_collator(features: Any, return_tensors: str = "pt") -> Any:
    return features[0] if _vramlens.is_unknown(features[0]) else as_tensors(_columns(features), return_tensors)


torch_default_data_collator = default_data_collator


@dataclass
class DefaultDataCollator:
    return_tensors: str = "pt"

    def __call__(self, features: Any) -> Any:
        return default_data_collator(features, self.return_tensors)


class _PaddingCollator:
    tokenizer: Any
    padding: Any = True
    max_length: Any = None
    pad_to_multiple_of: Any = None

    def _padded(self, features: Any) -> dict[str, Any]:
        length = (self.max_length or self.tokenizer.model_max_length) if self.padding == "max_length" else None
        return pad_rows(_columns(features), 0, length, _vramlens.settle(self.pad_to_multiple_of, None))

    def _finish(self, columns: dict[str, Any]) -> Any:
        from transformers.tokenization_utils_base import BatchEncoding

        return BatchEncoding(columns, "pt")

    def torch_call(self, features: Any) -> Any:
        return self._finish(self._padded(features))

    def __call__(self, features: Any, return_tensors: Any = None) -> Any:
        return features[0] if _vramlens.is_unknown(features[0]) else self.torch_call(features)


@dataclass
class DataCollatorWithPadding(_PaddingCollator):
    tokenizer: Any
    padding: Any = True
    max_length: Any = None
    pad_to_multiple_of: Any = None
    return_tensors: str = "pt"


@dataclass
class DataCollatorForTokenClassification(DataCollatorWithPadding):
    label_pad_token_id: int = IGNORED_LABEL

    def torch_call(self, features: Any) -> Any:
        columns = self._padded(features)
        columns["labels"] = [[0] * len(row) for row in columns["input_ids"]]
        return self._finish(columns)


@dataclass
class DataCollatorForMultipleChoice(DataCollatorWithPadding):
    def torch_call(self, features: Any) -> Any:
        return default_data_collator(features)


@dataclass
class DataCollatorForSeq2Seq(_PaddingCollator):
    tokenizer: Any
    model: Any = None
    padding: Any = True
    max_length: Any = None
    pad_to_multiple_of: Any = None
    label_pad_token_id: int = IGNORED_LABEL
    return_tensors: str = "pt"

    def torch_call(self, features: Any) -> Any:
        columns = self._padded(features)
        if "labels" in columns:
            fixed = self.max_length if self.padding == "max_length" else None
            length = round_up(fixed or max(len(row) for row in columns["labels"]), self.pad_to_multiple_of)
            columns["labels"] = pad_column(columns["labels"], length, self.label_pad_token_id)
        batch = self._finish(columns)
        if "labels" in batch and hasattr(self.model, "prepare_decoder_input_ids_from_labels"):
            batch["decoder_input_ids"] = torch.empty_like(batch["labels"])
        return batch


class DataCollatorForLanguageModeling(_PaddingCollator):
    def __init__(self, tokenizer: Any = None, mlm: bool = True, *args: Any, **options: Any) -> None:
        self.tokenizer, self.mlm = tokenizer, mlm
        vars(self).update(options)

    def torch_call(self, features: Any) -> Any:
        columns = self._padded(features)
        columns.pop("special_tokens_mask", None)
        columns["labels"] = columns["input_ids"]
        return self._finish(columns)


DataCollatorForWholeWordMask = DataCollatorForLanguageModeling


class DataCollatorWithFlattening:
    def __init__(self, **options: Any) -> None:
        pass

    def __call__(self, features: Any) -> Any:
        length = sum(len(row["input_ids"]) for row in features)
        return {name: torch.zeros(1, length, dtype=torch.int64, device="cpu") for name in ("input_ids", "labels")}
