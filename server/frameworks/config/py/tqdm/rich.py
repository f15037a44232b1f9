"""Another style of the same bar."""

from . import tqdm, trange  # noqa: F401
