from typing import Any

import numpy


class StandardScaler:
    _dtype = "float64"

    def __init__(self, *args: Any, **options: Any) -> None:
        pass

    def fit(self, X: Any, y: Any = None) -> Any:
        return self

    def transform(self, X: Any, y: Any = None) -> Any:
        return numpy.empty_like(numpy.asarray(X), self._dtype)

    fit_transform = inverse_transform = transform


MinMaxScaler = MaxAbsScaler = RobustScaler = Normalizer = QuantileTransformer = PowerTransformer = StandardScaler


class LabelEncoder(StandardScaler):
    _dtype = "int64"
