"""The installed parser, whose errors say what was wrong in place of printing it."""

from typing import NoReturn

import _vramlens

__overlay__ = True

ArgumentParser = _vramlens.installed("jsonargparse._core").ArgumentParser
_error = ArgumentParser.error


def _exit_with_message(parser: object, message: str, ex: Exception | None = None) -> NoReturn:
    if not getattr(parser, "exit_on_error", True):
        _error(parser, message, ex)
    raise SystemExit(" ".join(message.split()))


ArgumentParser.error = _exit_with_message
