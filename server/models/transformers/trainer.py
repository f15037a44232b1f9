"""`Trainer`: the same steps in the same order, through the methods that subclasses override.

Subclasses, such as TRL's, are read from the installed packages, and so are the methods that are not found here.
"""

import inspect
import math
from contextlib import nullcontext
from typing import Any

import _vramlens
import torch
from _trainers import is_a
from _trainers.tensors import move_to
from huggingface_hub._plumbing import always, nothing

from transformers._tokens import IGNORED_LABEL
from transformers._trainer_data import forward_parameters
from transformers._trainer_distributed import accelerator_for
from transformers._trainer_evaluation import Metrics, TrainerEvaluation
from transformers._trainer_optimizers import optimizer_for, parameter_groups
from transformers.data.data_collator import DataCollatorWithPadding, default_data_collator
from transformers.tokenization_utils_base import PreTrainedTokenizerBase
from transformers.training_args import TrainingArguments

__overlay__ = True

_InstalledTrainer: Any = _vramlens.installed("transformers.trainer").Trainer
# The first step makes the optimizer's state, and the second runs beside it.
_SETTLING_STEPS = 2


def _takes_keywords(parameters: Any) -> bool:
    return any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values())


def _count_argument(method: Any, count: Any) -> dict[str, Any]:
    """Overrides written for transformers before 4.46 do not take the count."""
    parameters = inspect.signature(method).parameters
    return {"num_items_in_batch": count} if "num_items_in_batch" in parameters or _takes_keywords(parameters) else {}


class Trainer(TrainerEvaluation, _InstalledTrainer):
    save_state = save_metrics = log = log_metrics = create_model_card = push_to_hub = nothing
    add_callback = remove_callback = pop_callback = create_scheduler = _save = _save_checkpoint = nothing
    is_world_process_zero = is_local_process_zero = always
    tokenizer: Any = None

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("trl."):
            from trl._trainers import adapt

            adapt(cls)
        elif cls.__module__.startswith("sentence_transformers."):
            from transformers._text_columns import give_text

            give_text(cls)

    def __init__(
        self,
        model: Any = None,
        args: Any = None,
        data_collator: Any = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        processing_class: Any = None,
        model_init: Any = None,
        compute_loss_func: Any = None,
        compute_metrics: Any = None,
        callbacks: Any = None,
        optimizers: Any = (None, None),
        optimizer_cls_and_kwargs: Any = None,
        preprocess_logits_for_metrics: Any = None,
        tokenizer: Any = None,
    ) -> None:
        self.args = args = TrainingArguments("tmp_trainer") if args is None else args
        self.model = self.model_wrapped = model = model_init() if model is None else model
        self.processing_class = self.tokenizer = tokenizer = tokenizer if processing_class is None else processing_class
        pads = isinstance(tokenizer, PreTrainedTokenizerBase)
        self.data_collator = data_collator or (DataCollatorWithPadding(tokenizer) if pads else default_data_collator)
        self.train_dataset, self.eval_dataset = train_dataset, eval_dataset
        self.compute_loss_func, self.compute_metrics = compute_loss_func, compute_metrics
        self.preprocess_logits_for_metrics = preprocess_logits_for_metrics
        self.optimizer, self.lr_scheduler = optimizers
        self.optimizer_cls_and_kwargs = optimizer_cls_and_kwargs
        self.state = _vramlens.import_module("transformers.trainer_callback").TrainerState()
        self.control = self.callback_handler = _vramlens.inert("callbacks")
        self.label_smoother: Any = None
        self.deepspeed: Any = None
        self.model_init, self.accelerator = model_init, accelerator_for(args)
        self.gather_function = self.accelerator.gather_for_metrics
        self._train_batch_size = args.per_device_train_batch_size
        self.current_gradient_accumulation_steps = args.gradient_accumulation_steps
        self.is_in_train = self._is_prepared = self.model_accepts_loss_kwargs = False
        self.is_deepspeed_enabled = self.accelerator.deepspeed_plugin is not None
        self.is_fsdp_enabled = self.accelerator.fsdp_plugin is not None
        if _vramlens.is_unknown(model):
            self.train = self.evaluate = self.predict = model  # type: ignore[method-assign]
            return
        parameters = forward_parameters(model)
        self.model_accepts_loss_kwargs = getattr(model, "accepts_loss_kwargs", _takes_keywords(parameters))
        if args.label_smoothing_factor:
            from transformers.trainer_pt_utils import LabelSmoother

            self.label_smoother = LabelSmoother(args.label_smoothing_factor)
        labels = [name for name in parameters if "label" in name or name.endswith("_positions")]
        self.label_names = args.label_names or labels
        if hasattr(args, "use_cache") and getattr(model, "config", None) is not None:
            model.config.use_cache = args.use_cache
        if not (hasattr(model, "hf_device_map") or self.is_deepspeed_enabled or self.is_fsdp_enabled):
            model.to(args.device)

    def save_model(self, output_dir: object = None, **options: object) -> None:
        for part, method in ((self.model, "_save_config"), (self.processing_class, "save_pretrained")):
            if not _vramlens.is_unknown(part):
                getattr(part, method, nothing)(output_dir or self.args.output_dir)

    def get_tp_size(self) -> int:
        return 1

    def create_optimizer(self, model: Any = None) -> Any:
        if self.optimizer is None:
            kind, options = self.optimizer_cls_and_kwargs or self.get_optimizer_cls_and_kwargs(self.args)
            options = dict(options)
            groups = options.pop("optimizer_dict", None) or options.pop("params", None)
            self.optimizer = kind(groups or parameter_groups(self.model, self.args.weight_decay), **options)
        return self.optimizer

    @staticmethod
    def get_optimizer_cls_and_kwargs(args: Any, model: Any = None) -> tuple[Any, dict[str, Any]]:
        return optimizer_for(args)

    def get_decay_parameter_names(self, model: Any) -> list[str]:
        return [name for name, parameter in model.named_parameters() if parameter.dim() > 1]

    def create_optimizer_and_scheduler(self, num_training_steps: Any) -> None:
        self.create_optimizer()

    def compute_loss_context_manager(self) -> Any:
        return nullcontext()

    autocast_smart_context_manager = compute_loss_context_manager

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        is_custom = "labels" in inputs and (self.compute_loss_func or self.label_smoother)
        labels = inputs.pop("labels") if is_custom else None
        if self.model_accepts_loss_kwargs and num_items_in_batch is not None:
            inputs = {**inputs, "num_items_in_batch": num_items_in_batch}
        outputs = model(**inputs)
        if self.compute_loss_func is not None:
            loss = self.compute_loss_func(outputs, labels, num_items_in_batch=num_items_in_batch)
        elif labels is not None:
            loss = self.label_smoother(outputs, labels)
        else:
            loss = outputs["loss"] if isinstance(outputs, dict) else outputs[0]
        return (loss, outputs) if return_outputs else loss

    def _loss_of(self, model: Any, inputs: Any, count: Any, **options: Any) -> Any:
        return self.compute_loss(model, inputs, **options, **_count_argument(self.compute_loss, count))

    def _get_num_items_in_batch(self, batch_samples: list[Any], device: Any) -> Any:
        labels = batch_samples[0].get("labels") if hasattr(batch_samples[0], "get") else None
        is_counted = self.model_accepts_loss_kwargs or self.compute_loss_func
        return labels.ne(IGNORED_LABEL).sum() if is_counted and is_a(labels, torch.Tensor) else None

    def training_step(self, model: Any, inputs: Any, num_items_in_batch: Any = None) -> Any:
        model.train()
        with self.compute_loss_context_manager():
            loss = self._loss_of(model, self._prepare_inputs(inputs), num_items_in_batch)
        loss = loss / self.args.gradient_accumulation_steps
        if self.is_deepspeed_enabled:
            model.backward(loss)
        else:
            self.accelerator.backward(loss)
        return loss.detach()

    def _prepare_model(self, is_training: bool) -> None:
        args, accelerator = self.args, self.accelerator
        if not is_training:
            if not self._is_prepared and not self.is_deepspeed_enabled:
                accelerator.prepare_model(self.model, evaluation_mode=True)
            return
        if args.gradient_checkpointing or getattr(args, "activation_checkpointing", False):
            self.model.gradient_checkpointing_enable(gradient_checkpointing_kwargs=args.gradient_checkpointing_kwargs)
        if getattr(args, "use_liger_kernel", False):
            from liger_kernel.transformers import _apply_liger_kernel_to_instance

            _apply_liger_kernel_to_instance(self.model, **(getattr(args, "liger_kernel_config", None) or {}))
        if self._is_prepared:
            return
        self._is_prepared = True
        if self.is_deepspeed_enabled:
            has_own = "optimizer" in accelerator.deepspeed_plugin.deepspeed_config
            self.deepspeed = accelerator._start_engine(self.model, None if has_own else self.create_optimizer())
            self.model_wrapped, self.optimizer = self.deepspeed, self.deepspeed.optimizer
        else:
            self.model_wrapped = accelerator.prepare(self.model)
            self.create_optimizer_and_scheduler(args.max_steps)
        if args.torch_compile:
            self.model_wrapped = torch.compile(self.model_wrapped)

    def _skip_micro_batches(self, count: int) -> None:
        """For a subclass that counts them."""

    def _optimizer_step(self, batch: Any) -> None:
        """Further micro-batches only repeat the second, whose gradients add to the first's."""
        model, accumulated = self.model_wrapped, self.args.gradient_accumulation_steps
        micro_batches = [move_to(batch, self.args.device) for _ in range(accumulated)]
        count = _count_argument(self.training_step, self._get_num_items_in_batch(micro_batches, self.args.device))
        if accumulated > 1:
            with self.accelerator.no_sync(model):
                self.training_step(model, micro_batches[0], **count)
            self._skip_micro_batches(accumulated - 2)
        self.training_step(model, micro_batches[-1], **count)
        if self.is_deepspeed_enabled:
            self.deepspeed.step()
        else:
            if self.args.max_grad_norm:
                torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.args.max_grad_norm)
            self.optimizer.step()
            self.model.zero_grad()
        self.state.global_step += 1

    def _step_count(self, batches: Any) -> Any:
        args = self.args
        if _vramlens.is_unknown(args.max_steps) or args.max_steps > 0:
            return args.max_steps
        return math.ceil(-(-batches // args.gradient_accumulation_steps) * args.num_train_epochs)

    def train(self, resume_from_checkpoint: Any = None, **options: Any) -> Any:
        loader = self.get_train_dataloader()
        self._prepare_model(True)
        self.is_in_train = True
        batch = self._first_batch(loader)
        count = self.state.max_steps = self._step_count(len(loader))
        evaluates = self.args.eval_strategy != "no"
        if getattr(self.args, "eval_on_start", False):
            self.evaluate()
        # Every evaluation is alike, so one is run, once training has settled.
        for step in _vramlens.indexed(lambda step: step, count):
            self._optimizer_step(batch)
            if evaluates and step + 1 == _SETTLING_STEPS:
                evaluates = False
                self.evaluate()
        if evaluates:
            self.evaluate()
        self.is_in_train = False
        output = _vramlens.import_module("transformers.trainer_utils").TrainOutput
        return output(self.state.global_step, _vramlens.inert("the training loss"), Metrics())
