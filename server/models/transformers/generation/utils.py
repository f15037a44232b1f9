"""Generation, with the model's real forward pass and cache.

The prompt and the first and last tokens are run. The cache is grown over the tokens between, which only repeat them.
"""

import inspect
from typing import Any

import _vramlens
import torch
from _text import ORDINARY_TOKEN
from torch import _caches
from transformers.generation._choosing import TokenChooser
from transformers.generation.configuration_utils import GenerationConfig

__overlay__ = True

# The library's own default.
_NEW_TOKENS = 20
_LAST_STEPS = 2
_CACHE_NAMES = ("past_key_values", "cache_params", "state")


def _repeat(value: Any, times: int) -> Any:
    is_batched = isinstance(value, torch.Tensor) and value.dim() > 0
    return value.repeat_interleave(times, dim=0) if is_batched and times > 1 else value


def _lengthen(tensor: Any, count: int, dim: int = -1) -> Any:
    """Allocates only the result, since the real run adds one token at a time."""
    shape = list(tensor.shape)
    shape[dim] += count
    return tensor.new_empty(shape)


def _grow_cache(cache: Any, count: int) -> Any:
    if isinstance(cache, (tuple, list)):
        return tuple((_lengthen(layer[0], count, -2), _lengthen(layer[1], count, -2), *layer[2:]) for layer in cache)
    own = getattr(cache, "self_attention_cache", cache)
    if hasattr(own, "layers"):
        for layer in own.layers:
            is_static = getattr(layer, "is_compileable", False)
            if not is_static and getattr(layer, "keys", None) is not None and layer.keys.dim() == 4:
                window = getattr(layer, "sliding_window", None)
                added = min(count, window - 1 - layer.keys.shape[-2]) if window else count
                layer.keys, layer.values = _lengthen(layer.keys, added, -2), _lengthen(layer.values, added, -2)
                if hasattr(layer, "cumulative_length"):
                    layer.cumulative_length += count
    for states in () if hasattr(own, "layers") else (getattr(own, name, []) for name in ("key_cache", "value_cache")):
        for index in range(len(states)):
            states[index] = _lengthen(states[index], count, -2)
    return cache


class _Decoder:
    """The state of one call of `generate`."""

    def __init__(self, model: Any, settings: Any, inputs: dict[str, Any]) -> None:
        self.model, self.settings, self.kept = model, settings, list[Any]()
        self.chooser = TokenChooser(settings)
        self.accepted = inspect.signature(type(model).forward).parameters
        self.cache_name = next((name for name in _CACHE_NAMES if name in self.accepted), None)
        self.cache = inputs.pop("past_key_values", None)
        self.uses_cache = settings.use_cache is not False and self.cache_name is not None
        copies = max(settings.num_beams, settings.num_return_sequences)
        if model.config.is_encoder_decoder:
            self._encode(inputs, copies)
        else:
            self.ids_name, self.constant = "input_ids", dict[str, Any]()
            self.first = {name: _repeat(value, copies) for name, value in inputs.items()}
            self.mask, self.ids = self.first.pop("attention_mask", None), self.first.pop("input_ids", None)
            if self.ids is None:
                rows = len(self.first["inputs_embeds"]) if "inputs_embeds" in self.first else copies
                width = 0 if "inputs_embeds" in self.first else 1
                self.ids = torch.zeros(rows, width, dtype=torch.int64, device=model.device)
        if self.cache is None and self.uses_cache and getattr(model, "_supports_cache_class", False):
            self.cache = self._new_cache()

    def choose_cache(self, length: int) -> None:
        """`length` is that of the finished sequence."""
        from transformers import cache_utils

        kind = _vramlens.settle(self.settings.cache_implementation, None)
        if kind in (None, "dynamic", "hybrid", "sliding_window") or not self.uses_cache:
            return
        is_offloaded, config = "offloaded" in kind, self.model.config
        if "quantized" in kind or config.is_encoder_decoder or not hasattr(cache_utils, "StaticLayer"):
            _vramlens.assume(f"The {kind} cache is sized as a plain one.", tentative=True)
        elif "static" in kind:
            self.cache = cache_utils.StaticCache(config=config, max_cache_len=length, offloading=is_offloaded)
        else:
            self.cache = cache_utils.DynamicCache(config=config, offloading=is_offloaded)

    def _new_cache(self) -> Any:
        from transformers import cache_utils

        cache = cache_utils.DynamicCache()
        is_paired = self.model.config.is_encoder_decoder
        return cache_utils.EncoderDecoderCache(cache, cache_utils.DynamicCache()) if is_paired else cache

    def _encode(self, inputs: dict[str, Any], copies: int) -> None:
        start, encoded = inputs.pop("decoder_input_ids", None), inputs.pop("encoder_outputs", None)
        if encoded is None:
            encoder = self.model.get_encoder()
            accepted = inspect.signature(encoder.forward).parameters
            encoded = encoder(**{name: value for name, value in inputs.items() if name in accepted}, return_dict=True)
        encoded["last_hidden_state"] = states = _repeat(encoded["last_hidden_state"], copies)
        self.constant = {"encoder_outputs": encoded}
        if "attention_mask" in inputs:
            self.constant["attention_mask"] = _repeat(inputs["attention_mask"], copies)
        self.ids = states.new_zeros(len(states), 1, dtype=torch.int64) if start is None else _repeat(start, copies)
        self.ids_name, self.first, self.mask = "decoder_input_ids", {}, None

    def step(self, is_first: bool) -> None:
        inputs = {**self.constant, **(self.first if is_first or not self.uses_cache else {})}
        if "inputs_embeds" not in inputs:
            inputs[self.ids_name] = self.ids[:, -1:] if self.uses_cache and not is_first else self.ids
        if self.mask is not None:
            inputs["attention_mask"] = self.mask
        if self.uses_cache and not is_first and "pixel_values" in self.first and "position_ids" in self.accepted:
            # Left to itself, a model with positions for images would lay out those of the whole mask again.
            inputs["position_ids"] = torch.zeros_like(self.ids[:, -1:])
        if self.cache_name is not None:
            inputs.update({self.cache_name: self.cache, "use_cache": self.uses_cache})
        inputs.update({name: 1 for name in ("logits_to_keep", "num_logits_to_keep") if name in self.accepted})
        outputs = self.model(**inputs, return_dict=True)
        self.cache = outputs.get(self.cache_name) if self.uses_cache else None
        self.scores = outputs.logits[:, -1].to(dtype=torch.float32, copy=True)
        self.ids = torch.cat([self.ids, self.chooser.next_tokens(self.scores)[:, None]], -1)
        del outputs
        if self.mask is not None:
            self.mask = torch.cat([self.mask, self.mask[:, -1:]], -1)
        if self.settings.return_dict_in_generate and (self.settings.output_scores or self.settings.output_logits):
            self.kept.append(self.scores)
        if self.settings.num_beams > 1 and hasattr(self.cache, "reorder_cache"):
            self.cache.reorder_cache(self.ids[:, -1])

    def skip(self, count: int) -> None:
        self.ids = _lengthen(self.ids, count)
        if self.mask is not None:
            self.mask = torch.cat([self.mask, self.mask.new_ones(len(self.mask), count)], -1)
        if self.cache is not None:
            self.cache = _grow_cache(self.cache, count)
        if self.kept:
            self.kept.extend(self.scores.new_empty(count, *self.scores.shape))


class GenerateOutput(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        return self.get(name)


def _settings_for(model: Any, given: Any, options: dict[str, Any]) -> Any:
    """Takes out of `options` whatever is not an input of the model."""
    settings: Any = GenerationConfig(**model.generation_config.to_dict())
    if given is not None:
        settings.update(**{name: value for name, value in given.to_dict().items() if value is not None})
    for name in list(options):
        is_input = name in ("input_ids", "attention_mask", "past_key_values", "encoder_outputs")
        if options[name] is None:
            del options[name]
        elif not (is_input or (not _vramlens.is_unknown(options[name]) and isinstance(options[name], torch.Tensor))):
            setattr(settings, name, options.pop(name))
    settings.num_beams = _vramlens.settle(settings.num_beams, 1) or 1
    settings.num_return_sequences = _vramlens.settle(settings.num_return_sequences, 1) or 1
    return settings


class GenerationMixin:
    generation_config: Any
    main_input_name: str

    def prepare_inputs_for_generation(self, input_ids: Any, **inputs: Any) -> dict[str, Any]:
        return {"input_ids": input_ids, **inputs}

    def _prepare_generation_config(self, generation_config: Any, **options: Any) -> tuple[Any, dict[str, Any]]:
        """For pipelines and a model's own `generate`, which pass their other options on to ours anyway."""
        return _settings_for(self, generation_config, dict(options)), options

    def generate(self, inputs: Any = None, generation_config: Any = None, **options: Any) -> Any:
        settings = _settings_for(self, generation_config, options)
        if inputs is not None:
            options[self.main_input_name] = inputs
        for value in options.values():
            if _vramlens.is_unknown(value):
                _vramlens.skipped(f"Generation is left out, as its input is not known: {_vramlens.reason_of(value)}.")
                return value
        if settings.assistant_model is not None or settings.output_hidden_states or settings.output_attentions:
            _vramlens.skipped("An assistant model, and the states that generation is asked to return, are left out.")
        with torch.no_grad():
            decoder = _Decoder(self, settings, options)
            count = _vramlens.settle(settings.max_new_tokens, _NEW_TOKENS)
            if count is None:
                total = _vramlens.settle(settings.max_length, None)
                count = _NEW_TOKENS if total is None else max(1, total - decoder.ids.shape[1])
            decoder.choose_cache(decoder.ids.shape[1] + count)
            decoder.step(True)
            if count > 1 + _LAST_STEPS:
                skipped = count - 1 - _LAST_STEPS
                _caches.skip_passes(skipped, lambda: decoder.skip(skipped), lambda: decoder.step(False))
            else:
                for _ in range(count - 1):
                    decoder.step(False)
        # No sequence ends early, so code that looks for the end must find none.
        sequences = decoder.ids.fill_(ORDINARY_TOKEN) if count > 1 else decoder.ids
        if settings.num_beams > settings.num_return_sequences:
            sequences = sequences[: len(sequences) // settings.num_beams * settings.num_return_sequences]
        if not settings.return_dict_in_generate:
            return sequences
        kept = tuple(decoder.kept) or None
        return GenerateOutput(sequences=sequences, scores=kept, logits=kept, past_key_values=decoder.cache)
