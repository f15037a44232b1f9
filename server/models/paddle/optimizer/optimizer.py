"""The base of every optimizer. A step updates one parameter at a time, in place."""

from typing import Any

import _vramlens

from paddle import _C, _runtime
from paddle.regularizer import L2Decay


class Optimizer:
    # The names of the parameter-sized accumulators.
    _state_names: tuple[str, ...] = ()
    # Whether they are float32 for a 16-bit parameter, even without master weights.
    _has_float32_state = False
    # Whether the kernel applies L2 decay itself, with no copy of the gradient.
    _fuses_l2_decay = False
    # Parameter-sized temporaries of the update kernel.
    _host_temporaries = _gpu_temporaries = 0
    _multi_precision = False

    def __init__(
        self,
        learning_rate: Any,
        parameters: Any = None,
        weight_decay: Any = None,
        grad_clip: Any = None,
        name: Any = None,
    ) -> None:
        if parameters is None:
            raise AttributeError("parameters must be given to an optimizer in dynamic-graph mode")
        self._learning_rate, self._grad_clip = learning_rate, grad_clip
        self.regularization = self._as_regularizer(weight_decay)
        self._param_groups = list(parameters)
        self._parameter_list = [p for item in self._param_groups for p in self._members(item)]
        self._accumulators: dict[Any, tuple[Any, ...]] = {}
        self._master_weights: dict[Any, Any] = {}
        # Under sharding, the parameters that this rank updates.
        self._owned: set[Any] | None = None

    @staticmethod
    def _members(item: Any) -> list[Any]:
        if _vramlens.is_unknown(item) or not isinstance(item, dict):
            return [item]
        if not isinstance(item["params"], _C.TensorBase):
            item["params"] = list(item["params"])
            return item["params"]
        return [item["params"]]

    def _as_regularizer(self, weight_decay: Any) -> Any:
        return L2Decay(weight_decay) if isinstance(weight_decay, (int, float)) else weight_decay

    def _groups(self) -> list[dict[str, Any]]:
        is_grouped = self._param_groups and isinstance(self._param_groups[0], dict)
        return self._param_groups if is_grouped else [{"params": self._parameter_list}]

    def _add_state(self, parameter: Any) -> None:
        is_half = parameter.element_size() == 2
        if is_half and self._multi_precision:
            self._master_weights[parameter] = _C._accumulators(parameter, "float32", 1)
        dtype = "float32" if is_half and (self._multi_precision or self._has_float32_state) else None
        self._accumulators[parameter] = _C._accumulators(parameter, dtype, len(self._state_names))

    def _is_decayed_apart(self, parameter: Any, shared: Any) -> bool:
        regularizer = getattr(parameter, "regularizer", None) or shared
        return regularizer is not None and not (self._fuses_l2_decay and isinstance(regularizer, L2Decay))

    def _update(self, group: dict[str, Any]) -> None:
        parameters = [p for p in _runtime.with_gradients(self._members(group)) if not p.stop_gradient]
        if self._owned is not None:
            parameters = [p for p in parameters if p in self._owned]
        if not parameters:
            return
        clip = group.get("grad_clip", self._grad_clip)
        copies = _C._rewritten_gradients(parameters, 0) if getattr(clip, "_copies_gradients", None) is True else None
        shared = self._as_regularizer(group["weight_decay"]) if "weight_decay" in group else self.regularization
        # Each decayed gradient is a new tensor, and all are held until the update.
        decayed = _C._rewritten_gradients([p for p in parameters if self._is_decayed_apart(p, shared)], 1)
        for parameter in [p for p in parameters if p not in self._accumulators]:
            self._add_state(parameter)
        _runtime.update_each(parameters, self._gpu_temporaries if parameters[0].is_cuda else self._host_temporaries, 0)
        del copies, decayed

    def step(self) -> None:
        _runtime.mark("stepStart")
        for group in self._groups():
            self._update(group)
        _runtime.mark("stepEnd")

    def minimize(self, loss: Any, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        self.step()
        return None, None

    def clear_grad(self, set_to_zero: bool = True) -> None:
        drop = _runtime.drop_sparse_gradients if set_to_zero else _runtime.drop_gradients
        drop(self._parameter_list)

    clear_gradients = clear_grad

    def get_lr(self) -> Any:
        return self._learning_rate() if callable(self._learning_rate) else self._learning_rate

    def set_lr(self, value: Any) -> None:
        self._learning_rate = value

    set_lr_scheduler = set_lr

    def state_dict(self) -> dict[str, Any]:
        return {
            f"{parameter.name}_{name}_0": state
            for parameter, states in self._accumulators.items()
            for name, state in zip(self._state_names, states, strict=True)
        }

    def set_state_dict(self, state_dict: Any) -> None:
        pass

    load_state_dict = set_dict = set_state_dict
