import re


class LooseVersion:
    """Ordered by its leading numbers."""

    def __init__(self, vstring: str) -> None:
        self.vstring = str(vstring)
        self.version = [int(part) for part in re.findall(r"\d+", re.split(r"[^\d.]", self.vstring)[0])]

    def __str__(self) -> str:
        return self.vstring


for _name in ("__lt__", "__le__", "__eq__", "__ge__", "__gt__"):
    setattr(
        LooseVersion,
        _name,
        lambda self, other, name=_name: getattr(self.version, name)(LooseVersion(str(other)).version),
    )

StrictVersion = LooseVersion
