import math
from typing import Any

import _vramlens


def train_test_split(*arrays: Any, test_size: Any = None, train_size: Any = None, **options: Any) -> list[Any]:
    parts = []
    for array in arrays:
        count = len(array)
        if _vramlens.is_unknown(count):
            parts += [array, array]
            continue
        training = math.floor(train_size * count) if isinstance(train_size, float) else train_size
        share = 0.25 if test_size is None and training is None else test_size
        testing = math.ceil(share * count) if isinstance(share, float) else count - training if share is None else share
        parts += [array[: count - testing if training is None else training], array[:testing]]
    return parts


class KFold:
    def __init__(self, n_splits: int = 5, **options: object) -> None:
        self.n_splits = n_splits

    def get_n_splits(self, *data: object) -> int:
        return self.n_splits

    def split(self, X: list[object], *labels: object, **options: object) -> list[tuple[object, object]]:
        """Every fold is like the first."""
        import numpy

        count = len(X)
        held = -(-count // self.n_splits)
        return [(numpy.arange(held, count), numpy.arange(held))] * self.n_splits


StratifiedKFold = GroupKFold = KFold
