"""PyTorch. Operators come from torch._C; everything else loads when it is first used."""

from typing import Any

import _vramlens
from _lazy_names import lazy_names

from torch import _C, _runtime
from torch._C import *  # noqa: F403
from torch._C import _weight_norm as _weight_norm
from torch._keywords import like_compiled
from torch._tensor import Tensor as Tensor

pi = 3.141592653589793
e = 2.718281828459045
inf = 1e999
nan = inf - inf
newaxis = None
strided = "torch.strided"
sparse_coo, sparse_csr, sparse_csc = "torch.sparse_coo", "torch.sparse_csr", "torch.sparse_csc"
sparse_bsr, sparse_bsc, jagged = "torch.sparse_bsr", "torch.sparse_bsc", "torch.jagged"
legacy_contiguous_format = _C.contiguous_format

_find_in_submodule = lazy_names(
    "torch",
    {
        "autograd.grad_mode": "no_grad enable_grad set_grad_enabled inference_mode",
        "amp": "autocast GradScaler",
        "compiler": "compile",
        "cuda": "OutOfMemoryError",
        "random": "manual_seed seed initial_seed get_rng_state set_rng_state Generator default_generator",
        "serialization": "load save",
        "_version": "__version__",
        "_type_info": "finfo iinfo",
        "_legacy": "FloatTensor DoubleTensor HalfTensor BFloat16Tensor LongTensor IntTensor ShortTensor CharTensor "
        "ByteTensor BoolTensor set_default_tensor_type",
        "_transforms": "vmap",
        "_ops": "ops",
        "sparse": "sparse_coo_tensor sparse_csr_tensor sparse_csc_tensor spmm dsmm",
        "linalg": "det slogdet inverse cholesky pinverse matrix_power matrix_exp qr",
        "nn.functional": "cosine_similarity pairwise_distance hardshrink",
    },
)


def __getattr__(name: str) -> Any:
    if name == "compile" and not _runtime.release_has("compile"):
        found = None
    elif name.startswith("_foreach_"):
        found = _C._foreach(name.removeprefix("_foreach_"))
    else:
        try:
            found = _find_in_submodule(name)
        except AttributeError:
            found = _find_composite(name)
    if found is None:
        raise AttributeError(name)
    globals()[name] = found
    return found


def _find_composite(name: str) -> Any:
    for source in ("_switches", "functional", "_statistics", "_copies", "_native_kernels"):
        module = _vramlens.import_module(f"torch.{source}")
        if not name.startswith("__") and callable(getattr(module, name, None)):
            return getattr(module, name) if source == "_switches" else like_compiled(getattr(module, name))
    return None


def is_tensor(obj: object) -> Any:
    return isinstance(obj, Tensor)
