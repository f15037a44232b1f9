"""Turns text into token ids: by the model's tokenizer.json where that is on disk, and otherwise by its length."""

import re

import _texts
import _vramlens

from _text import ORDINARY_TOKEN, STAND_IN, UNREAD

# The usual rule of thumb for English.
_CHARACTERS_PER_TOKEN = 4
# A script may tokenize a whole data set. Past this much, the rate seen so far is used.
_EXACT_CHARACTERS = 300_000


class Vocabulary:
    def __init__(self, path: str | None) -> None:
        self.path = path
        self.special_ids: dict[str, int] = {}
        self._encoded: dict[tuple[str, str | None, bool], list[int]] = {}
        self._characters = self._tokens = 0

    def look_up(self, token: str) -> int | None:
        if token in self.special_ids:
            return self.special_ids[token]
        ids = self._exact(token, None, False)
        return ids[0] if ids is not None and len(ids) == 1 else None

    def _exact(self, text: str, pair: str | None, adds_special: bool) -> list[int] | None:
        key = (text, pair, adds_special)
        if key not in self._encoded and self.path is not None and self._characters < _EXACT_CHARACTERS:
            ids = _texts.encode(self.path, text, pair, adds_special)
            if ids is None:
                self.path = None
                return None
            self._encoded[key] = ids
            self._characters += len(text) + len(pair or "")
            self._tokens += len(ids)
        return self._encoded.get(key)

    def _plain(self, text: str) -> tuple[list[int], bool]:
        """The ids, and whether they are exact."""
        ids = self._exact(text, None, False)
        if ids is not None:
            return ids, True
        return [ORDINARY_TOKEN] * max(1, int(len(text) / self._rate())), False

    def _rate(self) -> float:
        return _CHARACTERS_PER_TOKEN if self.path is None else round(self._characters / max(1, self._tokens), 1)

    def encode(self, text: str, pair: str | None, ends: list[int]) -> tuple[list[int], bool]:
        """The ids of all but the unread parts, and whether their number is exact.

        `ends` are the special tokens to put around the text, where the vocabulary itself cannot say.
        """
        whole = text + (pair or "")
        markers = [marker for marker in (STAND_IN, UNREAD, *self.special_ids) if marker in whole]
        exact = None if markers else self._exact(text, pair, bool(ends))
        if exact is not None:
            return list(exact), True
        runs = "|".join(f"(?:{re.escape(marker)})+" for marker in sorted(markers, key=len, reverse=True))
        ids: list[int] = []
        is_exact = True
        for at, piece in enumerate(re.split(f"({runs})", whole) if markers else [whole]):
            if at % 2 == 1:
                marker = max((each for each in markers if piece.startswith(each)), key=len)
                count = 0 if marker == UNREAD else len(piece) // len(marker)
                ids += [self.special_ids.get(marker, ORDINARY_TOKEN)] * count
            elif piece:
                plain, is_counted = self._plain(piece)
                ids += plain
                is_exact = is_exact and is_counted
        ends = self._exact("", None, True) or [] if ends and self.path is not None else ends
        return ends[:1] + ids + ends[1:], is_exact

    def note_rough_count(self, count: int) -> None:
        _vramlens.assume(f"The text is taken to be {count} tokens long, at {self._rate()} characters a token.")
