"""The real Lightning sets the rank on this package's decorator when it is imported."""

import _vramlens

__overlay__ = True

rank_zero_only = _vramlens.installed(__name__).rank_zero_only
rank_zero_only.rank = 0
