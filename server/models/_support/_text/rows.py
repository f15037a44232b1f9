"""Finding the longest of a dataset's rows, which sets the peak once texts are padded to it."""

import _vramlens

# Each costs some dozens of steps. In a larger table, about one row in this many is longer than the one found.
_ROWS_SEEN = 1000


def row_size(value: object) -> int:
    if _vramlens.is_unknown(value):
        return 0
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple)) and value and not isinstance(value[0], (int, float)):
        return sum(map(row_size, value))
    return len(value) if isinstance(value, (str, list, tuple)) or getattr(value, "ndim", 0) == 1 else 0  # type: ignore[arg-type]


def longest_row(dataset: object, count: int) -> int | None:
    """Its index, by the lists of `count` items that the dataset holds. None if they show no difference."""
    held = [dataset] if isinstance(dataset, list) else getattr(dataset, "__dict__", {}).values()
    lists = [each for each in held if not _vramlens.is_unknown(each) and isinstance(each, list)]
    tables = [each for each in lists if not _vramlens.is_unknown(len(each)) and len(each) == count]
    seen = range(0, count if tables else 0, -(-count // _ROWS_SEEN) or 1)
    sizes = [sum([row_size(table[index]) for table in tables]) for index in seen]
    if not sizes or min(sizes) == max(sizes):
        return None
    among = f"all {count}" if len(seen) == count else f"{len(seen)} of the {count}"
    _vramlens.assume(f"The longest of {among} rows stands for every row.")
    return seen[sizes.index(max(sizes))]
