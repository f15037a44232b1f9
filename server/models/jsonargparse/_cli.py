"""Building a subcommand's parser takes long, so only the one that the command line names is built."""

import sys

import _vramlens

__overlay__ = True

_installed = _vramlens.installed("jsonargparse._cli")
_add_every_subcommand = _installed._add_subcommands


def _add_subcommands(components: dict[str, object], *args: object, **options: object) -> None:
    named = {name: component for name, component in components.items() if name in sys.argv[1:]}
    _add_every_subcommand(named or components, *args, **options)


_installed._add_subcommands = _add_subcommands
