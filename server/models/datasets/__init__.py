"""Hugging Face datasets. A dataset is one row that stands for all, and a count if it is known."""

from typing import Any

import _vramlens
from _text.rows import row_size

from datasets._dataset import Dataset as Dataset
from datasets._dataset import DatasetDict as DatasetDict
from datasets._dataset import IterableDataset as IterableDataset
from datasets._files import read_rows
from datasets._rows import Audio as Audio
from datasets._rows import ClassLabel as ClassLabel
from datasets._rows import Image as Image
from datasets._rows import Row

IterableDatasetDict = DatasetDict


def load_dataset(path: Any = None, *args: Any, split: Any = None, data_files: Any = None, **options: Any) -> Any:
    is_named = not _vramlens.is_unknown(data_files) and isinstance(data_files, dict) and data_files
    files = data_files if is_named else dict.fromkeys(("train", "validation", "test"), data_files)

    def load(name: Any) -> Dataset:
        # A split may be a slice, as in "train[:5%]".
        given = None if _vramlens.is_unknown(name) or options.get("field") else files.get(str(name).partition("[")[0])
        read = read_rows(path, given)
        return Dataset(Row.unread(), _vramlens.unknown("the number of rows comes from data")) if read is None else read

    if split is not None:
        is_several = not _vramlens.is_unknown(split) and isinstance(split, (list, tuple))
        return [load(name) for name in split] if is_several else load(split)
    return DatasetDict({name: load(name) for name in files})


def load_from_disk(dataset_path: Any, **options: Any) -> Any:
    is_single = not _vramlens.is_unknown(dataset_path) and _vramlens.path_kind(f"{dataset_path}/state.json")
    return load_dataset(split="train" if is_single else None)


def concatenate_datasets(dsets: Any, *args: Any, **options: Any) -> Any:
    unread = next((part for part in dsets if _vramlens.is_unknown(part) or part._row.is_open), None)
    if unread is not None:
        return unread
    return max(dsets, key=lambda part: row_size(part._row))._with(count=sum(len(part) for part in dsets))


interleave_datasets = concatenate_datasets


def __getattr__(name: str) -> Any:
    return _vramlens.inert(f"datasets.{name}")
