"""A demo's handlers are each called once when it is launched, with the values that its controls start at."""

from collections.abc import Callable
from types import GeneratorType
from typing import Self

import _vramlens
from _trainers import is_a

_EVENTS = "change click clear input load release select stop_recording submit success then upload".split()

_handlers: list[tuple[Callable[..., object], list[object], list[object]]] = []


def _listed(controls: object) -> list[object]:
    return [] if controls is None else list(controls) if is_a(controls, (list, tuple)) else [controls]


def _listen(
    fn: object = None, inputs: object = None, outputs: object = None, *args: object, **options: object
) -> "Block":
    if not _vramlens.is_unknown(fn) and callable(fn) and not any(fn is known for known, _, _ in _handlers):
        _handlers.append((fn, _listed(inputs), _listed(outputs)))
    return Block()


def on(triggers: object = None, *args: object, **options: object) -> "Block":
    return _listen(*args, **options)


def _value_of(control: object) -> object:
    # A control may be named by a text, as in inputs="image".
    made = globals().get(control.capitalize(), Block)() if is_a(control, str) else control
    return made.starting_value() if is_a(made, Block) else made


def _run(handler: Callable[..., object], inputs: list[object], outputs: list[object]) -> None:
    result = handler(*map(_value_of, inputs))
    for given in result if is_a(result, GeneratorType) else [result]:
        values = given if len(outputs) > 1 and is_a(given, (list, tuple)) else [given]
        for control, value in zip(outputs, values, strict=False):
            # One handler often stores the message that the next one answers.
            if is_a(control, (State, Chatbot)):
                control.value = value


class Block:
    """Any control or container."""

    def __init__(self, value: object = None, *args: object, **options: object) -> None:
        self.value, self._options = value, options

    def starting_value(self) -> object:
        is_typed_in = self.value is None or (is_a(self.value, str) and not self.value)
        return _vramlens.unknown("the demo's user gives it") if is_typed_in else self.value

    def __getattr__(self, name: str) -> object:
        return _listen if name in _EVENTS else _vramlens.inert(f"gradio's {name}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def queue(self, *args: object, **options: object) -> Self:
        return self

    def launch(self, *args: object, **options: object) -> None:
        _vramlens.assume("Each of the demo's handlers is called once, with its controls as they start.", tentative=True)
        while _handlers:
            _run(*_handlers.pop(0))


class Slider(Block):
    def __init__(self, minimum: float = 0, maximum: float = 100, value: object = None, **options: object) -> None:
        super().__init__(minimum if value is None else value)


class Dropdown(Block):
    def __init__(self, choices: object = None, value: object = None, **options: object) -> None:
        super().__init__(value)


Radio = CheckboxGroup = Dropdown


class Checkbox(Block):
    def starting_value(self) -> object:
        return self.value or False


class State(Block):
    def starting_value(self) -> object:
        return self.value


class Chatbot(Block):
    def starting_value(self) -> object:
        return self.value or []


class Image(Block):
    def starting_value(self) -> object:
        import numpy
        import PIL.Image

        path, kind = _vramlens.unknown("the demo's user gives it"), self._options.get("type", "numpy")
        return (
            path if kind == "filepath" else PIL.Image.open(path) if kind == "pil" else numpy.array(PIL.Image.open(path))
        )


class Interface(Block):
    def __init__(self, fn: object = None, inputs: object = None, *args: object, **options: object) -> None:
        _listen(fn, _listed(inputs) + _listed(options.get("additional_inputs")))


class ChatInterface(Interface):
    def __init__(self, fn: object = None, **options: object) -> None:
        super().__init__(fn, [Block(), Chatbot()], **options)


def __getattr__(name: str) -> object:
    return Block if name[0].isupper() and name not in ("Error", "Progress") else _vramlens.inert(f"gradio.{name}")
