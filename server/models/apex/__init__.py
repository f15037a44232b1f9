"""NVIDIA's apex is compiled. Its layers, optimizers and wrappers are modelled by PyTorch's own."""

from _optional import only_if_installed

only_if_installed("apex")
