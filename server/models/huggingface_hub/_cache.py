"""Finds a repository's files among those that the program saved, in a local folder or in the Hugging Face cache."""

import json
import os
from collections.abc import Callable
from typing import Any

import _vramlens

# What one of a repository's JSON files holds.
Saved = dict[str, Any]

# Arguments of `from_pretrained` that say where files come from, and mean nothing to what is built from them.
FETCH_OPTIONS = (
    "cache_dir code_revision force_download local_files_only proxies resume_download revision subfolder token "
    "trust_remote_code use_auth_token use_safetensors variant weights_only"
).split()


# The files that the program has saved so far, by path. Each is made when it is read, which most never are.
_written: dict[str, Callable[[], Saved]] = {}


def write_json(folder: object, filename: str, content: Callable[[], Saved]) -> None:
    """For a later `read_json` to find. `content` must hold no tensors, or they would never be freed."""
    if not _vramlens.is_unknown(folder):
        _written[os.path.normpath(f"{folder}/{filename}")] = content


def take_fetch_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.pop(name) for name in FETCH_OPTIONS if name in options}


def _text_option(options: dict[str, Any], name: str) -> str:
    value = options.get(name)
    return "" if value is None or _vramlens.is_unknown(value) else str(value)


def _cache_roots(options: dict[str, Any]) -> list[str]:
    env = os.environ
    caches = env.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    home = env.get("HF_HOME") or f"{caches}/huggingface"
    named = [env.get(name) for name in ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "TRANSFORMERS_CACHE")]
    return [os.path.expanduser(root) for root in (_text_option(options, "cache_dir"), *named, f"{home}/hub") if root]


def find_folder(name: Any, options: dict[str, Any]) -> str | None:
    if name is None or _vramlens.is_unknown(name):
        return None
    name = str(name)
    if _vramlens.path_kind(name) == "folder":
        return name
    revision = _text_option(options, "revision") or "main"
    for root in _cache_roots(options):
        repository = f"{root}/models--{name.replace('/', '--')}"
        for reference in (revision, "main"):
            is_named = _vramlens.path_kind(f"{repository}/refs/{reference}") == "file"
            commit = _vramlens.read_text(f"{repository}/refs/{reference}").strip() if is_named else reference
            if _vramlens.path_kind(f"{repository}/snapshots/{commit}") == "folder":
                return f"{repository}/snapshots/{commit}"
    return None


def find_file(name: Any, filename: str, options: dict[str, Any]) -> str | None:
    folder = find_folder(name, options)
    if folder is None:
        return None
    path = os.path.join(folder, _text_option(options, "subfolder"), filename)
    return path if _vramlens.path_kind(path) == "file" else None


def read_json(name: Any, filename: str, options: dict[str, Any]) -> dict[str, Any] | None:
    """`name` is a repository, a folder, or the JSON file itself."""
    if name is None or _vramlens.is_unknown(name):
        return None
    written = _written and _written.get(os.path.normpath(f"{name}/{_text_option(options, 'subfolder')}/{filename}"))
    if written:
        return written()
    is_file = str(name).endswith(".json") and _vramlens.path_kind(str(name)) == "file"
    path = str(name) if is_file else find_file(name, filename, options)
    if path is None:
        return None
    try:
        content = json.loads(_vramlens.read_text(path))
    except ValueError:
        content = None
    if _vramlens.is_unknown(content) or not isinstance(content, dict):
        _vramlens.skipped(f"{path} does not hold a JSON object.")
        return None
    return content


def _to_download(name: str) -> str | None:
    is_on_hub = name.count("/") <= 1 and not name.startswith((".", "/", "~")) and _vramlens.path_kind(name) is None
    return name if is_on_hub else None


def unread_file(name: object, filename: str) -> object:
    """The unknown for what a missing file would tell, which offers the download where it would help."""
    if _vramlens.is_unknown(name):
        return name
    reason = f"{filename} of {name} is neither in a local folder nor in the Hugging Face cache"
    return _vramlens.unknown(reason, model=_to_download(str(name)))


def missing_config(name: Any, filename: str = "config.json") -> Any:
    """Lists a model as left out, and returns its unknown."""
    if _vramlens.is_unknown(name):
        _vramlens.settle(name, None)
        return name
    missing = unread_file(name, filename)
    _vramlens.skipped(f"This model is left out: {_vramlens.reason_of(missing)}.", model=_to_download(str(name)))
    return missing
