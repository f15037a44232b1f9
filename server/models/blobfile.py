"""Every path is taken for a local one. One in a cloud's storage is then missing, like any data that is not here."""

import os
from collections.abc import Iterator
from glob import iglob
from os.path import basename as basename
from os.path import dirname as dirname
from os.path import exists as exists
from os.path import isdir as isdir
from os.path import join as join

import _vramlens


def BlobFile(path: str, mode: str = "r", **options: object) -> object:
    return open(path, mode)


def listdir(path: str, **options: object) -> list[str]:
    return os.listdir(path)


def glob(pattern: str, **options: object) -> Iterator[str]:
    return iglob(pattern, recursive=True)


def makedirs(path: str) -> None:
    os.makedirs(path, exist_ok=True)


def __getattr__(name: str) -> object:
    return _vramlens.unknown(f"blobfile.{name} is not modelled")
