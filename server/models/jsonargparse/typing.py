"""No use of a name leads to the loop that registers the path types, so it would never run."""

import pathlib

import _vramlens

__overlay__ = True

_vramlens.installed("jsonargparse.typing").register_type(pathlib.Path, str, pathlib.Path, type_check=isinstance)
