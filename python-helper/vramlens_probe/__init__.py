"""Reports the memory of the process it runs in to VRAM Lens. It uses the standard library only.

Nothing runs until the program itself imports PyTorch or Paddle.
"""

from __future__ import annotations

import os
from types import ModuleType
from typing import TYPE_CHECKING

from .imports import when_imported
from .settings import Settings

if TYPE_CHECKING:
    from .probe import Probe

_settings: Settings | None = None
_probe: Probe | None = None
_frameworks: list[ModuleType] = []
_is_watching = False


def record(path: str | os.PathLike[str], *, track_lines: bool = False) -> None:
    """Records this process, such as a notebook kernel, to `path`. An existing recording is continued."""
    from .channel import FileChannel

    output = os.path.abspath(path)
    # The caller is waiting, so a bad path is an exception here and not a line on stderr later.
    FileChannel(output).close()
    stop()
    _watch(Settings(output=output, track_lines=track_lines, is_explicit=True))


def stop() -> None:
    """Ends the recording of this process."""
    global _settings, _probe
    if _probe is not None:
        _probe.close()
    _settings = _probe = None


def install_from_environment() -> None:
    settings = Settings.from_environment()
    if settings is not None:
        _watch(settings)


def _watch(settings: Settings) -> None:
    global _settings, _is_watching
    _settings = settings
    for module in _frameworks:
        _attach(module)
    if not _is_watching:
        _is_watching = True
        when_imported(("torch", "paddle"), _on_import)


def _on_import(module: ModuleType) -> None:
    _frameworks.append(module)
    _attach(module)


def _attach(module: ModuleType) -> None:
    global _probe
    if _settings is None:
        return
    from .probe import Probe

    if _probe is None:
        _probe = Probe(_settings)
    _probe.attach(module)
