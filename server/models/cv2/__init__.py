"""OpenCV's reading, resizing and colour conversion. Its other functions are unknown."""

from typing import Any

import _vramlens
import numpy
from PIL import Image

__version__ = "4.10.0"
IMREAD_UNCHANGED, IMREAD_GRAYSCALE, IMREAD_COLOR = -1, 0, 1
INTER_NEAREST, INTER_LINEAR, INTER_CUBIC, INTER_AREA, INTER_LANCZOS4 = 0, 1, 2, 3, 4
ROTATE_90_CLOCKWISE, ROTATE_180, ROTATE_90_COUNTERCLOCKWISE = 0, 1, 2
_KEEPING_SHAPE = """GaussianBlur LUT add addWeighted bilateralFilter bitwise_and bitwise_not bitwise_or blur dilate
equalizeHist erode filter2D flip medianBlur morphologyEx multiply normalize subtract Sobel Laplacian absdiff
boxFilter convertScaleAbs divide pow sepFilter2D""".split()
_WITHOUT_EFFECT = "circle destroyAllWindows imshow imwrite line ocl putText rectangle setNumThreads waitKey".split()


def __getattr__(name: str) -> Any:
    # A conversion code stands for itself, since its name says what comes out.
    if name.startswith("COLOR_"):
        return name
    if name in _KEEPING_SHAPE:
        return lambda src, *args, **options: src.copy()
    if name in _WITHOUT_EFFECT or name.isupper():
        return _vramlens.inert(f"cv2.{name}")
    raise AttributeError(name)


def _read(filename: Any, flags: Any = IMREAD_COLOR) -> Any:
    image = Image.open(filename)
    mode = "L" if flags is IMREAD_GRAYSCALE else None if flags is IMREAD_UNCHANGED else "RGB"
    return numpy.array(image.convert(mode))


# Scripts replace one of these with a call of the other.
imread = imdecode = _read


def _as_array(src: Any) -> Any:
    return _read(src) if _vramlens.is_unknown(src) else src


def _reshaped(src: Any, height: Any, width: Any) -> Any:
    channels = src.shape[2:]
    return numpy.empty((height, width) if channels == (1,) else (height, width, *channels), src.dtype)


def resize(
    src: Any, dsize: Any = None, dst: Any = None, fx: float = 0, fy: float = 0, interpolation: Any = None
) -> Any:
    src = _as_array(src)
    if dsize is None or dsize[0] == 0:
        return _reshaped(src, round(src.shape[0] * fy), round(src.shape[1] * fx))
    return _reshaped(src, dsize[1], dsize[0])


def warpAffine(src: Any, M: Any, dsize: Any, *args: Any, **options: Any) -> Any:
    return resize(src, dsize)


warpPerspective = warpAffine


def getRotationMatrix2D(*args: object, **options: object) -> object:
    return numpy.empty((2, 3))


def getPerspectiveTransform(*args: object) -> object:
    return numpy.empty((3, 3))


def getGaussianKernel(ksize: int, *args: object, **options: object) -> object:
    return numpy.empty((ksize, 1))


getAffineTransform = getRotationMatrix2D


def copyMakeBorder(src: Any, top: int, bottom: int, left: int, right: int, *args: Any, **options: Any) -> Any:
    src = _as_array(src)
    return _reshaped(src, src.shape[0] + top + bottom, src.shape[1] + left + right)


def rotate(src: Any, rotateCode: int) -> Any:
    return src if rotateCode == ROTATE_180 else src.swapaxes(0, 1)


def cvtColor(src: Any, code: Any, *args: Any, **options: Any) -> Any:
    src = _as_array(src)
    target = code.rpartition("2")[2] if type(code) is str else "RGB"
    channels = () if target == "GRAY" else (4,) if target in ("RGBA", "BGRA") else (3,)
    return numpy.empty((*src.shape[:2], *channels), src.dtype)


def split(m: Any) -> tuple[Any, ...]:
    return tuple(m[..., channel] for channel in range(m.shape[2]))


def merge(mv: Any, *args: Any) -> Any:
    return numpy.stack(mv, -1)
