"""Builds the installed processor of a model that takes images or sound among its tokens.

How many tokens an image becomes differs with every model, so that code is read and not modelled.
"""

import inspect
import os
from collections.abc import Mapping

import _vramlens
from _text import UNREAD
from _trainers import is_a
from huggingface_hub._cache import Saved
from PIL import Image

from transformers.processing_utils import ProcessorMixin, placeholder
from transformers.tokenization_utils_base import PreTrainedTokenizerBase


def takes_media_tokens(config: Saved) -> bool:
    return any(f"{medium}_token_{end}" in config for medium in ("image", "audio") for end in ("id", "index"))


def _class_named(saved_name: str | None, kind: str, config: Saved) -> type | None:
    """`kind` is "processor" or "image_processor"."""
    module = _vramlens.import_module(f"transformers.models.auto.{kind.replace('processor', 'processing')}_auto")
    names = saved_name or getattr(module, f"{kind.upper()}_MAPPING_NAMES").get(config.get("model_type"))
    name = next(iter(names.values())) if isinstance(names, dict) else names[0] if isinstance(names, tuple) else names
    found = name and getattr(_vramlens.import_module("transformers.models"), name.removesuffix("Fast"), None)
    return found if is_a(found, type) else None


def _as_images(given: object) -> object:
    if not _vramlens.is_unknown(given) and isinstance(given, (list, tuple)):
        return [_as_images(each) for each in given]
    return Image.open(given) if _vramlens.is_unknown(given) or isinstance(given, (str, os.PathLike)) else given


class _UnreadInputs:
    """Comes before the installed class, which needs real text and images to work on."""

    def __call__(self, *inputs: object, **options: object) -> object:
        installed = super().__call__  # type: ignore[misc]
        given = {**dict(zip(inspect.signature(installed).parameters, inputs, strict=False)), **options}
        if given.pop("videos", None) is not None:
            _vramlens.skipped("Videos are left out.")
        text, images = given.get("text"), _as_images(given.get("images")) if "images" in given else None
        if images is not None:
            given["images"] = [images] if _vramlens.is_unknown(given["images"]) else images
        unread = placeholder(self, "audio" if images is None else "image") * (images is not None or "audio" in given)
        if text is not None:
            texts = text if not _vramlens.is_unknown(text) and isinstance(text, list) else [text]
            given["text"] = [unread + UNREAD if _vramlens.is_unknown(each) else each for each in texts]
        return installed(**given)


def _image_processor(config: Saved, saved: Saved) -> object:
    kind = _class_named(saved.get("image_processor_type"), "image_processor", config)
    side = config.get("vision_config", {}).get("image_size")
    if side is not None and not saved:
        saved = {"size": {"height": side, "width": side}, "crop_size": {"height": side, "width": side}}
    return None if kind is None else kind(**saved)


def _implied_settings(config: Saved) -> Mapping[str, object]:
    """What processor_config.json would say, for a model that has none."""
    vision = config.get("vision_config", {})
    has_class_token = vision.get("model_type") == "clip_vision_model"
    return {**vision, **config, "num_additional_image_tokens": int(has_class_token)}


def build_processor(
    config: Saved, saved: Saved, preprocessor: Saved, tokenizer: PreTrainedTokenizerBase, extractor: object
) -> ProcessorMixin | None:
    """`saved` and `preprocessor` hold the processor's own files. None if the installed version has no such class."""
    kind = _class_named(saved.get("processor_class") or preprocessor.get("processor_class"), "processor", config)
    if kind is None:
        return None
    accepted = inspect.signature(vars(kind).get("__init__", kind)).parameters
    settings = {name: value for name, value in {**_implied_settings(config), **saved}.items() if name in accepted}
    parts = {"tokenizer": tokenizer, "feature_extractor": extractor, "video_processor": _vramlens.inert("videos")}
    if "image_processor" in accepted:
        parts["image_processor"] = _image_processor(config, preprocessor)
    settings.update({name: part for name, part in parts.items() if name in accepted})
    processor = type(kind.__name__, (_UnreadInputs, kind), {})(**settings)
    processor.chat_template = tokenizer.chat_template
    return processor
