"""Image and audio preprocessors, which give batches of the size that their saved settings name."""

from typing import Any

import _vramlens
import torch
from huggingface_hub import _cache
from huggingface_hub._plumbing import nothing

from transformers.feature_extraction_utils import BatchFeature
from transformers.processing_utils import ProcessorMixin
from transformers.tokenization_utils_base import PreTrainedTokenizerBase

_USUAL_IMAGE_SIDE = 224
_USUAL_SECONDS = 10


def _is_many(inputs: Any) -> bool:
    if _vramlens.is_unknown(inputs):
        return False
    return isinstance(inputs, (list, tuple)) and not isinstance(inputs[0], float)


def _batch(name: str, values: Any, tensor_type: Any) -> BatchFeature:
    return BatchFeature({name: values if tensor_type == "pt" else list(values.numpy())})


class _Preprocessor:
    push_to_hub = nothing
    _defaults: dict[str, Any] = {}

    def __init__(self, model_config: Any = None, **settings: Any) -> None:
        self._config = model_config or {}
        vars(self).update({**self._defaults, **settings})

    def save_pretrained(self, save_directory: object = None, *args: object, **options: object) -> None:
        saved = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        _cache.write_json(save_directory, "preprocessor_config.json", saved.copy)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, **settings: Any) -> Any:
        name, fetch = pretrained_model_name_or_path, _cache.take_fetch_options(settings)
        saved = _cache.read_json(name, "preprocessor_config.json", fetch) or {}
        config = _cache.read_json(name, "config.json", fetch) or {}
        kind = ImageProcessor if "image_size" in config or "size" in saved else cls
        return kind(config, **{**saved, **settings})


class ImageProcessor(_Preprocessor):
    model_input_names = ["pixel_values"]
    size: Any
    _defaults = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3, "do_resize": True, "do_normalize": True}

    def __init__(self, model_config: Any = None, **settings: Any) -> None:
        super().__init__(model_config, **settings)
        side = self._config.get("vision_config", self._config).get("image_size")
        self._is_guessed = "size" not in settings and side is None
        size = settings.get("size", side or _USUAL_IMAGE_SIDE)
        if not isinstance(size, dict):
            size = dict(zip(("height", "width"), (size, size) if isinstance(size, int) else size, strict=False))
        self.size = size
        if isinstance(settings.get("crop_size"), int):
            self.crop_size = dict.fromkeys(("height", "width"), settings["crop_size"])

    def _sides(self, size: Any) -> tuple[int, int]:
        crop = getattr(self, "crop_size", None) if getattr(self, "do_center_crop", True) else None
        size = crop or size or self.size
        if isinstance(size, int):
            return size, size
        if "height" in size and not self._is_guessed:
            return size["height"], size["width"]
        side = size.get("shortest_edge") or size.get("longest_edge") or _USUAL_IMAGE_SIDE
        _vramlens.assume(f"The processor is taken to give images of {side} x {side}.", tentative=True)
        return side, side

    def __call__(self, images: Any = None, return_tensors: Any = None, size: Any = None, **options: Any) -> Any:
        is_stacked = not _vramlens.is_unknown(images) and getattr(images, "ndim", 0) == 4
        count = len(images) if is_stacked or _is_many(images) else 1
        pixels = torch.empty(count, self._config.get("num_channels", 3), *self._sides(size), device="cpu")
        return _batch("pixel_values", pixels, return_tensors)

    preprocess = __call__


class FeatureExtractor(_Preprocessor):
    _defaults = {"sampling_rate": 16000, "return_attention_mask": False}
    sampling_rate: int

    @property
    def model_input_names(self) -> list[str]:
        return ["input_features" if "max_source_positions" in self._config else "input_values"]

    def fetch_audio(self, audio: object, **options: object) -> object:
        """A clip that is named by its path is not read."""
        if not _vramlens.is_unknown(audio) and isinstance(audio, list) and not isinstance(audio[0], float):
            return [self.fetch_audio(clip) for clip in audio]
        is_unread = _vramlens.is_unknown(audio) or isinstance(audio, str)
        return torch.empty(self._samples(_vramlens.unknown("not read"), None), device="cpu") if is_unread else audio

    def _samples(self, clip: Any, limit: Any) -> int:
        count = len(clip)
        if not _vramlens.is_unknown(count):
            return min(count, limit or count)
        if limit is None:
            _vramlens.assume(f"Each clip is taken to last {_USUAL_SECONDS} seconds.", tentative=True)
        return limit or _USUAL_SECONDS * self.sampling_rate

    def __call__(self, raw_speech: Any = None, return_tensors: Any = None, **options: Any) -> Any:
        speech = options.get("audio") if raw_speech is None else raw_speech
        clips: Any = speech if _is_many(speech) else [speech]
        config, name = self._config, self.model_input_names[0]
        if name == "input_features":
            # Such an encoder halves a spectrogram of fixed length.
            shape = [config.get("num_mel_bins", 80), 2 * config["max_source_positions"]]
        else:
            shape = [max(self._samples(clip, options.get("max_length")) for clip in clips)]
        batch = _batch(name, torch.empty(len(clips), *shape, device="cpu"), return_tensors)
        if options.get("return_attention_mask"):
            mask = torch.ones(len(clips), shape[-1], dtype=torch.int32, device="cpu")
            batch["attention_mask"] = mask if return_tensors == "pt" else mask.numpy()
        return batch

    def pad(self, processed_features: Any, return_tensors: Any = None, **options: Any) -> Any:
        name = self.model_input_names[0]
        rows = [row[name] for row in processed_features] if _is_many(processed_features) else processed_features[name]
        shape = max(tuple(torch.as_tensor(row).shape) for row in rows)
        return _batch(name, torch.empty(len(rows), *shape, device="cpu"), return_tensors)


def _hears(config: _cache.Saved) -> bool:
    return any(key in config for key in ("num_mel_bins", "conv_kernel", "audio_config", "input_feat_per_channel"))


class Processor(ProcessorMixin):
    """For a model whose media and text go in apart."""

    def __init__(self, feature_extractor: Any = None, tokenizer: Any = None, image_processor: Any = None) -> None:
        self.feature_extractor = self.image_processor = feature_extractor or image_processor
        self.tokenizer = tokenizer

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, **settings: Any) -> Any:
        """`model_config` stands in for the file, for a model that was built and not loaded."""
        from transformers._multimodal import build_processor, takes_media_tokens

        name, built = pretrained_model_name_or_path, settings.pop("model_config", None)
        fetch = _cache.take_fetch_options(settings)
        config = _cache.read_json(name, "config.json", fetch) or built or {}
        tokenizer = PreTrainedTokenizerBase.from_pretrained(name, model_config=config, **fetch, **settings)
        if takes_media_tokens(config):
            saved = _cache.read_json(name, "processor_config.json", fetch) or {}
            own = saved.get("image_processor") or _cache.read_json(name, "preprocessor_config.json", fetch) or {}
            extractor = FeatureExtractor(config.get("audio_config"))
            processor = build_processor(config, {**saved, **settings}, {**own, **settings}, tokenizer, extractor)
            if processor is not None:
                return processor
        elif "vocab_size" in config and "vision_config" not in config and not _hears(config):
            return tokenizer
        kind = FeatureExtractor if _hears(config) else ImageProcessor
        return cls(kind.from_pretrained(name, **fetch, **settings), tokenizer)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.tokenizer, name)

    def __call__(self, *inputs: Any, text: Any = None, images: Any = None, audio: Any = None, **options: Any) -> Any:
        media = images if images is not None else audio
        for given in inputs:
            first = given[0] if _is_many(given) else given
            if not _vramlens.is_unknown(first) and isinstance(first, str):
                text = given
            else:
                media = given
        batch = BatchFeature({} if text is None else dict(self.tokenizer(text, **options)))
        if media is not None:
            options = options if text is None else {"return_tensors": options.get("return_tensors")}
            batch.update(self.feature_extractor(media, **options))
            config = self.tokenizer._config
            if text is not None and ("image_token_index" in config or "image_token_id" in config):
                _vramlens.skipped("The tokens that this processor adds to the text for each image are left out.")
        return batch

    def pad(self, input_features: Any = None, labels: Any = None, **options: Any) -> Any:
        if input_features is None:
            return self.tokenizer.pad(labels, **options)
        return self.feature_extractor.pad(input_features, **options)
