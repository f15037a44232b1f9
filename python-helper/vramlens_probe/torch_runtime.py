"""PyTorch's hooks: optimizer steps, out-of-memory errors and allocation history."""

from __future__ import annotations

import sys
from typing import Any, Callable

from .host_memory import choose_counter
from .runtime import Device, Listener, Runtime, TensorFacts
from .torch_devices import CachingDevice, HostDevice, MpsDevice
from .torch_host_lines import HostLines


class TorchRuntime(Runtime):
    name = "torch"

    def __init__(self, torch: Any) -> None:
        self.version = str(torch.__version__)
        self.tensor_type = torch.Tensor
        self._torch = torch
        self._counter = choose_counter(lambda size: torch.UntypedStorage(size, device="cpu"))
        self._host_lines = HostLines(torch)
        self._has_mps = sys.platform == "darwin" and torch.backends.mps.is_available()
        self._is_gpu_build = bool(torch.version.cuda or torch.version.hip or getattr(torch.version, "xpu", None))
        self._uses_accelerator = False
        self._wants_lines = False
        self._recording_history: list[Any] = []
        self._step_hook: Any = None

    def install(self, listener: Listener) -> None:
        is_compiling = _compile_check(self._torch)

        def after_step(*_: object) -> None:
            # torch.compile traces hooks into the program's graph, where this one must be empty.
            if is_compiling():
                return
            listener.on_step()
            self._switch_host_lines()

        self._step_hook = sys.modules["torch.optim.optimizer"].register_optimizer_step_post_hook(after_step)
        if not self._is_gpu_build:
            self._switch_host_lines()
        # Attaching would initialise CUDA and fix the allocator's settings, so it waits until the program does that.
        self._torch.cuda._lazy_call(lambda: self._on_cuda_start(listener))

    def uninstall(self) -> None:
        self.track_lines(False)
        self._switch_host_lines()
        # The hook stays while it alone can take the dispatch mode off the program's thread.
        if self._step_hook is not None and self._host_lines.live_bytes() is None:
            # Removal from another thread could break PyTorch's loop over the hooks, so it is replaced instead.
            sys.modules["torch.optim.optimizer"]._global_optimizer_post_hooks[self._step_hook.id] = lambda *_: None

    def _switch_host_lines(self) -> None:
        try:
            self._host_lines.switch(self._wants_lines and not self._uses_accelerator)
        except Exception:
            self._wants_lines = False

    def _on_cuda_start(self, listener: Listener) -> None:
        def observer(index: int, request: int, limit: int, free: int) -> None:
            listener.on_out_of_memory(
                f"cuda:{index}", {"requestBytes": request, "limitBytes": limit, "freeBytes": free}
            )

        # Anything raised here would become the program's error.
        try:
            if self._torch.cuda.get_allocator_backend() == "native":
                self._torch._C._cuda_attach_out_of_memory_observer(observer)
                self._switch_history(self._torch.cuda)
        except Exception:
            pass

    def _started_apis(self) -> list[tuple[str, Any]]:
        # Not getattr, which imports the submodules that PyTorch loads lazily.
        apis = ((kind, vars(self._torch).get(kind)) for kind in ("cuda", "xpu"))
        return [(kind, api) for kind, api in apis if api and hasattr(api, "memory") and api.is_initialized()]

    def accelerators(self, known: set[str]) -> list[Device]:
        found: list[Device] = []
        for kind, api in self._started_apis():
            unknown = (index for index in range(api.device_count()) if f"{kind}:{index}" not in known)
            for device in (CachingDevice(self._torch, kind, index) for index in unknown):
                reading = device.read()
                if reading["peakReservedBytes"] or reading.get("ooms"):
                    found.append(device)
                    self._switch_history(api)
        if self._has_mps and MpsDevice.name not in known and self._torch.mps.current_allocated_memory():
            found.append(MpsDevice(self._torch.mps))
        self._uses_accelerator |= bool(found)
        return found

    def host(self, name: str) -> Device:
        return HostDevice(name, self._counter, self._host_lines)

    def track_lines(self, is_on: bool) -> bool:
        self._wants_lines = is_on
        results = [self._switch_history(api) for _, api in self._started_apis()]
        return any(results) or not self._uses_accelerator

    def _switch_history(self, api: Any) -> bool:
        record = getattr(api.memory, "_record_memory_history", None)
        is_cuda = api is self._torch.cuda
        if record is None or (is_cuda and api.get_allocator_backend() != "native"):
            return False
        if self._wants_lines and api not in self._recording_history:
            if is_cuda and self._torch._C._cuda_isHistoryEnabled():
                return True  # The program records its own history, which serves as well and is not ours to change.
            # The default context, "all", also records frees, and that crashes non-reentrant checkpointing.
            record(enabled="state", context="state", stacks="python", max_entries=1)
            self._recording_history.append(api)
        elif not self._wants_lines and api in self._recording_history:
            record(enabled=None)
            self._recording_history.remove(api)
        return True

    def _plain(self) -> Any:
        """A context in which a tensor subclass's own code does not run."""
        return self._torch._C.DisableTorchFunctionSubclass()

    def tensor_facts(self, tensor: Any) -> TensorFacts:
        with self._plain():
            storage = tensor.untyped_storage()
            dtype = str(tensor.dtype).removeprefix("torch.")
            return TensorFacts(storage._cdata, str(storage.device), storage.nbytes(), list(tensor.shape), dtype)

    def gradient(self, tensor: Any) -> object:
        with self._plain():
            return tensor.grad if tensor.is_leaf else None


def _compile_check(torch: Any) -> Callable[[], bool]:
    check = getattr(getattr(torch, "compiler", None), "is_compiling", None) or torch._utils.is_compiling
    return check  # type: ignore[no-any-return]
