"""Fourier transforms along one axis. Only results are modelled, and not cuFFT's workspace."""

from paddle import Tensor, _kernels


def _resized(name: str, x: Tensor, length: int, axis: int) -> Tensor:
    shape = list(x.shape)
    shape[axis] = length
    return _kernels.opaque(name, [x], shape, "0")


def fft(x: Tensor, n: int | None = None, axis: int = -1, norm: str = "backward", name: object = None) -> Tensor:
    return _resized("fft", x, n or x.shape[axis], axis).astype("complex64")


def rfft(x: Tensor, n: int | None = None, axis: int = -1, norm: str = "backward", name: object = None) -> Tensor:
    return fft(x, (n or x.shape[axis]) // 2 + 1, axis)


def irfft(x: Tensor, n: int | None = None, axis: int = -1, norm: str = "backward", name: object = None) -> Tensor:
    return _resized("irfft", x, n or 2 * (x.shape[axis] - 1), axis).astype("float32")


ifft = fft
