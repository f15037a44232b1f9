"""Batches whose data cannot be read."""

from collections.abc import Callable

def load(produce: Callable[[], object], dataset: object, size: int) -> object:
    """Makes a batch behind the firewall. Members that are unknown are solved from the model, over further runs."""

def stacked(sample: object, size: int) -> object:
    """A batch of an unknown sample, which keeps what the source says of its shape."""

def is_label(sample: object) -> bool:
    """Whether an unknown that follows a sample's input is taken to be one integer."""

def data_size(role: str, reason: str, listed: bool = True) -> int:
    """The run's one guess for "tokens", "side", "depth", "image", "samples" or "objects"."""

def peek_size(role: str) -> int:
    """The same, for code that may yet replace it. The figures do not rest on it."""

def sampling_rate() -> int:
    """The one that the script names."""

def choose(name: str, reason: str, options: list[str]) -> str:
    """The first option. The others are tried if the model rejects the batch."""

def first_of(sampler: object) -> list[object]:
    """Its first item, made behind the firewall; an unknown if it has none."""

def named_batch_size() -> int | None:
    """That of the latest data loader, or else one that the script's settings name."""

def is_path(sample: object) -> bool:
    """Whether an unknown has been used as a file's name."""

def has_missed_data() -> bool:
    """Whether the script has looked for a file or folder in vain."""

def behind_firewall(action: Callable[[], object]) -> object: ...
def is_being_made() -> bool:
    """Whether the running code makes one batch, and not a whole dataset."""

def latest_size() -> int | None:
    """That of the batch that was loaded last."""

def is_array(value: object) -> bool:
    """Whether it is unknown, but known to be an array."""
