"""For a library whose collator tokenizes, and checks that it is given text: sentence-transformers."""

import inspect
from functools import wraps

import _vramlens
import torch
from _text import UNREAD
from _trainers import is_a
from _trainers.tensors import map_tensors
from datasets import Dataset
from datasets._rows import Row


def _with_text(dataset: object) -> object:
    if is_a(dataset, dict):
        return type(dataset)({name: _with_text(part) for name, part in dataset.items()})
    if not is_a(dataset, Dataset):
        return dataset
    row = dataset._row
    if row.is_open:
        _vramlens.assume("Each row is taken to hold two texts and a label.", tentative=True)
        row = {"first": UNREAD, "second": UNREAD, "label": 0}
    return dataset._with(Row({name: UNREAD if _vramlens.is_unknown(value) else value for name, value in row.items()}))


def _collate_by_pairs(kind: type) -> None:
    """The collator examines every text, which takes long. The rows are alike, so it is shown two."""
    collate = vars(kind).get("__call__")
    if collate is None or hasattr(collate, "__wrapped__"):
        return

    @wraps(collate)
    def collate_pair(collator: object, rows: list[object]) -> object:
        def widened(tensor: torch.Tensor) -> torch.Tensor:
            is_batched = len(rows) > 2 and tensor.dim() > 0 and len(tensor) == 2
            return torch.cat([tensor[:1].repeat_interleave(len(rows) - 1, 0), tensor[1:]]) if is_batched else tensor

        return map_tensors(widened, collate(collator, rows[:2]))

    kind.__call__ = collate_pair  # type: ignore[method-assign]


def give_text(cls: type) -> None:
    construct = vars(cls).get("__init__")
    if construct is None:
        return

    @wraps(construct)
    def construct_with_text(trainer: object, *args: object, **options: object) -> None:
        given = {**dict(zip(list(inspect.signature(construct).parameters)[1:], args, strict=False)), **options}
        construct(
            trainer, **{name: _with_text(each) if name.endswith("_dataset") else each for name, each in given.items()}
        )
        for kind in type(getattr(trainer, "data_collator", None)).__mro__:
            if kind.__module__.startswith("sentence_transformers."):
                _collate_by_pairs(kind)

    cls.__init__ = construct_with_text  # type: ignore[misc]
