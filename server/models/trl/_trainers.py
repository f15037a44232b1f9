"""TRL's trainers are read from the installed package. Only their data is supplied here.

They prepare text with plain string and list code, which can be followed once the text is known. So an unread column
is given a text of stand-in characters, one for each token, as long as the trainer's own limits allow.
"""

import inspect
import sys
from functools import wraps

import _vramlens
import torch
from _text import ORDINARY_TOKEN, STAND_IN, UNREAD, unread_length
from _trainers import is_a
from datasets import Dataset
from datasets._rows import Row, unread_value
from huggingface_hub._plumbing import always, keep, nothing
from transformers import AutoConfig, AutoProcessor, PreTrainedTokenizerBase, Trainer, TrainingArguments

# The columns of each type of dataset in TRL's manual, by the trainers that take it. The others take whole texts.
_PREFERENCE, _UNPAIRED, _PROMPT_ONLY = ("prompt", "chosen", "rejected"), ("prompt", "completion"), ("prompt",)
_COLUMNS = {
    **dict.fromkeys(("DPO", "Reward", "ORPO", "CPO"), _PREFERENCE),
    **dict.fromkeys(("KTO", "BCO"), _UNPAIRED),
    **dict.fromkeys(("GRPO", "RLOO", "OnlineDPO", "XPO", "NashMD"), _PROMPT_ONLY),
}
_TEXT_COLUMNS = ("text", "messages", "conversations", "input_ids", "completion", *_PREFERENCE)
# The trainers end each text with a special token, and the tokenizer puts two around it.
_ADDED_TOKENS = 3
_NO_LIMIT = 1 << 30


def _is_unread(value: object) -> bool:
    """A conversation may be written out around unread content."""
    if _vramlens.is_unknown(value):
        return True
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return bool(value) and not isinstance(value[0], int) and any(_is_unread(part) for part in value)
    return isinstance(value, str) and UNREAD in value


def _images_in(row: Row) -> list[object]:
    """An unread dataset for a model that takes images is taken to hold one in each row."""
    return row["images"] if "images" in row else [row["image"] if "image" in row else unread_value("image")]


class _Data:
    """The rows for one trainer."""

    def __init__(self, trainer_name: str, args: TrainingArguments, takes_images: bool) -> None:
        self._args, self._takes_images = args, takes_images
        field = getattr(args, "dataset_text_field", None) or "text"
        self._columns = _COLUMNS.get(trainer_name.removesuffix("Trainer"), (field,))

    def texts(self) -> dict[str, str]:
        args, columns = self._args, self._columns
        names = ("max_prompt_length",) if columns == _PROMPT_ONLY else ("max_seq_length", "max_length")
        limit = _vramlens.settle(next((getattr(args, name) for name in names if getattr(args, name, None)), None), None)
        length = limit if limit and getattr(args, "packing", False) else unread_length(limit, _NO_LIMIT, False)
        length = max(len(columns), length - _ADDED_TOKENS)
        prompt = length if len(columns) == 1 else min(length // 2, getattr(args, "max_prompt_length", None) or length)
        return {name: STAND_IN * (length - prompt if at else prompt) for at, name in enumerate(columns)}

    def _with_images(self, row: Row) -> dict[str, object]:
        _vramlens.assume("Each row is taken to hold one image beside its text, since the model takes images.")
        images = _images_in(row)
        turns = {
            name: [{"role": "assistant" if at else "user", "content": UNREAD if at == 0 else STAND_IN}]
            for at, name in enumerate(self._columns)
        }
        return {
            "images": images,
            **(turns if len(turns) > 1 or "prompt" in turns else {"messages": [*turns.values()][0]}),
        }

    def settled(self, dataset: object) -> object:
        if _vramlens.is_unknown(dataset):
            dataset = Dataset.from_pandas(dataset)
        if isinstance(dataset, dict):
            return {name: self.settled(part) for name, part in dataset.items()}
        if not isinstance(dataset, Dataset):
            return dataset
        row = dataset._row
        shown = [name for name in (*_TEXT_COLUMNS, *self._columns) if name in row]
        if shown and not any(_is_unread(row[name]) for name in shown):
            kept = {name: row[name] for name in row if name != "label" or self._columns == _UNPAIRED}
            return dataset._with(Row(kept)) if row.is_open else dataset
        others = {name: row[name] for name in row if name not in (*shown, "label", "image", "images")}
        has_images = self._takes_images and (row.is_open or "image" in row or "images" in row)
        texts = self._with_images(row) if has_images else self.texts()
        label = {"label": True} if self._columns == _UNPAIRED else {}
        return dataset._with(Row({**others, **texts, **label}))


def _takes_images(model: object) -> bool:
    config = AutoConfig.from_pretrained(model) if is_a(model, str) else getattr(model, "config", None)
    return not _vramlens.is_unknown(config) and getattr(config, "vision_config", None) is not None


def _scored(reward: object) -> object:
    """A reward function reads decoded text, which is unknown, and cannot affect memory."""
    if is_a(reward, (str, torch.nn.Module)):
        return reward

    def reward_of(completions: list[object], **columns: object) -> list[float]:
        return [0.0] * len(completions)

    return reward_of


def _supply_data(trainer: Trainer, name: str, given: dict[str, object]) -> None:
    args = given.get("args")
    if args is None:
        kind = getattr(_vramlens.import_module("trl"), name.replace("Trainer", "Config"))
        args = given["args"] = kind("trainer_output")
    if getattr(args, "use_vllm", False):
        _vramlens.skipped("vLLM is not followed. Completions are sized as the model's own generate() makes them.")
        vars(args)["use_vllm"] = False
    if getattr(args, "activation_offloading", False):
        _vramlens.assume("Offloaded activations are counted as if they stayed on the GPU.", tentative=True)
        vars(args)["activation_offloading"] = False
    rewards = given.get("reward_funcs")
    if rewards is not None:
        _vramlens.assume("Every completion is taken to reach max_completion_length. Reward functions are not run.")
        given["reward_funcs"] = [_scored(each) for each in (rewards if isinstance(rewards, list) else [rewards])]
    model = given.get("model")
    config = getattr(model, "config", None)
    if config is not None and _takes_images(model) and not (given.get("processing_class") or given.get("tokenizer")):
        given["processing_class"] = AutoProcessor.from_pretrained(config.name_or_path, model_config=config.to_dict())
    if (getattr(args, "dataset_kwargs", None) or {}).get("skip_prepare_dataset"):
        return
    data = _Data(name, args, _takes_images(model) and not is_a(given.get("processing_class"), PreTrainedTokenizerBase))
    formatter = given.pop("formatting_func", None)
    for key in ("train_dataset", "eval_dataset"):
        dataset = given.get(key)
        if callable(formatter) and is_a(dataset, Dataset):
            dataset = dataset.map(lambda row: {"text": formatter(row)})
        if dataset is not None:
            given[key] = data.settled(dataset)


def _halved(text: object) -> object:
    """Half a text, or a conversation with half its last message."""
    if is_a(text, list) and text and isinstance(text[-1], dict):
        return [*text[:-1], {**text[-1], "content": _halved(text[-1].get("content"))}]
    return text[: len(text) // 2 + 1] if is_a(text, str) else text


def _shortened(row: dict[str, object]) -> dict[str, object]:
    def shorter(name: str, value: object) -> object:
        if is_a(value, list) and len(value) > 1 and is_a(value[0], int):
            return value[:-1]
        return _halved(value) if name in ("prompt", "text") else value

    return {name: shorter(name, value) for name, value in row.items()}


def _rows_to_collate(trainer: Trainer, rows: list[dict[str, object]]) -> list[dict[str, object]]:
    """Texts differ in length, so a batch holds padding, and attention needs its mask."""
    rows = Trainer._rows_to_collate(trainer, rows)
    is_uneven = trainer._holds_text and len(rows) > 1 and is_a(rows[-1], dict) and "seq_lengths" not in rows[-1]
    return [*rows[:-1], _shortened(rows[-1])] if is_uneven else rows


def _skip_micro_batches(trainer: Trainer, count: int) -> None:
    if hasattr(trainer, "_step"):
        trainer._step += count


def packed(dataset: Dataset, seq_length: int, strategy: str = "bfd", *args: object, **options: object) -> Dataset:
    """In place of `pack_dataset`, which works on Arrow tables. Each row is full, and holds two texts."""
    lengths = {} if strategy == "wrapped" else {"seq_lengths": [seq_length // 2, seq_length - seq_length // 2]}
    columns = {name: [1 if "mask" in name else ORDINARY_TOKEN] * seq_length for name in dataset._row}
    return Dataset(Row({**columns, **lengths}), _vramlens.unknown("the number of packed rows comes from data"))


def _with_same_template(model: object, tokenizer: object, *source: object, **options: object) -> tuple[object, ...]:
    return model, tokenizer, []


# Set in each trainer's own module, which works in a checkout of TRL too, where no overlay applies.
_HELPERS = {
    "pack_dataset": packed,
    # The order does not bear on memory, and a random one would hide the masks' values, which set the lengths.
    "shuffle_sequence_dict": keep,
    # Chat templates are not rendered, so there is nothing to learn from one or to change in it.
    "clone_chat_template": _with_same_template,
    **dict.fromkeys(("get_chat_template_end_of_turn_token_id", "get_training_chat_template"), nothing),
    **dict.fromkeys(("is_chat_template_stop_token_trained", "is_chat_template_prefix_preserving"), always),
}


def adapt(cls: type[Trainer]) -> None:
    for name, helper in _HELPERS.items():
        setattr(sys.modules[cls.__module__], name, helper)
    cls._rows_to_collate, cls._skip_micro_batches = _rows_to_collate, _skip_micro_batches
    if "_send_telemetry" in vars(cls):
        cls._send_telemetry = cls.create_model_card = nothing
    construct = vars(cls).get("__init__")
    if construct is None or "train_dataset" not in inspect.signature(construct).parameters:
        return

    @wraps(construct)
    def construct_with_data(trainer: Trainer, *args: object, **options: object) -> None:
        given = {**dict(zip(list(inspect.signature(construct).parameters)[1:], args, strict=False)), **options}
        if _vramlens.is_unknown(given.get("model")):
            Trainer.__init__(trainer, given["model"], given.get("args"))
            return
        if not hasattr(trainer, "_holds_text"):
            _supply_data(trainer, cls.__name__, given)
            dataset = given.get("train_dataset")
            trainer._holds_text = is_a(dataset, Dataset) and "input_ids" not in dataset._row
        construct(trainer, **given)

    cls.__init__ = construct_with_data
