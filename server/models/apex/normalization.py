"""Fused norms, which save what PyTorch's do."""

import _vramlens
from torch import nn

__flat__ = True
fused_layer_norm = _vramlens.import_module(__name__)
FusedLayerNorm = MixedFusedLayerNorm = nn.LayerNorm
FusedRMSNorm = MixedFusedRMSNorm = nn.RMSNorm
