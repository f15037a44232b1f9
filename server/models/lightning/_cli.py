"""`LightningCLI`: builds the model, data and trainer from YAML files and dotted options, and runs a subcommand."""

import sys
from typing import Any

import _vramlens
import torch
import yaml
from _trainers import is_a, nothing

from lightning._trainer import Trainer

_SUBCOMMANDS = ("fit", "validate", "test", "predict")


def _merge(target: dict[str, Any], source: dict[str, Any]) -> None:
    for name, value in source.items():
        if is_a(value, dict) and is_a(target.get(name), dict):
            _merge(target[name], value)
        else:
            target[name] = value


def _read(path: Any) -> Any:
    with open(path) as file:
        return yaml.safe_load(file)


def _assign(config: dict[str, Any], path: str, value: Any) -> None:
    *parents, name = [part for part in path.split(".") if part != "init_args"]
    for parent in parents:
        if not is_a(config.get(parent), dict):
            config[parent] = {"class_path": config[parent]} if parent in config else {}
        config = config[parent].get("init_args", config[parent])
    _merge(config, {name: value})


def _parse(words: list[str], config: dict[str, Any]) -> None:
    words = [part for word in words for part in (word.split("=", 1) if word.startswith("-") else [word])]
    for flag, text in zip(words[::2], words[1::2], strict=False):
        value = _read(text) if text.endswith((".yaml", ".yml", ".json")) else yaml.safe_load(text)
        if flag in ("-c", "--config"):
            _merge(config, value)
        else:
            _assign(config, flag.lstrip("-"), value)


def _find_class(path: str) -> Any:
    module, _, name = path.rpartition(".")
    if module:
        return getattr(_vramlens.import_module(module), name)
    for home in (sys.modules["__main__"], torch.optim):
        if name in vars(home):
            return getattr(home, name)
    return getattr(sys.modules["lightning"], name)


def _build(settings: Any, kind: Any = None, *args: Any) -> Any:
    if is_a(settings, list):
        return [_build(each) for each in settings]
    if kind is not None and is_a(settings, str):
        settings = {"class_path": settings}
    if not is_a(settings, dict):
        return settings
    options = {**settings, **settings.get("init_args", {}), **settings.get("dict_kwargs", {})}
    built = {
        name: _build(each) for name, each in options.items() if name not in ("class_path", "init_args", "dict_kwargs")
    }
    kind = _find_class(settings["class_path"]) if "class_path" in settings else kind
    return built if kind is None else kind(*args, **built)


def instantiate_class(args: object, init: dict[str, object]) -> object:
    return _build(init, None, *(args if isinstance(args, tuple) else (args,)))


class _Parser:
    """Keeps what a subclass declares."""

    add_lightning_class_args = add_optimizer_args = add_lr_scheduler_args = add_class_arguments = nothing

    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config
        self.links: list[tuple[Any, str, Any]] = []

    def add_argument(self, *flags: str, default: Any = None, **options: Any) -> None:
        _assign(self.config, flags[-1].lstrip("-"), default)

    def set_defaults(self, defaults: dict[str, Any]) -> None:
        for path, value in defaults.items():
            _assign(self.config, path, value)

    def link_arguments(self, source: Any, target: str, compute_fn: Any = None, apply_on: str = "parse") -> None:
        self.links.append((source, target, compute_fn))


class LightningCLI:
    add_arguments_to_parser = before_instantiate_classes = nothing

    def __init__(
        self,
        model_class: Any = None,
        datamodule_class: Any = None,
        *,
        trainer_class: Any = Trainer,
        trainer_defaults: Any = None,
        args: Any = None,
        run: bool = True,
        **options: Any,
    ) -> None:
        self.config: dict[str, Any] = {"trainer": dict(trainer_defaults or {})}
        parser = _Parser(self.config)
        self.add_arguments_to_parser(parser)
        words = [] if isinstance(args, dict) else list(sys.argv[1:] if args is None else args)
        self.subcommand = next((word for word in words if word in _SUBCOMMANDS), "fit")
        _parse([word for word in words if word != self.subcommand], self.config)
        _merge(self.config, args if isinstance(args, dict) else {})
        _merge(self.config, self.config.pop(self.subcommand, {}))
        self.before_instantiate_classes()
        self.datamodule: Any = None
        self._link(parser, "data")
        if datamodule_class is not None or "data" in self.config:
            self.datamodule = _build(self.config.get("data", {}), datamodule_class or dict)
        self._link(parser, "model")
        missing = _vramlens.unknown("the command line names no model", argument="--config")
        self.model = _build(self.config.get("model", {}), missing if model_class is None else model_class)
        self.trainer = _build(self.config["trainer"], trainer_class)
        if self.config.get("optimizer"):
            self.model.configure_optimizers = lambda: _build(self.config["optimizer"], dict, self.model.parameters())
        if run:
            getattr(self, f"before_{self.subcommand}", nothing)()
            getattr(self.trainer, self.subcommand)(self.model, datamodule=self.datamodule)
            getattr(self, f"after_{self.subcommand}", nothing)()

    def _link(self, parser: _Parser, section: str) -> None:
        for source, target, compute in parser.links:
            if target.startswith(f"{section}."):
                values = [self._look_up(path) for path in ([source] if isinstance(source, str) else source)]
                _assign(self.config, target, values[0] if compute is None else compute(*values))

    def _look_up(self, path: str) -> Any:
        value: Any = self.config
        for name in path.replace(".init_args", "").split("."):
            value = value.get("init_args", value).get(name) if is_a(value, dict) else None
        if value is None and path.startswith("data."):
            value = getattr(self.datamodule, path.rpartition(".")[2], None)
        return _vramlens.unknown(f"{path} is not given", argument=f"--{path}") if value is None else value
