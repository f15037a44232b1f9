from deepspeed import get_accelerator as get_accelerator
