"""The two distributions that policies and variational models use."""

from collections.abc import Sequence

import paddle
from paddle import Tensor
from paddle._composites import _tensor


class Normal:
    def __init__(self, loc: Tensor, scale: Tensor, name: object = None) -> None:
        self.loc, self.scale = self.mean, self.stddev = _tensor(loc), _tensor(scale)

    def rsample(self, shape: Sequence[int] = (), seed: int = 0) -> Tensor:
        own = paddle.broadcast_shape(self.loc.shape, self.scale.shape)
        return self.loc + paddle.randn([*shape, *own], self.loc.dtype) * self.scale

    sample = rsample

    def log_prob(self, value: Tensor) -> Tensor:
        return -((value - self.loc) * (value - self.loc)) / (2 * self.scale * self.scale) - self.scale.log()

    def probs(self, value: Tensor) -> Tensor:
        return self.log_prob(value).exp()

    def entropy(self) -> Tensor:
        return paddle.zeros_like(self.loc) + self.scale.log()

    def kl_divergence(self, other: "Normal") -> Tensor:
        return self.entropy() + other.log_prob(self.loc)


class Categorical:
    def __init__(self, logits: Tensor, name: object = None) -> None:
        self.logits = _tensor(logits)
        self._prob = self.logits / self.logits.sum(-1, keepdim=True)

    def sample(self, shape: Sequence[int] = ()) -> Tensor:
        return paddle.randint(0, self.logits.shape[-1], [*shape, *self.logits.shape[:-1]])

    def probs(self, value: Tensor) -> Tensor:
        if value.ndim == 1:
            value = value.reshape([1] * (self._prob.ndim - 1) + [-1]).expand([*self._prob.shape[:-1], -1])
        return paddle.take_along_axis(self._prob, value, -1)

    def log_prob(self, value: Tensor) -> Tensor:
        return self.probs(value).log()

    def entropy(self) -> Tensor:
        return -(self._prob * self._prob.log()).sum(-1)

    def kl_divergence(self, other: "Categorical") -> Tensor:
        return (self._prob * (self._prob.log() - other._prob.log())).sum(-1, keepdim=True)


def kl_divergence(p: Normal, q: Normal) -> Tensor:
    return p.kl_divergence(q)
