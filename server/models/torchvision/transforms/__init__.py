"""Transforms, for both versions of the API. Random ones always apply, and only sizes and types are followed."""

from typing import Any

import _vramlens
import torch
from PIL import Image
from torch import nn

from . import functional
from .functional import InterpolationMode

_KEEPING_SIZE = """AugMix AutoAugment ClampBoundingBoxes ElasticTransform GaussianBlur GaussianNoise
Identity JPEG RandAugment RandomAdjustSharpness RandomAffine RandomAutocontrast RandomChannelPermutation
RandomEqualize RandomErasing RandomGrayscale RandomHorizontalFlip RandomInvert RandomPerspective
RandomPhotometricDistort RandomPosterize RandomRotation RandomSolarize RandomVerticalFlip SanitizeBoundingBoxes
ToPureTensor TrivialAugmentWide""".split()


def __getattr__(name: str) -> Any:
    if name not in _KEEPING_SIZE:
        raise AttributeError(name)
    globals()[name] = type(name, (Transform,), {})
    return globals()[name]


def _is_image(value: Any) -> bool:
    if _vramlens.is_unknown(value):
        return False
    return isinstance(value, Image.Image) or (hasattr(value, "ndim") and value.ndim > 2)


class Transform(nn.Module):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__()
        self.__dict__.update(options)

    def _change(self, img: Any) -> Any:
        return functional._keep_size(img)

    def forward(self, img: Any, *others: Any) -> Any:
        """Version 2 also takes masks and labels, and changes those that are images."""
        if others:
            return (self.forward(img), *[self._change(other) if _is_image(other) else other for other in others])
        if not _vramlens.is_unknown(img) and isinstance(img, dict):
            return {key: self._change(value) if _is_image(value) else value for key, value in img.items()}
        return self._change(img)


class Compose(Transform):
    def __init__(self, transforms: Any, p: float = 1.0) -> None:
        super().__init__(transforms=transforms, p=p)

    def forward(self, *inputs: Any) -> Any:
        for transform in self.transforms:
            outputs = transform(*inputs)
            inputs = outputs if len(inputs) > 1 else (outputs,)
        return inputs if len(inputs) > 1 else inputs[0]


RandomApply = RandomOrder = Compose


class RandomChoice(Compose):
    def forward(self, *inputs: Any) -> Any:
        return self.transforms[0](*inputs)


class Lambda(Transform):
    def __init__(self, lambd: Any, *types: Any) -> None:
        super().__init__(lambd=lambd)

    def _change(self, img: Any) -> Any:
        return self.lambd(img)


class _Calling(Transform):
    """Passes its own arguments on to a function."""

    _function: Any

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(**options)
        self._arguments, self._options = args, options

    def _change(self, img: Any) -> Any:
        return type(self)._function(img, *self._arguments, **self._options)


def _calling(name: str, function: Any) -> Any:
    return type(name, (_Calling,), {"_function": function})


ToTensor = _calling("ToTensor", functional.to_tensor)
PILToTensor = ToImage = _calling("PILToTensor", functional.pil_to_tensor)
ToPILImage = _calling("ToPILImage", functional.to_pil_image)
ConvertImageDtype = ToDtype = _calling("ToDtype", functional.to_dtype)
RGB = _calling("RGB", functional.grayscale_to_rgb)
Pad = _calling("Pad", functional.pad)
Grayscale = _calling("Grayscale", functional.rgb_to_grayscale)
FiveCrop = _calling("FiveCrop", functional.five_crop)
TenCrop = _calling("TenCrop", functional.ten_crop)


class Resize(_Calling):
    _function = functional.resize

    def __init__(self, size: Any, *args: Any, **options: Any) -> None:
        super().__init__(size, *args, **options)
        self.size = size


Scale = Resize


class ColorJitter(Transform):
    @staticmethod
    def get_params(*ranges: object) -> "_Jitter":
        return _Jitter([range(4), *[_vramlens.unknown("a random number")] * 4])


class _Jitter(tuple[object, ...]):
    """An order and four factors. Before torchvision 0.9 it was a transform."""

    __call__ = staticmethod(functional._keep_size)


class Normalize(Transform):
    def __init__(self, mean: Any, std: Any, inplace: bool = False) -> None:
        super().__init__(mean=mean, std=std, inplace=inplace)


class CenterCrop(Transform):
    def __init__(self, size: Any, *args: Any, **options: Any) -> None:
        super().__init__(size=functional._pair(_vramlens.settle(size, 1)), **options)

    def _change(self, img: Any) -> Any:
        return functional.center_crop(img, self.size)


class RandomCrop(CenterCrop):
    @staticmethod
    def get_params(img: Any, output_size: Any) -> tuple[Any, ...]:
        return (0, 0, *output_size)


class RandomResizedCrop(CenterCrop):
    scale, ratio, interpolation = (0.08, 1.0), (3 / 4, 4 / 3), InterpolationMode.BILINEAR

    @staticmethod
    def get_params(img: Any, scale: Any, ratio: Any) -> tuple[Any, ...]:
        return (0, 0, *functional.get_dimensions(img)[1:])


class MixUp(Transform):
    """Works on a batch, and turns its labels into one probability per class."""

    def forward(self, images: Any, labels: Any = None) -> Any:
        if labels is None:
            images, labels = images
        return images.clone(), torch.empty(len(labels), self.num_classes, device=labels.device)


CutMix = MixUp
