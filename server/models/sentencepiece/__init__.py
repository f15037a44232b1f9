"""SentencePiece's model file is not read, so a text's ids go by its length."""

from _text.plain import PlainTokenizer
from _trainers import is_a


class SentencePieceProcessor(PlainTokenizer):
    def __init__(self, *args: object, **options: object) -> None:
        super().__init__()

    def encode(self, input: object, *args: object, **options: object) -> object:
        return [self._ids(text) for text in input] if is_a(input, list) else self._ids(input)

    Encode = encode_as_ids = EncodeAsIds = encode
