"""torch.compile. The graph is rewritten in server/tensor/compiled/; this decides what goes into it."""

import functools
import sys
from collections.abc import Callable
from types import MethodType

import _vramlens

import torch
from torch import _regions
from torch._passthrough import never, no_effect, unchanged
from torch.nn.modules.module import Module
from torch.nn.modules.rnn import RNNBase

# The ratio of a measured peak to its first estimate lay in here for 32 of 36 scripts. docs/compiled.md has them.
MEASURED_ERROR = (0.9, 1.2)
CUDA_GRAPH_MODES = ("reduce-overhead", "max-autotune")
# These trace the code, and then run it operator by operator.
EAGER_BACKENDS = ("eager", "aot_eager")

allow_in_graph = assume_constant_result = nested_compile_region = unchanged
is_compiling = is_dynamo_compiling = _regions.is_compiling
is_exporting = never
reset = cudagraph_mark_step_begin = no_effect
config = set_stance = _vramlens.inert("torch.compiler")

Function = Callable[..., object]


def _memory_budget() -> float:
    budget = getattr(sys.modules.get("torch._functorch.config"), "activation_memory_budget", 1.0)
    return float(_vramlens.settle(budget, 1.0))


def _compiled(function: Function, uses_cuda_graphs: bool, is_whole: bool) -> Function:
    def run(*args: object, **kwargs: object) -> object:
        return _regions.run_compiled(lambda: function(*args, **kwargs), _memory_budget(), uses_cuda_graphs, is_whole)

    return functools.wraps(function)(run)


def _call(module: Function, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    return module(*args, **kwargs)


class OptimizedModule(Module):
    def __init__(self, module: Module, compiler: Callable[[Function], Function]) -> None:
        super().__init__()
        self._orig_mod = module
        self.dynamo_ctx = compiler
        self._run = compiler(_call)

    def forward(self, *args: object, **kwargs: object) -> object:
        return self._run(self._orig_mod, args, kwargs)

    def __getattr__(self, name: str) -> object:
        original = vars(self)["_modules"]["_orig_mod"]
        return original if name == "_orig_mod" else getattr(original, name)

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("_orig_mod", "dynamo_ctx", "_run", "training", "forward"):
            super().__setattr__(name, value)
        else:
            setattr(self._orig_mod, name, value)


def _compiler_for(
    backend: object = "inductor",
    mode: object = None,
    options: object = None,
    disable: object = False,
    fullgraph: object = False,
    **_: object,
) -> Callable[[Function], Function]:
    """What wraps a function in the way that these arguments of torch.compile ask for."""
    if disable is True or _vramlens.environ().get("TORCH_COMPILE_DISABLE") == "1":
        return unchanged
    if _vramlens.environ().get("TORCHDYNAMO_DISABLE") == "1" or backend in EAGER_BACKENDS:
        return unchanged
    if backend not in ("inductor", None) or not torch.cuda.is_available():
        _vramlens.assume("Only Inductor on a GPU is modelled, so this is estimated as eager code.", tentative=True)
        return unchanged
    _vramlens.assume("What torch.compile makes of this code is predicted, not compiled.", within=MEASURED_ERROR)
    uses_cuda_graphs = mode in CUDA_GRAPH_MODES or (isinstance(options, dict) and options.get("triton.cudagraphs"))
    return lambda function: _compiled(function, uses_cuda_graphs is True, fullgraph is True)


def compile(model: Function | None = None, **options: object) -> object:
    if model is None:
        return lambda target: compile(target, **options)
    if _vramlens.is_unknown(model):
        return model
    compiler = _compiler_for(**options)
    if isinstance(model, Module):
        return model if options.get("disable") is True else OptimizedModule(model, compiler)
    return compiler(model)


def compile_in_place(module: Module, **options: object) -> None:
    compiler = _compiler_for(**options)
    # As a method, it runs a copy's own weights when the module is copied.
    is_replaced = "forward" in vars(module)
    forward = compiler(module.forward) if is_replaced else MethodType(compiler(type(module).forward), module)
    object.__setattr__(module, "forward", forward)


def disable(fn: Function | None = None, recursive: bool = True, *, reason: str | None = None) -> object:
    if fn is None or isinstance(fn, bool):
        return disable
    if isinstance(fn, type) or _vramlens.is_unknown(fn):
        return fn
    return OptimizedModule(fn, _uncompiled) if isinstance(fn, Module) else _uncompiled(fn)


def _uncompiled(function: Function) -> Function:
    def run(*args: object, **kwargs: object) -> object:
        return _regions.run_uncompiled(lambda: function(*args, **kwargs))

    return functools.wraps(function)(run)


def _untraceable(function: Function) -> Function:
    uncompiled = _uncompiled(function)

    def run(*args: object, **kwargs: object) -> object:
        _regions.skip_caller()
        return uncompiled(*args, **kwargs)

    return functools.wraps(function)(run)


# Dynamo gives up on a function that names a recurrent layer.
setattr(RNNBase, "forward", _untraceable(RNNBase.forward))  # noqa: B010
