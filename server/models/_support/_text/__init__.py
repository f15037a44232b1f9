"""How many tokens a text becomes, for every library's tokenizer."""

import _vramlens

# Any id that no model treats as special.
ORDINARY_TOKEN = 100
# For text that the source does not show and nothing bounds.
USUAL_TOKENS = 512
# The fewest with which a loss over shifted labels still has work to do.
_FEWEST_TOKENS = 4
# A longer limit bounds nothing of use, and a run at that length would be slow.
_LONGEST_BOUND = 32768
# Characters of private use. The first is one token of unread text, and the second an unread piece of any length.
STAND_IN, UNREAD = "\ue000", "\ue001"
_OF_A_FIELD = "the column "

# The latest length that the program told a tokenizer to cut or pad to.
limits: list[int] = []


def unread_field(name: object) -> object:
    """What one row of an unread table holds under `name`."""
    return _vramlens.unknown(f"{_OF_A_FIELD}{name} comes from data")


def is_one_field(unknown: object) -> bool:
    return _vramlens.reason_of(unknown).startswith(_OF_A_FIELD)


def unread_length(chosen: int | None, limit: int, is_cut: bool) -> int:
    """The tokens in the longest unread text. `chosen` is a `max_length` that the program gave."""
    reason = "the text comes from data"
    if chosen is not None:
        count = _vramlens.guess_size(f"tokens:{chosen}", reason, chosen, high=chosen)
        _vramlens.assume(f"The longest text is taken to reach max_length, {chosen} tokens.")
    else:
        high = limit if is_cut and limit <= _LONGEST_BOUND else None
        count = _vramlens.guess_size("tokens", reason, min(limit, USUAL_TOKENS), high=high)
        _vramlens.assume(f"Each text is taken to be {count} tokens long. Pass max_length to set it.")
    return min(max(count, _FEWEST_TOKENS), chosen or limit)
