"""Where the registry was before timm 0.8."""

from timm.models._registry import is_model as is_model
from timm.models._registry import list_models as list_models
from timm.models._registry import model_entrypoint as model_entrypoint

__overlay__ = True
