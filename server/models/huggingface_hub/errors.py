import _vramlens


class EntryNotFoundError(Exception):
    pass


class LocalEntryNotFoundError(FileNotFoundError, EntryNotFoundError):
    pass


def __getattr__(name: str) -> object:
    return _vramlens.inert(f"huggingface_hub.errors.{name}")
