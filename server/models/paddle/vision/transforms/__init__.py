"""Transforms, each of which passes its first arguments on to a function. A class is made when first used."""

from typing import Any

from paddle.vision.transforms import functional

# The function, then the arguments that change the shape.
_FUNCTIONS = {
    "Resize": "resize size",
    "CenterCrop": "center_crop size",
    "RandomCrop": "center_crop size",
    "RandomResizedCrop": "center_crop size",
    "Pad": "pad padding",
    "Grayscale": "to_grayscale num_output_channels",
    "Transpose": "transpose order",
    "ToTensor": "to_tensor data_format",
    "Normalize": "normalize mean std data_format",
}
_KEEPING_SHAPE = (
    "RandomHorizontalFlip RandomVerticalFlip BrightnessTransform SaturationTransform ContrastTransform HueTransform "
    "ColorJitter RandomAffine RandomRotation RandomPerspective RandomErasing"
).split()


class Compose:
    def __init__(self, transforms: Any) -> None:
        self.transforms = transforms

    def __call__(self, data: Any) -> Any:
        for transform in self.transforms:
            data = transform(data)
        return data


class BaseTransform:
    keys: Any = ("image",)

    def __init__(self, keys: Any = None) -> None:
        self.keys = keys or self.keys

    def _get_params(self, inputs: Any) -> Any:
        return None

    def __call__(self, inputs: Any) -> Any:
        given = list(inputs) if type(inputs) is tuple else [inputs]
        self.params = self._get_params(given)
        for at, key in enumerate(self.keys[: len(given)]):
            if hasattr(self, f"_apply_{key}"):
                given[at] = getattr(self, f"_apply_{key}")(given[at])
        return given[0] if len(given) == 1 else tuple(given)


class _Builtin(BaseTransform):
    _entry: str

    def __init__(self, *args: Any, keys: Any = None, **options: Any) -> None:
        super().__init__(keys)
        self._function, *names = self._entry.split()
        options.update(zip(names, args, strict=False))
        defaults = {"mean": 0.0, "std": 1.0}
        self._arguments = [
            options.get(name, defaults.get(name)) for name in names if name in options or name in defaults
        ]

    def _get_param(self, image: object, output_size: tuple[int, int]) -> tuple[int, int, int, int]:
        """The box that `RandomCrop` would cut, which subclasses ask for so as to cut several images alike."""
        return 0, 0, output_size[0], output_size[1]

    def _apply_image(self, image: Any) -> Any:
        return getattr(functional, self._function)(image, *self._arguments)


def __getattr__(name: str) -> Any:
    if name not in _FUNCTIONS and name not in _KEEPING_SHAPE:
        return getattr(functional, name)
    globals()[name] = type(name, (_Builtin,), {"_entry": _FUNCTIONS.get(name, "hflip")})
    return globals()[name]
