"""The compiled tokenizers, by the number of ids that they give."""

from types import SimpleNamespace

import _vramlens
from _text import ORDINARY_TOKEN
from _text.plain import PlainTokenizer
from huggingface_hub import _cache


class Tokenizer(PlainTokenizer):
    @staticmethod
    def from_file(path: object) -> "Tokenizer":
        return Tokenizer(path)

    @staticmethod
    def from_pretrained(identifier: object, **options: object) -> "Tokenizer":
        return Tokenizer(_cache.find_file(identifier, "tokenizer.json", options))

    def token_to_id(self, token: str) -> int:
        known = None if _vramlens.is_unknown(token) else self._vocabulary.look_up(token)
        return ORDINARY_TOKEN + 1 if known is None else known

    def encode(self, sequence: object, *args: object, **options: object) -> SimpleNamespace:
        ids = self._ids(sequence)
        return SimpleNamespace(ids=ids, tokens=ids, attention_mask=[1] * len(ids), type_ids=[0] * len(ids))

    def encode_batch(self, input: list[object], *args: object, **options: object) -> list[SimpleNamespace]:
        return [self.encode(text) for text in input]
