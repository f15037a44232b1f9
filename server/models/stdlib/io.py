"""Text files. Writes go nowhere, and a file that is missing or binary is unknown."""

from __future__ import annotations

from typing import Any

from _vramlens import guess_flag, is_expected, is_unknown, path_kind, read_text, reason_of

SEEK_SET, SEEK_CUR, SEEK_END = 0, 1, 2
# A longer file is data. Walking its lines on every edit would be slow, and seldom decides a size.
_MAX_LINES = 5000
_RECORD = r"(?i)^\{|\|.*\||\.(?:jpe?g|png|bmp|tiff?|wav|flac|np[yz]|h5)\b"


def _spread(lines: list[str]) -> list[str]:
    """The longest line, and then some of middling length, in case a filter drops that."""
    ordered = sorted(lines, key=len)
    return ordered[-1:] + ordered[len(ordered) // 2 :][:7]


def _long_file(longest: list[str], count: int, is_exact: bool) -> list[str]:
    """Records and lists of files are alike, so a few lines stand for all. Words and numbers are not."""
    import re

    from _vramlens import assume, indexed, unknown

    if longest and type(longest[0]) is str and re.search(_RECORD, longest[0]):
        if longest[0][0] == "{":
            assume("The records of this long data file are taken to be like the longest of its first ones.")
        return longest * unknown("the lines of a long data file are not counted")
    line = unknown("a line of a long data file")
    return list(indexed(lambda index: line, count)) if is_exact else [line] * unknown("a long data file's length")


class IOBase:
    closed = False

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *error: Any) -> None:
        self.close()

    def close(self) -> None:
        self.closed = True

    def flush(self) -> None:
        pass

    def isatty(self) -> bool:
        return False


class TextIOBase(IOBase):
    pass


class StringIO(TextIOBase):
    def __init__(self, initial_value: Any = "", newline: Any = None) -> None:
        self._text, self._position = initial_value, 0

    def getvalue(self) -> Any:
        return self._text

    def read(self, size: int | None = -1) -> Any:
        start = self._position
        text = self._text[start:] if size is None or size < 0 else self._text[start : start + size]
        self._position += len(text)
        return text

    def readline(self) -> Any:
        end = self._text.find("\n", self._position)
        return self.read(-1 if end < 0 else end + 1 - self._position)

    def readlines(self) -> Any:
        lines = self.read().splitlines(True)
        if len(lines) <= _MAX_LINES:
            return lines
        return _long_file(_spread(lines[:_MAX_LINES]), len(lines), True)

    def __iter__(self) -> Any:
        return iter(self.readlines())

    def __next__(self) -> Any:
        line = self.readline()
        if not line:
            raise StopIteration
        return line

    def write(self, text: Any) -> int:
        if is_unknown(text):
            return text
        self._text = self._text[: self._position] + text + self._text[self._position + len(text) :]
        self._position += len(text)
        return len(text)

    def seek(self, offset: int, whence: int = SEEK_SET) -> int:
        self._position = offset + (0, self._position, len(self._text))[whence]
        return self._position

    def tell(self) -> int:
        return self._position


class TextIOWrapper(StringIO):
    """An open file."""

    def __init__(self, text: Any, name: Any = None, mode: str = "r", **options: Any) -> None:
        super().__init__(text)
        self.name, self.mode = name, mode

    def read(self, size: int | None = -1) -> Any:
        text = super().read(size)
        return text.encode() if "b" in self.mode else text

    def write(self, text: Any) -> int:
        return 0

    def writelines(self, lines: Any) -> None:
        pass


class _UnreadBinary:
    """A binary file that cannot be read. Code that decodes a sample asks what type `read` gave it."""

    def __init__(self, contents: Any, path: object = None) -> None:
        self._contents, self._path = contents, path

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def __iter__(self) -> Any:
        return iter(self._contents)

    def __getattr__(self, name: str) -> Any:
        return self._contents

    def read(self, size: int | None = -1) -> Any:
        from _vramlens import unknown

        return unknown(reason_of(self._contents), b"?")


class _LargeText(_UnreadBinary):
    """A text file that is too large to read whole."""

    def __init__(self, contents: object, name: str, encoding: str | None) -> None:
        super().__init__(contents)
        self.name, self.encoding = name, encoding

    def start(self) -> str:
        from _data_files import start_of_text

        return start_of_text(self.name, self.encoding)

    def read(self, size: int | None = -1) -> object:
        return self._contents

    def readlines(self) -> object:
        from _data_files import sample_lines

        sample = sample_lines(self.name, self.encoding)
        return sample if is_unknown(sample) else _long_file(sample[0], sample[1], False)

    def __iter__(self) -> Any:
        return iter(self.readlines())  # type: ignore[call-overload]


def open(
    file: Any, mode: str = "r", buffering: int = -1, encoding: str | None = None, *args: Any, **options: Any
) -> Any:
    from os import fspath

    path = fspath(file)
    if "r" not in mode:
        return TextIOWrapper("", path, mode)
    text = path if is_unknown(path) else read_text(path, encoding)
    if is_unknown(text):
        if not is_unknown(path) and not path_kind(path) and is_expected(FileNotFoundError):
            if not guess_flag(text, True, f"{path} is taken to exist", f"{path} is taken not to exist"):
                raise FileNotFoundError(2, "No such file or directory", path)
        if "b" in mode:
            return _UnreadBinary(text, path)
        return _LargeText(text, path, encoding) if "larger than" in reason_of(text) else text
    return TextIOWrapper(text.replace("\r\n", "\n").replace("\r", "\n"), path, mode)


def text_of(source: Any) -> Any:
    """For parsers, which take text, bytes or a file."""
    if isinstance(source, TextIOWrapper):
        return source.getvalue()
    if not is_unknown(source) and hasattr(source, "read"):
        source = source.read()
    return source.decode() if type(source) is bytes else source


def BytesIO(initial_bytes: object = b"") -> object:
    return initial_bytes if is_unknown(initial_bytes) else TextIOWrapper(text_of(initial_bytes), None, "rb")
