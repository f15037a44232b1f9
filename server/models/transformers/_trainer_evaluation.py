"""The trainer's evaluation, where predictions for `compute_metrics` gather on the GPU."""

from types import SimpleNamespace
from typing import Any

import _vramlens
import torch
from _trainers import is_a
from _trainers.tensors import map_tensors
from torch import _caches

from transformers._trainer_data import TrainerData

# Predictions smaller than this for two batches stay small over a usual evaluation set.
_NOTABLE_BYTES = 1 << 20
_BATCHES_RUN = 3


def _bytes_in(value: Any) -> int:
    if isinstance(value, list):
        return sum(_bytes_in(part) for part in value)
    return value.numel() * value.element_size() if isinstance(value, torch.Tensor) else 0


class Metrics(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        return _vramlens.inert(f"the metric {name}")


def _join(gathered: Any, new: Any, copies: int = 1) -> Any:
    """What concatenating `copies` more batches, one at a time, would leave."""
    if isinstance(new, (list, tuple)):
        return [_join(old, part, copies) for old, part in zip(gathered or [None] * len(new), new, strict=False)]
    if not isinstance(new, torch.Tensor) or (gathered is None and copies == 1):
        return new
    new = torch.atleast_1d(new)
    rows = 0 if gathered is None else len(torch.atleast_1d(gathered))
    return new.new_empty(rows + copies * len(new), *new.shape[1:])


class TrainerEvaluation(TrainerData):
    _loss_of: Any
    _get_num_items_in_batch: Any
    compute_metrics: Any
    preprocess_logits_for_metrics: Any
    compute_loss_context_manager: Any
    _prepare_model: Any
    model_wrapped: Any
    is_in_train: bool

    def prediction_step(self, model: Any, inputs: Any, prediction_loss_only: bool, ignore_keys: Any = None) -> Any:
        inputs = self._prepare_inputs(inputs)
        labels = [inputs[name] for name in self.label_names if name in inputs]
        with torch.no_grad(), self.compute_loss_context_manager():
            if labels:
                count = self._get_num_items_in_batch([inputs], self.args.device)
                loss, outputs = self._loss_of(model, inputs, count, return_outputs=True)
            else:
                loss, outputs = None, model(**inputs)
        if prediction_loss_only:
            return loss, None, None
        if isinstance(outputs, dict):
            config = getattr(self.model, "config", None)
            ignored = ignore_keys or getattr(config, "keys_to_ignore_at_inference", None) or ["past_key_values"]
            outputs = [value for name, value in outputs.items() if name != "loss" and name not in ignored]
        elif isinstance(outputs, tuple):
            outputs = outputs[1:] if labels else outputs
        logits = outputs[0] if isinstance(outputs, (list, tuple)) and len(outputs) == 1 else outputs
        return loss, logits, labels[0] if len(labels) == 1 else labels or None

    def _batches_held(self, count: Any, gathers: bool) -> int:
        if not gathers or getattr(self.args, "batch_eval_metrics", False):
            return 1
        limit = self.args.eval_accumulation_steps
        if not _vramlens.is_unknown(count):
            return min(-(-count // self.args.world_size), limit or count) * self.args.world_size
        return limit or 2

    def evaluation_loop(
        self,
        dataloader: Any,
        description: str,
        prediction_loss_only: Any = None,
        ignore_keys: Any = None,
        metric_key_prefix: str = "eval",
    ) -> Any:
        """Runs the first batch and the last two. Those between only add their predictions."""
        self._prepare_model(False)
        if not self.is_in_train and (self.args.fp16_full_eval or self.args.bf16_full_eval):
            self.model.to(torch.float16 if self.args.fp16_full_eval else torch.bfloat16)
        model = self.model_wrapped
        model.eval()
        loss_only = self.args.prediction_loss_only if prediction_loss_only is None else prediction_loss_only
        held, batch, gathered = self._batches_held(len(dataloader), not loss_only), self._first_batch(dataloader), None
        is_open_ended = _vramlens.is_unknown(len(dataloader)) and held > 1 and not self.args.eval_accumulation_steps
        latest: list[object] = []

        def gather(copies: int) -> None:
            nonlocal gathered
            gathered = _join(gathered, latest, copies) if copies > 0 else gathered

        def run_batch(copies: int = 1) -> None:
            latest.clear()
            _, logits, labels = self.prediction_step(model, batch, loss_only, ignore_keys=ignore_keys)
            if logits is not None and self.preprocess_logits_for_metrics is not None:
                logits = self.preprocess_logits_for_metrics(logits, labels)
            latest.extend([logits, labels])
            gather(copies)

        if held > _BATCHES_RUN:
            run_batch()
            _caches.skip_passes(held - _BATCHES_RUN, lambda: gather(held - _BATCHES_RUN), run_batch)
        else:
            run_batch(held - 1)
            run_batch()
        if is_open_ended and _bytes_in(gathered) > _NOTABLE_BYTES:
            _vramlens.skipped(
                "Evaluation keeps every batch's predictions on the GPU, but the number of batches is unknown, "
                "so only two are counted."
            )
        predictions, label_ids = map_tensors(lambda tensor: tensor.cpu().numpy(), gathered)
        count = _vramlens.inert("the number of samples")
        return SimpleNamespace(predictions=predictions, label_ids=label_ids, metrics=Metrics(), num_samples=count)

    def evaluate(self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval") -> Any:
        given = self.eval_dataset if eval_dataset is None else eval_dataset
        if given is None:
            raise ValueError("Trainer: evaluation requires an eval_dataset.")
        loss_only = True if self.compute_metrics is None else None
        for dataset in given.values() if is_a(given, dict) else [] if given is None else [given]:
            self.evaluation_loop(self.get_eval_dataloader(dataset), "Evaluation", loss_only, ignore_keys)
        return Metrics()

    def predict(self, test_dataset: Any, ignore_keys: Any = None, metric_key_prefix: str = "test") -> Any:
        output = self.evaluation_loop(self.get_test_dataloader(test_dataset), "Prediction", None, ignore_keys)
        return _vramlens.import_module("transformers.trainer_utils").PredictionOutput(
            output.predictions, output.label_ids, output.metrics
        )
