"""PaddlePaddle in dynamic-graph mode. Operators come from paddle._C; everything else loads when it is first used."""

from typing import Any

import _vramlens
from _lazy_names import lazy_names

from paddle._C import *  # noqa: F403
from paddle._tensor import Tensor as Tensor

pi = 3.141592653589793
e = 2.718281828459045
inf = 1e999
nan = inf - inf
newaxis = None
Size = list

_find_in_submodule = lazy_names(
    "paddle",
    {
        "autograd": "no_grad enable_grad set_grad_enabled grad",
        "base.param_attr": "ParamAttr create_parameter",
        "device": "set_device CPUPlace CUDAPlace CUDAPinnedPlace XPUPlace CustomPlace is_compiled_with_cuda "
        "is_compiled_with_xpu is_compiled_with_rocm is_compiled_with_custom_device is_compiled_with_cinn "
        "is_compiled_with_distribute get_cudnn_version",
        "framework": "seed save load set_flags get_flags in_dynamic_mode disable_static set_printoptions summary flops "
        "get_rng_state set_rng_state get_cuda_rng_state set_cuda_rng_state disable_signal_handler LazyGuard",
        "static": "enable_static",
        "hapi": "Model",
        "distributed.parallel": "DataParallel",
        "version": "__version__",
        "linalg": "inverse dist cross",
    },
)


def __getattr__(name: str) -> Any:
    try:
        return _find_in_submodule(name)
    except AttributeError:
        found = _find_composite(name)
        if found is None:
            raise
        globals()[name] = found
        return found


def _find_composite(name: str) -> object:
    for source in () if name.startswith("_") else ("_composites", "_rare"):
        found = getattr(_vramlens.import_module(f"paddle.{source}"), name, None)
        if callable(found):
            return found
    return None
