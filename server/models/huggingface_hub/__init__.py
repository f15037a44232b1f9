"""The hub is never contacted. Downloads resolve in the local cache, and everything else is inert."""

from typing import Any

import _vramlens

from huggingface_hub import _cache
from huggingface_hub.errors import LocalEntryNotFoundError


def hf_hub_download(repo_id: Any, filename: Any, *, subfolder: Any = None, **options: Any) -> Any:
    path = _cache.find_file(repo_id, filename, {**options, "subfolder": subfolder})
    # Settings are fetched together, so one that a cached repository lacks is one that it does not have.
    is_absent = not path and str(filename).endswith(".json") and _cache.find_folder(repo_id, options)
    if is_absent and _vramlens.is_expected(LocalEntryNotFoundError):
        raise LocalEntryNotFoundError(filename)
    return path or _vramlens.unknown(f"{filename} of {repo_id} is not in the Hugging Face cache")


def snapshot_download(repo_id: Any, **options: Any) -> Any:
    # The name itself stands for a folder that is not there yet, so that loading from it offers the download.
    return _cache.find_folder(repo_id, options) or repo_id


class ModelHubMixin:
    def __init_subclass__(cls, **card: Any) -> None:
        pass

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, **options: Any) -> Any:
        saved = _cache.read_json(pretrained_model_name_or_path, "config.json", options)
        if saved is None:
            return _cache.missing_config(pretrained_model_name_or_path)
        model: Any = cls(**saved)
        return model.eval()

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        pass

    push_to_hub = save_pretrained


PyTorchModelHubMixin = ModelHubMixin


def __getattr__(name: str) -> Any:
    return _vramlens.inert(f"huggingface_hub.{name}")
