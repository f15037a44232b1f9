"""What the tokenizers of `tokenizers`, SentencePiece and tiktoken share: a text in, a list of ids out."""

import json

import _batches
import _vramlens

from _text import ORDINARY_TOKEN, is_one_field, unread_length
from _text.vocabulary import Vocabulary

_NO_LIMIT = 1 << 30
_USUAL_VOCABULARY = 32000


class PlainTokenizer:
    def __init__(self, tokenizer_json: object = None) -> None:
        is_here = not _vramlens.is_unknown(tokenizer_json) and _vramlens.path_kind(str(tokenizer_json)) == "file"
        self._vocabulary = Vocabulary(str(tokenizer_json) if is_here else None)

    def _ids(self, text: object) -> list[int]:
        if not _vramlens.is_unknown(text):
            ids, is_exact = self._vocabulary.encode(str(text), None, [])
            if not is_exact:
                self._vocabulary.note_rough_count(len(ids))
            return ids
        # Any other text may be a whole corpus, which a guess the length of one sample would leave with no samples.
        is_sample = _batches.is_being_made() or is_one_field(text)
        return [ORDINARY_TOKEN] * unread_length(None, _NO_LIMIT, False) if is_sample else text  # type: ignore[return-value]

    def get_vocab_size(self, with_added_tokens: bool = True) -> int:
        if self._vocabulary.path is not None:
            saved = json.loads(_vramlens.read_text(self._vocabulary.path))
            ends = [len(saved["model"]["vocab"]), *[token["id"] + 1 for token in saved.get("added_tokens", [])]]
            return max(ends) if with_added_tokens else ends[0]
        reason = "the tokenizer's vocabulary is not read"
        size = _vramlens.guess_size("vocabulary", reason, _USUAL_VOCABULARY)
        _vramlens.assume(f"The vocabulary is taken to hold {size} tokens: {reason}.", tentative=True)
        return size

    vocab_size = get_piece_size = GetPieceSize = get_vocab_size
    n_vocab = property(get_vocab_size)

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return _vramlens.unknown(f"the tokenizer's {name} is not read")
