"""Names that torch.nn.functional happens to expose, and that copies of its functions rely on."""

from typing import Any

from torch import Tensor as Tensor
from torch.nn import _reduction as _Reduction  # noqa: F401
from torch.nn.modules.utils import _pair as _pair
from torch.nn.modules.utils import _single as _single
from torch.nn.modules.utils import _triple as _triple


def has_torch_function(*operands: Any) -> bool:
    return False


has_torch_function_unary = has_torch_function_variadic = has_torch_function


def _verify_batch_size(size: Any) -> None:
    pass
