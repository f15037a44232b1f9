"""Gives each causal language model under FOLDER/models, which has only its configuration, random 16-bit weights.

python random_weights.py FOLDER
"""

import sys
from pathlib import Path

import torch
from transformers import AutoConfig, AutoModelForCausalLM


def write_random_weights(folder: Path) -> None:
    for model in (folder / "models").iterdir():
        with torch.device("cuda"):
            AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(model), dtype=torch.bfloat16).save_pretrained(
                model
            )
    torch.cuda.empty_cache()


if __name__ == "__main__":
    write_random_weights(Path(sys.argv[1]))
