"""Elementwise functions and products."""

from __future__ import annotations

from typing import Any

import _numpy
from _numpy import asarray, pointwise

from ._dtypes import type_name


def _ufunc(name: str) -> Any:
    def apply(*operands: Any, dtype: Any = None, out: Any = None) -> Any:
        result = pointwise(name, *operands)
        if out is not None:
            out[...] = result
        return result if dtype is None else result.astype(type_name(dtype))

    return apply


add = _ufunc("add")
subtract = _ufunc("sub")
multiply = _ufunc("mul")
divide = true_divide = _ufunc("div")
mod = remainder = _ufunc("remainder")
abs = absolute = fabs = _ufunc("abs")
power = pow = _ufunc("pow")
invert = bitwise_not = _ufunc("bitwise_not")
negative = _ufunc("neg")
equal = _ufunc("eq")
not_equal = _ufunc("ne")
less = _ufunc("lt")
less_equal = _ufunc("le")
greater = _ufunc("gt")
greater_equal = _ufunc("ge")
arcsin = _ufunc("asin")
arccos = _ufunc("acos")
arctan = _ufunc("atan")
arctan2 = _ufunc("atan2")
floor_divide = _ufunc("floor_divide")
maximum = _ufunc("maximum")
minimum = _ufunc("minimum")
sign = _ufunc("sign")
floor = _ufunc("floor")
ceil = _ufunc("ceil")
trunc = _ufunc("trunc")
sqrt = _ufunc("sqrt")
exp = _ufunc("exp")
exp2 = _ufunc("exp2")
expm1 = _ufunc("expm1")
log = _ufunc("log")
log2 = _ufunc("log2")
log10 = _ufunc("log10")
log1p = _ufunc("log1p")
sin = _ufunc("sin")
cos = _ufunc("cos")
tan = _ufunc("tan")
sinh = _ufunc("sinh")
cosh = _ufunc("cosh")
tanh = _ufunc("tanh")
hypot = _ufunc("hypot")
reciprocal = _ufunc("reciprocal")
deg2rad = _ufunc("deg2rad")
rad2deg = _ufunc("rad2deg")
isnan = _ufunc("isnan")
isinf = _ufunc("isinf")
isfinite = _ufunc("isfinite")
logical_and = _ufunc("logical_and")
logical_or = _ufunc("logical_or")
logical_xor = _ufunc("logical_xor")
logical_not = _ufunc("logical_not")
bitwise_and = _ufunc("bitwise_and")
bitwise_or = _ufunc("bitwise_or")


def square(x: Any) -> Any:
    return multiply(x, x)


def round(a: Any, decimals: int = 0) -> Any:
    return pointwise("round", a, decimals)


around = rint = round


def clip(a: Any, a_min: Any = None, a_max: Any = None, out: object = None, *, min: Any = None, max: Any = None) -> Any:
    for limit, bound in ((maximum, a_min), (maximum, min), (minimum, a_max), (minimum, max)):
        a = a if bound is None else limit(a, bound, out=out)
    return a


def nan_to_num(x: Any, copy: bool = True, nan: float = 0.0, **options: Any) -> Any:
    return pointwise("where", isnan(x), nan, x)


def isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    return abs(subtract(a, b)) <= atol + rtol * abs(b)


def allclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    return asarray(isclose(a, b, rtol, atol)).all()


def matmul(a: Any, b: Any) -> Any:
    return _numpy.matmul(a, b)


def dot(a: Any, b: Any) -> Any:
    return matmul(a, b) if _numpy.shape(a) and _numpy.shape(b) else multiply(a, b)


def outer(a: Any, b: Any) -> Any:
    return multiply(_numpy.reshape(a, (-1, 1)), _numpy.reshape(b, -1))


def einsum(subscripts: str, *operands: Any, **options: Any) -> Any:
    return _numpy.einsum(subscripts, operands)
