"""What each image function does to a size. They take Pillow images and tensors."""

from enum import Enum
from typing import Any

import _vramlens
import torch
from PIL import Image

_KEEPING_SIZE = """adjust_brightness adjust_contrast adjust_gamma adjust_hue adjust_saturation adjust_sharpness affine
autocontrast elastic_transform equalize erase gaussian_blur hflip horizontal_flip invert normalize perspective posterize
rotate solarize vertical_flip vflip""".split()


class InterpolationMode(Enum):
    NEAREST, NEAREST_EXACT, BILINEAR, BICUBIC = "nearest", "nearest-exact", "bilinear", "bicubic"
    BOX, HAMMING, LANCZOS = "box", "hamming", "lanczos"


def __getattr__(name: str) -> Any:
    if name in _KEEPING_SIZE:
        return _keep_size
    raise AttributeError(name)


def _as_image(img: Any) -> Any:
    return Image._guessed(_vramlens.reason_of(img)) if _vramlens.is_unknown(img) else img


def _keep_size(img: Any = None, *args: Any, tensor: Any = None, **options: Any) -> Any:
    img = tensor if img is None else img
    return img.clone() if isinstance(img, torch.Tensor) else img


def _pair(size: Any) -> Any:
    return (size, size) if isinstance(size, (int, float)) else (size[0], size[-1])


def _height_and_width(img: Any) -> Any:
    return img._size[::-1] if isinstance(img, Image.Image) else tuple(img.shape[-2:])


def _with_size(img: Any, size: Any, is_relative: bool = False) -> Any:
    height, width = (_vramlens.settle(side, 1) for side in size)
    if isinstance(img, Image.Image):
        return img._sized((width, height), is_relative)
    result = img.new_empty((*img.shape[:-2], int(height), int(width)))
    # Keeps the result in the graph, for transforms that are part of a model.
    return result.copy_(img[..., :1, :1]) if img.requires_grad else result


def get_dimensions(img: Any) -> list[int]:
    img = _as_image(img)
    if isinstance(img, Image.Image):
        return [len(img.getbands()), img.height, img.width]
    return [img.shape[-3] if img.dim() > 2 else 1, *img.shape[-2:]]


def get_image_size(img: Any) -> list[int]:
    return get_dimensions(img)[:0:-1]


def get_image_num_channels(img: Any) -> int:
    return get_dimensions(img)[0]


def pil_to_tensor(pic: Any) -> Any:
    pic = _as_image(pic)
    if isinstance(pic, Image.Image):
        dtype = {"I": torch.int32, "F": torch.float32}.get(pic.mode, torch.uint8)
        return torch.empty(pic._dimensions(), dtype=dtype, device="cpu")
    if isinstance(pic, torch.Tensor):
        return pic
    return torch.from_numpy(pic[None] if pic.ndim == 2 else pic.transpose(2, 0, 1)).contiguous()


to_image = pil_to_tensor


def to_tensor(pic: Any) -> Any:
    tensor = pil_to_tensor(pic)
    return tensor.to(torch.get_default_dtype()) if tensor.dtype == torch.uint8 else tensor


def to_pil_image(pic: Any, mode: Any = None) -> Any:
    if _vramlens.is_unknown(pic) or not isinstance(pic, torch.Tensor):
        return Image.fromarray(pic, mode)
    channels, height, width = get_dimensions(pic)
    return Image.Image(mode or {1: "L", 2: "LA", 4: "RGBA"}.get(channels, "RGB"), (width, height))


def convert_image_dtype(image: Any, dtype: Any = torch.float32, scale: bool = False) -> Any:
    return image.to(dtype) if isinstance(image, torch.Tensor) else image


to_dtype = convert_image_dtype


def resize(img: Any, size: Any, interpolation: Any = None, max_size: Any = None, antialias: Any = True) -> Any:
    img, size = _as_image(img), _vramlens.settle(size, 1)
    if size is not None and not isinstance(size, int) and len(size) == 2:
        return _with_size(img, size)
    height, width = _height_and_width(img)
    short = max_size if size is None else _pair(size)[0]
    long = int(short * max(height, width) / min(height, width))
    if max_size is not None and long > max_size:
        short, long = int(max_size * short / long), max_size
    return _with_size(img, (long, short) if width <= height else (short, long), is_relative=True)


def crop(img: Any, top: Any, left: Any, height: Any, width: Any) -> Any:
    return _with_size(_as_image(img), (height, width))


def center_crop(img: Any, output_size: Any) -> Any:
    return _with_size(_as_image(img), _pair(_vramlens.settle(output_size, 1)))


def resized_crop(img: Any, top: Any, left: Any, height: Any, width: Any, size: Any, *args: Any, **options: Any) -> Any:
    return center_crop(img, size)


def five_crop(img: Any, size: Any) -> tuple[Any, ...]:
    return (center_crop(img, size),) * 5


def ten_crop(img: Any, size: Any, vertical_flip: bool = False) -> tuple[Any, ...]:
    return five_crop(img, size) * 2


def pad(img: Any, padding: Any, *args: Any, **options: Any) -> Any:
    img = _as_image(img)
    left, top, right, bottom = (padding,) * 4 if isinstance(padding, int) else (tuple(padding) * 4)[:4]
    height, width = _height_and_width(img)
    return _with_size(img, (height + top + bottom, width + left + right), is_relative=True)


def rgb_to_grayscale(img: Any, num_output_channels: int = 1) -> Any:
    img = _as_image(img)
    if isinstance(img, Image.Image):
        return img.convert("L" if num_output_channels == 1 else "RGB")
    return img.new_empty((*img.shape[:-3], num_output_channels, *img.shape[-2:]))


to_grayscale = rgb_to_grayscale


def grayscale_to_rgb(inpt: Any) -> Any:
    return rgb_to_grayscale(inpt, 3)


def _is_pil_image(img: object) -> bool:
    return isinstance(_as_image(img), Image.Image)


def _is_numpy_image(img: torch.Tensor) -> bool:
    return not isinstance(img, torch.Tensor) and getattr(img, "ndim", 0) in (2, 3)


def _is_tensor_image(img: object) -> bool:
    return isinstance(img, torch.Tensor) and img.ndim >= 2


_get_image_size = get_image_size
