import { expect, test } from "vitest";
import { interpret } from "../support/interpret";

function withInstalled(text, packages) {
  const files = Object.fromEntries(
    Object.entries(packages).map(([name, content]) => [`.venv/lib/python3.12/site-packages/${name}`, content]),
  );
  return interpret(text, files);
}

test("packages, relative imports and sys.path edits", () => {
  const files = {
    "pkg/__init__.py": "from .inner.leaf import *",
    "pkg/shared.py": "SIZE = 3",
    "pkg/inner/leaf.py": "from ..shared import SIZE\n_hidden = 1",
    "extra/tool.py": "name = __name__",
  };
  const text =
    "import sys\nsys.path.append('extra')\nimport pkg, tool\nprint(pkg.SIZE, hasattr(pkg, '_hidden'), tool.name)";
  expect(interpret(text, files).output).toBe("3 False tool\n");
});

test("a missing package raises only where the code expects it", () => {
  const text = "try:\n    import absent\nexcept ImportError:\n    print('fallback')\nimport absent\nprint(absent.size)";
  expect(interpret(text)).toMatchObject({ output: "fallback\n<unknown>\n", notes: [] });
});

test("a registry is filled after it is made, though its class is named like it", () => {
  const library = `
class OptimizerRegistry:
    def __init__(self):
        self.known = []
default_registry = OptimizerRegistry()
def _register_defaults():
    default_registry.known.append("adamw")
_register_defaults()
`;
  const text = "from optimizers import default_registry\nprint(default_registry.known)";
  expect(withInstalled(text, { "optimizers.py": library }).output).toBe("['adamw']\n");
});

test("an installed module lists the names that nothing has used yet", () => {
  const text = "import tables\nprint([name for name in dir(tables) if name[0] != '_'])";
  expect(withInstalled(text, { "tables.py": "import os\nSIZE = 3\ndef load(): pass" }).output).toBe(
    "['SIZE', 'load', 'os']\n",
  );
});

test("installed code runs only the statements that a used name needs", () => {
  const library = `
print("import time")
UNUSED = print("unused")
TABLE = {"a": 1}
TABLE["b"] = 2
for key in "cd":
    TABLE.update({key: 0})
try:
    import absent
    FAST = True
except ImportError:
    FAST = False
def describe():
    """A docstring.
def not_a_definition(): pass
"""
    return sorted(TABLE), FAST
`;
  expect(withInstalled("import lib\nprint(lib.describe())", { "lib.py": library }).output).toBe(
    "(['a', 'b', 'c', 'd'], False)\n",
  );
});

test("a library's registration calls run before its functions", () => {
  const packages = {
    "blocks.py": "TABLE = {}\ndef register(name, cls):\n    TABLE[name] = cls",
    "net.py":
      "from blocks import TABLE, register\nclass Wide: pass\nregister('wide', Wide)\n\ndef build():\n    return TABLE['wide']",
  };
  expect(withInstalled("import net\nprint(net.build().__name__)", packages).output).toBe("Wide\n");
});

test("star imports and lazy-module listings resolve by name", () => {
  const packages = {
    "zoo/__init__.py":
      "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from .cat import *\n    from .dog import *\nelse:\n    _LazyModule()",
    "zoo/cat.py": "def cat():\n    return 'function'\nodd = 1",
    "zoo/dog.py": "class DogModel:\n    legs = 4",
  };
  const text = "import zoo\nprint(zoo.cat(), zoo.DogModel.legs, zoo.__dict__['odd'], hasattr(zoo, 'bird'))";
  expect(withInstalled(text, packages).output).toBe("function 4 1 False\n");
});

test("a user's module may share a name with the standard library", () => {
  const text = "import types, dataclasses\n@dataclasses.dataclass\nclass A:\n    x: int = types.mine\nprint(A())";
  expect(interpret(text, { "types.py": "mine = 1" }).output).toBe("A(x=1)\n");
});

test("an editable install is the user's code only in the script's own project", () => {
  const site = ".venv/lib/python3.12/site-packages";
  const files = {
    "pyproject.toml": "",
    "src/own/__init__.py": "print('own')",
    "vendor/setup.py": "",
    "vendor/other/__init__.py": "print('other')",
    [`${site}/editable.pth`]: "../../../../src\n../../../../vendor",
    [`${site}/plain.py`]: "print('plain')",
  };
  // Only the user's modules run whole when they are imported.
  expect(interpret("import own, other, plain", files).output).toBe("own\n");
});

test("blobfile reads local folders", () => {
  const text = `import blobfile as bf
print([bf.BlobFile(bf.join("texts", name)).read() for name in bf.listdir("texts")], bf.isdir("texts"))`;
  expect(interpret(text, { "texts/a.txt": "first" }).output).toBe("['first'] True\n");
});
