"""Kernel switches, and which kinds of device exist."""

from torch._lazy_names import lazy_names

__getattr__ = lazy_names(__name__, {})
