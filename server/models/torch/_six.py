"""Names that PyTorch dropped in 1.9 and 2.0, and that older projects import."""

import collections.abc
import math

container_abcs = collections.abc
inf, nan = math.inf, math.nan
string_classes, int_classes = (str, bytes), int
PY3 = True
