"""One tokenizer for every model. What matters of it is how many tokens a text becomes."""

from collections import UserDict
from typing import Any

import _vramlens
from _text import ORDINARY_TOKEN, UNREAD, limits, unread_length
from _text.vocabulary import Vocabulary
from _trainers import is_a
from huggingface_hub import _cache
from huggingface_hub._plumbing import nothing

from transformers._chat import chat_text, is_batch
from transformers._tokens import Tokens, as_tensors, is_text, pad_rows

__overlay__ = True

_NO_LIMIT = int(1e30)
_SPECIAL_IDS = {"pad": 0, "bos": 1, "eos": 2, "unk": 3, "cls": 1, "sep": 2, "mask": 4}


class BatchEncoding(UserDict[str, Any]):
    def __init__(self, data: Any = None, tensor_type: Any = None, **options: Any) -> None:
        super().__init__(as_tensors(data or {}, tensor_type))

    def __getattr__(self, name: str) -> Any:
        if name == "data" or name not in self.data:
            raise AttributeError(name)
        return self.data[name]

    def to(self, *args: Any, **kwargs: Any) -> "BatchEncoding":
        self.data = {key: item.to(*args, **kwargs) if hasattr(item, "to") else item for key, item in self.data.items()}
        return self

    def convert_to_tensors(self, tensor_type: Any = None, **options: Any) -> "BatchEncoding":
        self.data = as_tensors(self.data, tensor_type)
        return self

    def word_ids(self, batch_index: int = 0) -> list[int]:
        ids = self.data["input_ids"]
        return [0] * len(ids if isinstance(ids[0], int) else ids[batch_index])

    def sequence_ids(self, batch_index: int = 0) -> list[int | None]:
        """Of a pair of texts, with the second taking the later half."""
        length = len(self.word_ids(batch_index))
        return [None if at in (0, length - 1) else int(at >= length // 2) for at in range(length)]


def _unread_text(*args: Any, **kwargs: Any) -> Any:
    return _vramlens.unknown("decoded text depends on the vocabulary")


class _EveryToken(dict[str, int]):
    """A vocabulary that was not read holds whichever token the program looks for."""

    def __contains__(self, token: object) -> bool:
        return True

    def __missing__(self, token: str) -> int:
        return ORDINARY_TOKEN


def _token_text(saved: object) -> str | None:
    """A saved token is its text, or an object that holds it."""
    text = saved.get("content") if isinstance(saved, dict) else saved
    return text if not _vramlens.is_unknown(text) and isinstance(text, str) else None


class PreTrainedTokenizerBase:
    is_fast = True
    padding_side = truncation_side = "right"
    chat_template = "{{ messages }}"
    response_template = response_schema = None
    push_to_hub = set_src_lang_special_tokens = set_prefix_tokens = nothing
    decode = convert_tokens_to_string = _unread_text

    def __init__(self, *files: Any, model_config: Any = None, **settings: Any) -> None:
        saved = model_config or {}
        self._config = config = {**saved, **(saved.get("text_config") or {})}
        self._vocabulary = Vocabulary(settings.pop("tokenizer_file", None))
        self._added = 0
        self.init_kwargs = {name: value for name, value in settings.items() if name != "model_max_length"}
        self.deprecation_warnings: dict[str, bool] = {}
        self.additional_special_tokens: list[str] = []
        self.model_input_names = ["input_ids", "attention_mask"] + ["token_type_ids"] * (
            config.get("type_vocab_size", 0) > 1
        )
        self._name_special_tokens(settings)
        self._limit = settings.get("model_max_length") or _NO_LIMIT
        self._lacks_files = model_config == {} and self._limit == _NO_LIMIT and not settings.get("tokenizer_class")
        self.name_or_path = settings.get("name_or_path", "")

    def _name_special_tokens(self, settings: dict[str, object]) -> None:
        """The model's configuration gives the ids of those that it looks for, such as an image's."""
        ids = dict(_SPECIAL_IDS)
        for key, value in self._config.items():
            name, found, ending = key.rpartition("_token_")
            if found and ending in ("id", "index") and isinstance(value, int):
                ids[name] = value
        extra = settings.get("model_specific_special_tokens") or settings.get("extra_special_tokens")
        texts = {**settings, **(extra if isinstance(extra, dict) else {})}
        named = [key.removesuffix("_token") for key in texts if key.endswith("_token") and _token_text(texts[key])]
        for name in dict.fromkeys([*ids, *named]):
            token = _token_text(texts.get(f"{name}_token")) or f"<{name}>"
            known = ids.get(name, ORDINARY_TOKEN + 1 + len(self._vocabulary.special_ids))
            setattr(self, f"{name}_token", token)
            setattr(self, f"{name}_token_id", self._vocabulary.special_ids.setdefault(token, known))

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **settings: Any) -> Any:
        name, fetch = pretrained_model_name_or_path, _cache.take_fetch_options(settings)
        saved = _cache.read_json(name, "tokenizer_config.json", fetch) or {}
        config = settings.pop("model_config", None) or _cache.read_json(name, "config.json", fetch) or {}
        if not config and is_a(fetch.get("subfolder"), str):
            # A pipeline keeps each tokenizer beside its encoder.
            beside = {**fetch, "subfolder": fetch["subfolder"].replace("tokenizer", "text_encoder")}
            config = _cache.read_json(name, "config.json", beside) or {}
        if is_a(settings.get("model_max_length"), int):
            limits[:] = [settings["model_max_length"]]
        limit = saved.get("model_max_length") or config.get("max_position_embeddings") or config.get("n_positions")
        if limit and limit % 256 == 2:
            # Models after RoBERTa number their positions from 2.
            limit -= 2
        # A speech model refuses longer labels, whatever its tokenizer allows.
        limit = config.get("max_target_positions") or limit
        file = _cache.find_file(name, "tokenizer.json", fetch) or saved.get("_tokenizer_file")
        found = {"model_max_length": limit, "tokenizer_file": file}
        return PreTrainedTokenizerBase(model_config=config, **{**saved, **found, "name_or_path": name, **settings})

    def save_pretrained(self, save_directory: object = None, *args: object, **options: object) -> None:
        saved = {"model_max_length": self._limit, "_tokenizer_file": self._vocabulary.path}
        _cache.write_json(save_directory, "tokenizer_config.json", saved.copy)

    # A property, so that the model's own limit is not mistaken for a length that the script names.
    @property
    def model_max_length(self) -> object:
        if self._lacks_files:
            return _cache.unread_file(self.name_or_path, "tokenizer_config.json")
        return self._limit

    @model_max_length.setter
    def model_max_length(self, limit: int) -> None:
        self._limit, self._lacks_files = limit, False
        if is_a(limit, int) and limit < _NO_LIMIT:
            limits[:] = [limit]

    @property
    def vocab_size(self) -> Any:
        return self._config.get("vocab_size") or _vramlens.unknown("the tokenizer's vocabulary is not read")

    def __len__(self) -> int:
        return self.vocab_size + self._added

    def __bool__(self) -> bool:
        return True

    def __getattr__(self, name: str) -> Any:
        is_processors = name in ("tokenizer", "image_processor", "feature_extractor")
        if name.startswith("_") or is_processors or name.endswith(("_token", "_token_id")):
            raise AttributeError(name)
        return _vramlens.unknown(f"the tokenizer's {name} is not read")

    def add_tokens(self, new_tokens: Any, special_tokens: bool = False) -> int:
        count = 1 if is_text(new_tokens) else len(new_tokens)
        self._added += count
        return count

    def add_special_tokens(self, special_tokens_dict: dict[str, Any], **options: Any) -> int:
        return sum(self.add_tokens(tokens) for tokens in special_tokens_dict.values())

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        return 3 if pair else 2

    def get_vocab(self) -> dict[str, int]:
        return _EveryToken(self._vocabulary.special_ids)

    def convert_tokens_to_ids(self, tokens: Any) -> Any:
        if not is_text(tokens):
            return [self.convert_tokens_to_ids(token) for token in tokens] if tokens is not None else None
        if _vramlens.is_unknown(tokens) or not tokens.startswith(("<", "[")):
            return ORDINARY_TOKEN
        known, specials = self._vocabulary.look_up(tokens), self._vocabulary.special_ids
        return specials.setdefault(tokens, ORDINARY_TOKEN + 1 + len(specials) if known is None else known)

    def tokenize(self, text: Any, **options: Any) -> list[str]:
        return ["token"] * len(self._row(text, None, False, None, False))

    def _row(self, text: object, pair: object, has_ends: bool, max_length: int | None, is_cut: bool) -> Tokens:
        limit = max_length or self._limit
        ends = [self.cls_token_id, self.eos_token_id] if has_ends else []
        first, second = _as_text(text), None if pair is None else _as_text(pair)
        ids, is_exact = self._vocabulary.encode(first, second, ends)
        if UNREAD in first + (second or ""):
            chosen = max_length if is_cut else None
            # Beside an image's tokens, the usual length is that of the text alone.
            holds_media = chosen is None and getattr(self, "image_token_id", None) in ids
            missing = unread_length(chosen, limit, is_cut) - (0 if holds_media else len(ids))
            ids = ids[:-1] + [ORDINARY_TOKEN] * missing + ids[-1:]
        elif not is_exact and first and not (is_cut and len(ids) >= limit):
            self._vocabulary.note_rough_count(len(ids))
        return Tokens(ids[:limit] if is_cut else ids)

    def _full_row(self, text: object, length: int) -> list[int]:
        """Only an image's tokens are looked for in a text that is padded to a set length."""
        image = getattr(self, "image_token", None)
        count = _as_text(text).count(image) if image else 0
        body = [self.image_token_id] * count if count else []
        return ([self.cls_token_id, *body] + [ORDINARY_TOKEN] * length)[: length - 1] + [self.eos_token_id]

    def batch_decode(self, sequences: Any, **options: Any) -> Any:
        count = len(sequences)
        return _unread_text() if _vramlens.is_unknown(count) else [_unread_text()] * count

    def __call__(
        self,
        text: Any = None,
        text_pair: Any = None,
        text_target: Any = None,
        add_special_tokens: bool = True,
        padding: Any = False,
        truncation: Any = None,
        max_length: Any = None,
        return_tensors: Any = None,
        **options: Any,
    ) -> BatchEncoding:
        if text is None:
            text, text_target = text_target, None
        if options.get("pad_to_max_length"):
            padding = "max_length"
        padding = _vramlens.settle(padding, True)
        is_many = not is_text(text) and not (options.get("is_split_into_words") and isinstance(text[0], str))
        texts = list(text) if is_many else [text]
        has_pairs = is_many and not (text_pair is None or is_text(text_pair))
        pairs = list(text_pair) if has_pairs else [text_pair] * len(texts)
        max_length = _vramlens.settle(max_length, None)
        is_cut = truncation not in (False, "do_not_truncate") and (truncation is not None or max_length is not None)
        limit = max_length or self._limit
        is_fixed = padding == "max_length" and limit < _NO_LIMIT
        if is_fixed or (is_cut and max_length is not None):
            limits[:] = [limit]
        rows: list[list[int]] = []
        for at, (each, pair) in enumerate(zip(texts, pairs, strict=False)):
            if at > 0 and _is_same(each, texts[at - 1]) and _is_same(pair, pairs[at - 1]):
                rows.append(type(rows[-1])(rows[-1]))
            elif is_fixed:
                rows.append(self._full_row(each, limit))
            else:
                rows.append(self._row(each, pair, add_special_tokens is not False, max_length, is_cut))
        batch = self._fields(rows, options)
        for mask in batch["attention_mask"] if is_fixed else ():
            # Text seldom fills its room, and one padded place is enough to make attention use a mask.
            mask[-1] = 0
        if text_target is not None:
            targets = [text_target] * len(texts) if is_text(text_target) else text_target
            batch["labels"] = self(targets, padding=padding, truncation=truncation, max_length=max_length)["input_ids"]
        if padding not in (False, "do_not_pad") and not is_fixed:
            batch = pad_rows(batch, self.pad_token_id, None, options.get("pad_to_multiple_of"))
        if options.get("return_attention_mask") is False:
            del batch["attention_mask"]
        if not is_many and return_tensors is None:
            return BatchEncoding({name: column[0] for name, column in batch.items()})
        if options.get("return_overflowing_tokens"):
            batch["overflow_to_sample_mapping"] = list(range(len(texts)))
        return BatchEncoding(batch, return_tensors)

    def _fields(self, rows: list[list[int]], options: dict[str, Any]) -> dict[str, Any]:
        fillers = {
            "attention_mask": (1, True),
            "token_type_ids": (0, options.get("return_token_type_ids", "token_type_ids" in self.model_input_names)),
            "special_tokens_mask": (0, options.get("return_special_tokens_mask")),
            "offset_mapping": ((0, 1), options.get("return_offsets_mapping")),
            "assistant_masks": (1, options.get("return_assistant_tokens_mask")),
        }
        fields = {name: [[filler] * len(row) for row in rows] for name, (filler, is_on) in fillers.items() if is_on}
        lengths = {"length": [len(row) for row in rows]} if options.get("return_length") else {}
        return {"input_ids": rows, **fields, **lengths}

    def encode_plus(self, text: Any, text_pair: Any = None, **options: Any) -> BatchEncoding:
        return self(text, text_pair, **options)

    batch_encode_plus = encode_plus

    def encode(self, text: Any, text_pair: Any = None, **options: Any) -> Any:
        return self(text, text_pair, **options)["input_ids"]

    def apply_chat_template(self, conversation: Any, tokenize: bool = True, **options: Any) -> Any:
        from transformers.utils.import_utils import major_version

        text = [chat_text(each, {}) for each in conversation] if is_batch(conversation) else chat_text(conversation, {})
        if not tokenize:
            return text
        _vramlens.assume("The chat template is not rendered, and is taken to add a few tokens to each message.")
        encoded = self(text, **{**options, "add_special_tokens": False})
        return encoded if options.get("return_dict", major_version() >= 5) else encoded["input_ids"]

    def pad(
        self,
        encoded_inputs: Any,
        padding: Any = True,
        max_length: Any = None,
        pad_to_multiple_of: Any = None,
        return_tensors: Any = None,
        **options: Any,
    ) -> BatchEncoding:
        columns = encoded_inputs
        if isinstance(columns, (list, tuple)):
            columns = {name: [row[name] for row in columns] for name in columns[0].keys()}
        length = (max_length or self._limit) if padding == "max_length" else None
        return BatchEncoding(pad_rows(columns, self.pad_token_id, length, pad_to_multiple_of), return_tensors)

    def as_target_tokenizer(self) -> Any:
        from contextlib import nullcontext

        return nullcontext()


def _is_same(first: object, second: object) -> bool:
    if _vramlens.is_unknown(first) or _vramlens.is_unknown(second):
        return _vramlens.is_unknown(first) and _vramlens.is_unknown(second)
    return first == second


def _as_text(value: object) -> str:
    """Words that were split are joined again."""
    if _vramlens.is_unknown(value):
        return UNREAD
    return " ".join(_as_text(word) for word in value) if isinstance(value, (list, tuple)) else str(value)
