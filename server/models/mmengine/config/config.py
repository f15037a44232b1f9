"""mmengine's own reading of a file goes through temporary files and `ast`. Merging and the rest are its own."""

import json
import os
import re
import types

import _vramlens

__overlay__ = True

_installed = _vramlens.installed(__name__)
Config = _installed.Config

_BASES = r"(?m)^_base_\s*=\s*(\[[^\]]*\]|\([^)]*\)|.*)"
_READ_BASE = r"(?m)^with (?:\w+\.)*read_base\(\):.*\n(?:(?:[ \t#].*)?\n)*"
_BASE_IMPORT = r"from\s+(\S+)\s+import\s+(\([^)]*\)|.*)"
_BASE_VARIABLE = r"\{\{\s*(_base_\.[\w.]+)\s*\}\}"
_ENVIRONMENT_VARIABLE = r"\{\{[\'\"]?\s*\$(\w+)\s*:\s*(\S*?)\s*[\'\"]?\}\}"


def _text_of(filename: str) -> str:
    name = os.path.basename(filename)
    stem, extension = os.path.splitext(name)
    known = {"Dirname": os.path.dirname(filename), "Basename": name, "BasenameNoExtension": stem, "Extname": extension}
    text = re.sub(r"\{\{\s*file(\w+)\s*\}\}", lambda match: known.get(match[1], match[0]), open(filename).read())
    return re.sub(_ENVIRONMENT_VARIABLE, lambda match: os.environ.get(match[1], match[2]), text)


def _inherited(bases: str | list[str], filename: str) -> dict[str, object]:
    merged = _installed.ConfigDict()
    for base in [bases] if isinstance(bases, str) else bases:
        path, scope = Config._get_cfg_path(base, filename)
        merged.update(Config._dict_to_config_dict(_read(path)[0], scope))
    return merged


def _read(filename: str, *options: object, **more: object) -> tuple[dict[str, object], str, dict[str, str]]:
    filename = os.path.abspath(os.path.expanduser(filename))
    text = _text_of(filename)
    if _vramlens.is_unknown(text):
        _vramlens.skipped(f"The configuration is unknown: {_vramlens.reason_of(text)}.")
        return {}, "", {}
    if filename.endswith(".py"):
        written = re.search(_BASES, text)
        inherited = _inherited(eval(written[1].strip(), {}) if written else [], filename)
        names: dict[str, object] = {"_base_": inherited}
        exec(re.sub(_BASE_VARIABLE, r"\1", re.sub(_BASES, "", text)), names, names)
    else:
        loaded = json.loads(text) if filename.endswith(".json") else _vramlens.import_module("yaml").safe_load(text)
        inherited, names = _inherited(loaded.get("_base_", []), filename), loaded
    own = {
        name: value
        for name, value in names.items()
        if name != "_base_" and name[:2] != "__" and not isinstance(value, (types.FunctionType, types.ModuleType))
    }
    Config._parse_scope(own)
    return Config._merge_a_into_b(own, inherited), text, {}


def _base_path(module: str, filename: str) -> str:
    name = module.lstrip(".")
    if name != module:
        return (
            os.path.join(os.path.dirname(filename), *[".."] * (len(module) - len(name) - 1), *name.split(".")) + ".py"
        )
    package, *inside = name.split(".")
    return os.path.join(os.path.dirname(_vramlens.import_module(package).__file__), *inside) + ".py"


def _read_with_imports(filename: str) -> tuple[dict[str, object], set[str]]:
    """mmengine puts off a file's imports until a value is read. Here every import is lazy already."""
    text = _text_of(filename) + "\n"
    names: dict[str, object] = {"__file__": filename}
    for block in re.findall(_READ_BASE, text):
        for module, wanted in re.findall(_BASE_IMPORT, re.sub("#.*", "", block)):
            base = _read_with_imports(os.path.normpath(_base_path(module, filename)))[0]
            for words in [each.split() for each in wanted.strip("()").split(",") if each.strip()]:
                names.update(base if words == ["*"] else {words[-1]: base[words[0]]})
    exec(re.sub(_READ_BASE, "", text), names, names)
    own = {name: value for name, value in names.items() if name[:2] != "__"}
    imported = {name for name, value in own.items() if callable(value) or isinstance(value, types.ModuleType)}
    return Config._dict_to_config_dict_lazy(own), imported


def _imports_lazily(filename: str) -> bool:
    text = _text_of(filename) if filename.endswith(".py") else ""
    if _vramlens.is_unknown(text) or re.search(_BASES, text):
        return False
    return re.search(r"(?m)^(from \S+ )?import ", text) is not None


Config._file2dict = staticmethod(_read)
Config._parse_lazy_import = staticmethod(_read_with_imports)
Config._is_lazy_import = staticmethod(_imports_lazily)
