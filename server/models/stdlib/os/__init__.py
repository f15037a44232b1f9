"""The operating system as the script would see it. Nothing is written, moved or started."""

from __future__ import annotations

from typing import Any

import _vramlens
from _vramlens import assume, cwd, inert, is_unknown, list_folder, path_kind, unknown

from . import path
from .path import fspath, sep

name = "nt" if sep == "\\" else "posix"
pathsep = ";" if name == "nt" else ":"
linesep = "\n"
curdir = "."
pardir = ".."
devnull = "/dev/null"
F_OK, X_OK, W_OK, R_OK = 0, 1, 2, 4
error = OSError
environ = _vramlens.environ()
getcwd = cwd
# Links can make a tree endless.
_MAX_WALKED_FOLDERS = 1000


class PathLike:
    def __class_getitem__(cls, arguments: Any) -> Any:
        return cls


def chdir(folder: Any) -> None:
    _vramlens.change_folder(fspath(folder))


def getenv(key: str, default: Any = None) -> Any:
    return environ.get(key, default)


def putenv(key: str, value: str) -> None:
    environ[key] = value


def cpu_count() -> Any:
    # It sets the number of loader workers, which hold no device memory, so it must not count as a guess.
    return 8


def sched_getaffinity(pid: int) -> set[int]:
    return set(range(cpu_count()))


def listdir(folder: Any = ".") -> Any:
    folder = fspath(folder)
    if is_unknown(folder):
        return folder
    if path_kind(folder) != "folder":
        return unknown(f"the folder {folder} is not here")
    names = list_folder(folder)
    # Repositories keep a data folder in version control with a placeholder such as .keep or a README.
    is_placeholder = 0 < len(names) <= 2 and all([name.lower().startswith((".", "readme")) for name in names])
    return unknown(f"the folder {folder} holds no data yet") if is_placeholder else names


def scandir(folder: Any = ".") -> Any:
    from contextlib import nullcontext
    from pathlib import Path

    class DirEntry(Path):
        path = property(str)

    class Entries(nullcontext):
        def __iter__(self) -> Any:
            return iter(self.enter_result)

    names = listdir(folder)
    return names if is_unknown(names) else Entries([DirEntry(folder, entry) for entry in names])


def _walk(top: str) -> Any:
    pending = [top]
    for _ in range(_MAX_WALKED_FOLDERS):
        folder = pending.pop()
        kinds = {entry: path_kind(path.join(folder, entry)) for entry in list_folder(folder)}
        folders = [entry for entry in kinds if kinds[entry] == "folder"]
        yield folder, folders, [entry for entry in kinds if kinds[entry] == "file"]
        pending += [path.join(folder, entry) for entry in reversed(folders)]
        if not pending:
            return
    assume(f"Only the first {_MAX_WALKED_FOLDERS} folders under {top} are listed.")


def walk(top: Any, *args: Any, **options: Any) -> Any:
    names = listdir(top)
    return names if is_unknown(names) else _walk(fspath(top))


def makedirs(name: Any, *args: Any, **options: Any) -> None:
    if not is_unknown(fspath(name)):
        path.made_folders.add(path.abspath(name))


def access(target: Any, mode: int) -> Any:
    return path.exists(target)


def _exit(status: int) -> None:
    raise SystemExit(status)


mkdir = makedirs
remove = unlink = rmdir = rename = replace = symlink = chmod = umask = fsync = system = popen = getpid = inert("os")
