"""Wraps a trainer's model for DDP, FSDP or DeepSpeed, as the first of its ranks."""

import json
from functools import partial
from typing import Any

import torch

from transformers.training_args import option_text


def _read_settings(given: Any) -> dict[str, Any]:
    if isinstance(given, str):
        with open(given) as file:
            return dict(json.load(file))
    return dict(given or {})


def _without_auto(settings: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in settings.items() if value != "auto"}
    return {name: _without_auto(value) if isinstance(value, dict) else value for name, value in kept.items()}


def _use_deepspeed(trainer: Any) -> None:
    import deepspeed

    args = trainer.args
    settings = _without_auto(_read_settings(args.deepspeed))
    for precision in ("bf16", "fp16"):
        settings.setdefault(precision, {}).setdefault("enabled", bool(getattr(args, precision)))
    # The trainer steps the engine once its own micro-batches are done.
    settings.update(train_micro_batch_size_per_gpu=args.per_device_train_batch_size, gradient_accumulation_steps=1)
    settings.pop("train_batch_size", None)
    # Under stage 3, Transformers builds the model already partitioned.
    deepspeed.zero.Init(module=trainer.model)
    trainer.model_wrapped, trainer.optimizer, _, _ = deepspeed.initialize(
        model=trainer.model,
        optimizer=None if "optimizer" in settings else trainer.create_optimizer(),
        model_parameters=[parameter for parameter in trainer.model.parameters() if parameter.requires_grad],
        config=settings,
    )
    trainer.deepspeed = trainer.model_wrapped


def _use_fsdp(trainer: Any) -> None:
    from torch.distributed import fsdp
    from torch.distributed.fsdp.wrap import transformer_auto_wrap_policy

    args, model = trainer.args, trainer.model
    options = " ".join(str(option_text(each)) for each in args.fsdp) if isinstance(args.fsdp, list) else str(args.fsdp)
    names = _read_settings(args.fsdp_config).get("transformer_layer_cls_to_wrap")
    names = names or getattr(model, "_no_split_modules", None) or ()
    layers = {type(layer) for layer in model.modules() if type(layer).__name__ in names}
    dtype = torch.bfloat16 if args.bf16 else torch.float16 if args.fp16 else None
    strategy = next((name for name in ("shard_grad_op", "no_shard") if name in options), "full_shard")
    trainer.model_wrapped = fsdp.FullyShardedDataParallel(
        model,
        sharding_strategy=getattr(fsdp.ShardingStrategy, strategy.upper()),
        auto_wrap_policy=partial(transformer_auto_wrap_policy, transformer_layer_cls=layers),
        mixed_precision=dtype and fsdp.MixedPrecision(dtype, dtype, dtype),
        cpu_offload=fsdp.CPUOffload("offload" in options),
        device_id=0,
        use_orig_params=True,
    )


def distribute(trainer: Any) -> None:
    if not torch.distributed.is_initialized():
        torch.distributed.init_process_group("nccl")
    if trainer.is_deepspeed_enabled:
        _use_deepspeed(trainer)
        return
    if trainer.is_fsdp_enabled:
        _use_fsdp(trainer)
    else:
        trainer.model_wrapped = torch.nn.parallel.DistributedDataParallel(trainer.model, device_ids=[0])
    trainer.create_optimizer_and_scheduler(trainer.args.max_steps)
