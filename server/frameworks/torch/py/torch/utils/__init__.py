"""Data loading, checkpointing and other helpers, each imported when it is first used."""

from torch._lazy_names import lazy_names

__getattr__ = lazy_names(__name__, {})
