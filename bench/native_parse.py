"""Prints the seconds that native tree-sitter takes to read and parse every Python file in a folder."""

import sys
import time
from pathlib import Path

import tree_sitter
import tree_sitter_python

parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))
paths = list(Path(sys.argv[1]).rglob("*.py"))
start = time.perf_counter()
for path in paths:
    parser.parse(path.read_bytes())
print(time.perf_counter() - start)
