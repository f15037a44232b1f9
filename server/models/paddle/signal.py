"""Cutting a signal into frames, and their spectra."""

from paddle import Tensor, _kernels, fft
from paddle.nn import functional


def frame(x: Tensor, frame_length: int, hop_length: int, axis: int = -1, name: object = None) -> Tensor:
    count = 1 + (x.shape[axis] - frame_length) // hop_length
    shape = [count, frame_length, *x.shape[1:]] if axis == 0 else [*x.shape[:-1], frame_length, count]
    return _kernels.opaque("frame", [x], shape, "0")


def stft(
    x: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool = True,
    name: object = None,
) -> Tensor:
    padded = functional.pad(x, [0, 0] * (x.ndim - 1) + [n_fft // 2] * 2) if center else x
    frames = frame(padded, n_fft, hop_length or n_fft // 4).clone()
    return (fft.rfft if onesided else fft.fft)(frames, axis=-2)
