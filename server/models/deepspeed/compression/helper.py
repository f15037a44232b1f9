from torch.nn import Module

recursive_getattr = Module.get_submodule
recursive_setattr = Module.set_submodule
