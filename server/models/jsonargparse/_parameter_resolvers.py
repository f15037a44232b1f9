"""Parameters come from signatures and base classes. The library's other ways need `ast`, or give only help text."""

import _vramlens

__overlay__ = True

_installed = _vramlens.installed("jsonargparse._parameter_resolvers")


def _unresolved(*args: object, **options: object) -> None:
    return None


# Patched in place, since the installed module's own functions call them.
_installed.get_parameters_from_ast = _installed.get_parameters_from_stubs = _installed.get_stub_types = _unresolved
_installed.parse_docs = lambda *args, **options: {}
