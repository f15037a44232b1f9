"""Which sampled regions hold an object depends on the data, but the sampler allows only so many."""

import _vramlens
import torch

__overlay__ = True

RoIHeads = _vramlens.installed(__name__).RoIHeads
_select = RoIHeads.select_training_samples


def _select_most_objects(self: torch.nn.Module, *samples: object) -> tuple[object, ...]:
    proposals, matches, labels, targets = _select(self, *samples)
    most = int(self.fg_bg_sampler.batch_size_per_image * self.fg_bg_sampler.positive_fraction)
    if self.has_mask() or self.has_keypoint():
        _vramlens.assume(
            f"{most} regions of each image are taken to hold an object: the most that the sampler allows, "
            "which a model reaches as it learns.",
            tentative=True,
        )
        labels = [(torch.arange(len(each), device=each.device) < most).long() for each in labels]
    return proposals, matches, labels, targets


RoIHeads.select_training_samples = _select_most_objects
