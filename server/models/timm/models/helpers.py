"""Where weights were loaded before timm 0.8."""

from torch._passthrough import no_effect

__overlay__ = True

load_pretrained = load_custom_pretrained = no_effect
