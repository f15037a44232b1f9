"""A pipeline's denoising steps are alike, so only the first few are run."""

import inspect
import math
from functools import wraps

from _trainers import is_a

# The second runs beside what the first left.
_STEPS_RUN = 2
# An option named so acts at a certain step, or gives the steps itself.
_BY_STEP = ("callback", "timesteps", "sigmas", "denoising_")


def shorten_denoising(pipeline_class: type) -> None:
    call = vars(pipeline_class).get("__call__")
    if call is None or not pipeline_class.__module__.startswith("diffusers."):
        return

    @wraps(call)
    def call_briefly(*args: object, **options: object) -> object:
        parameters = inspect.signature(call).parameters
        if len(args) > len(parameters):
            return call(*args, **options)
        given = {**dict(zip(parameters, args, strict=False)), **options}
        is_by_step = any(name.startswith(_BY_STEP) and value is not None for name, value in given.items())
        values = {**{name: parameter.default for name, parameter in parameters.items()}, **given}
        # An image that is only partly noised skips the other steps.
        share = values.get("strength")
        most = math.ceil(_STEPS_RUN / share) if is_a(share, float) and 0 < share < 1 else _STEPS_RUN
        for name, steps in values.items():
            if name.endswith("num_inference_steps") and is_a(steps, int) and not is_by_step:
                given[name] = min(steps, most)
        return call(**given)

    pipeline_class.__call__ = call_briefly  # type: ignore[method-assign]
