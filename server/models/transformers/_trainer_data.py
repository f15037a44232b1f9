"""How the trainer turns datasets into batches on its device."""

import inspect
from collections.abc import Mapping
from typing import Any

import _batches
import _vramlens
from _text.rows import longest_row
from _trainers import is_a
from _trainers.tensors import map_tensors
from torch.utils.data import DataLoader, Subset


def forward_parameters(model: Any) -> Any:
    inner = model.get_base_model() if hasattr(model, "get_base_model") else model
    return inspect.signature(type(inner).forward).parameters


def _from_longest_row(loader: DataLoader) -> DataLoader:
    """One batch stands for all, so it is to hold the longest row, beside another that needs padding."""
    if type(loader) is not DataLoader or loader._is_stream or not loader.batch_size:
        return loader
    dataset = loader.dataset.dataset if is_a(loader.dataset, Subset) else loader.dataset
    count = len(dataset)
    longest = None if _vramlens.is_unknown(count) else longest_row(dataset, count)
    if longest is None:
        return loader
    size = min(count, loader.batch_size)
    return DataLoader(Subset(dataset, [longest] + [0] * (size - 1)), size, collate_fn=loader.collate_fn)


class TrainerData:
    args: Any
    model: Any
    data_collator: Any
    train_dataset: Any
    eval_dataset: Any
    label_names: list[str]
    _signature_columns: list[str] | None = None

    def _set_signature_columns_if_needed(self) -> None:
        if self._signature_columns is None:
            self._signature_columns = [*forward_parameters(self.model), "label", "label_ids", *self.label_names]

    def _rows_to_collate(self, rows: list[Any]) -> list[Any]:
        """The loader repeats one row, and a collator may change each in place."""
        if not is_a(rows[0], dict):
            return rows
        if not self.args.remove_unused_columns:
            return [row.copy() for row in rows]
        self._set_signature_columns_if_needed()
        return [{name: row[name] for name in row if name in (self._signature_columns or ())} for row in rows]

    def _get_dataloader(self, dataset: Any, description: str, batch_size: int, *order: object, **more: object) -> Any:
        """The order of the rows does not bear on memory, so no sampler is made."""
        return DataLoader(
            dataset,
            batch_size,
            collate_fn=lambda rows: self.data_collator(self._rows_to_collate(rows)),
            drop_last=self.args.dataloader_drop_last,
        )

    def get_train_dataloader(self) -> Any:
        return self._get_dataloader(self.train_dataset, "Training", self.args.per_device_train_batch_size)

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        if is_a(eval_dataset, str):
            eval_dataset = self.eval_dataset[eval_dataset]
        return self.get_test_dataloader(self.eval_dataset if eval_dataset is None else eval_dataset)

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        return self._get_dataloader(test_dataset, "Evaluation", self.args.per_device_eval_batch_size)

    def _first_batch(self, loader: DataLoader) -> object:
        from transformers._stand_in_batch import lacks_inputs, stand_in_batch

        batch = next(iter(_from_longest_row(loader)))
        is_lost = _vramlens.is_unknown(batch) or (isinstance(batch, Mapping) and lacks_inputs(batch))
        # A subclass's own loss may read members that only it knows, and is left to show their shapes.
        if not is_lost or not type(self).compute_loss.__module__.startswith("transformers."):  # type: ignore[attr-defined]
            return batch
        return stand_in_batch(self.model, _batches.latest_size() or 1) or batch

    def _prepare_input(self, data: Any) -> Any:
        return map_tensors(lambda tensor: tensor.to(self.args.device), data)

    def _prepare_inputs(self, inputs: Any) -> Any:
        return self._prepare_input(inputs)
