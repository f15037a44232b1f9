"""What torch.compile asks of the analysis (server/bindings/torch/compiler.ts)."""

from collections.abc import Callable

from torch import Tensor

def run_compiled[T](body: Callable[[], T], memory_budget: float, uses_cuda_graphs: bool, is_whole: bool = False) -> T:
    """Calls `body`, and gives it the allocations of the code that Inductor would make of it."""

def run_uncompiled[T](body: Callable[[], T]) -> T:
    """Calls `body` as eager code, between two graph breaks."""

def run_recomputed[T](body: Callable[[], T]) -> T:
    """Inside a compiled region, marks what `body` computes to be computed again in the backward pass."""

def skip_caller() -> None:
    """From its next call on, the function that is being compiled runs as eager code."""

def is_compiling() -> bool: ...
def graph_break() -> None: ...
def flex_attention(query: Tensor, key: Tensor, value: Tensor, tables: list[Tensor]) -> tuple[Tensor, Tensor]:
    """The fused kernel: the output, and each query's log-sum-exp."""
