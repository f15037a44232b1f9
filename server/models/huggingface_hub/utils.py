from typing import Any

import _vramlens

from huggingface_hub.errors import EntryNotFoundError as EntryNotFoundError
from huggingface_hub.errors import LocalEntryNotFoundError as LocalEntryNotFoundError


def validate_hf_hub_args(function: Any) -> Any:
    return function


def __getattr__(name: str) -> Any:
    return _vramlens.inert(f"huggingface_hub.utils.{name}")
