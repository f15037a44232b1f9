"""FlashAttention's own package. Its kernels keep what PyTorch's flash kernel keeps."""

import _vramlens
from _optional import only_if_installed

from flash_attn.flash_attn_interface import *  # noqa: F403

__overlay__ = True
__stands_alone__ = True

only_if_installed("flash_attn")
__version__ = _vramlens.installed_version("flash_attn") or "2"
