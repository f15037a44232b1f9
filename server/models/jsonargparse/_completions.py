"""The library looks at its caller's frame to tell whether a shell is completing a command. None ever is."""

__overlay__ = True


def argcomplete_namespace(caller: object, parser: object, namespace: object) -> object:
    return namespace
