"""Pillow, with images that have a size and a mode but no pixels."""

from _vramlens import inert, installed_version

__version__ = installed_version("pillow") or "11.0.0"
# They change pixels, and never a size.
ImageDraw = ImageFile = ImageFilter = ImageFont = inert("PIL")


class UnidentifiedImageError(OSError):
    pass
