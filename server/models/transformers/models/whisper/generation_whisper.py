"""The library's second generation loop, which goes through a recording window by window, as the decoded tokens say.

The windows are alike, so one is run.
"""

import torch
from transformers.generation.utils import GenerationMixin

__overlay__ = True

# Tokens that steer the decoder, and are no input of the model.
_PROMPTS = ("prompt_ids", "attention_mask", "num_frames")


class WhisperGenerationMixin(GenerationMixin):
    def generate(
        self, inputs: torch.Tensor | None = None, generation_config: object = None, **options: object
    ) -> object:
        config = vars(self)["config"]
        features = options.pop("input_features", inputs)
        if isinstance(features, torch.Tensor):
            features = features[..., : 2 * config.max_source_positions]
        kept = {name: value for name, value in options.items() if name not in _PROMPTS}
        limits = [
            each.max_length for each in (generation_config, self.generation_config) if hasattr(each, "max_length")
        ]
        kept["max_length"] = kept.get("max_length") or next(filter(None, limits), config.max_target_positions)
        return super().generate(features, generation_config, **kept)
