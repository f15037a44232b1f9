"""tiktoken's tables are not read, so a text's ids go by its length."""

from _text.plain import PlainTokenizer


class Encoding(PlainTokenizer):
    def __init__(self, *args: object, **options: object) -> None:
        super().__init__()

    def encode(self, text: object, **options: object) -> list[int]:
        return self._ids(text)

    encode_ordinary = encode


get_encoding = encoding_for_model = Encoding
