"""Runs the labelled Paddle files under real Paddle, and prints as JSON what each one's label rests on."""

import json
import os
import runpy
import sys
from pathlib import Path

CASES = Path(__file__).parent.parent / "fixtures" / "lint"
os.chdir(sys.argv[1])


def load(name):
    return runpy.run_path(str(CASES / f"{name}.py"))


seen = {}
# This one must come first: it sets its flags and then imports Paddle.
load("ok_paddle_flags_before_import")

import numpy as np  # noqa: E402
import paddle  # noqa: E402
from paddle import nn  # noqa: E402

FRACTION = "FLAGS_fraction_of_gpu_memory_to_use"
seen["flagBeforeImport"] = paddle.get_flags(FRACTION)[FRACTION]
load("paddle_flag_env_after_import")
seen["flagAfterImport"] = paddle.get_flags(FRACTION)[FRACTION]

# The CPU build has no GPU to select and no cache to empty.
paddle.set_device = lambda device: None
flushes = []
paddle.device.cuda.empty_cache = lambda: flushes.append(1)


class Probe(nn.Layer):
    """Notes whether each of its outputs has a graph."""

    def __init__(self, *_, **__):
        super().__init__()
        self.linear = nn.Linear(4, 4)
        self.recorded = []

    def forward(self, x, *_):
        out = self.linear(x.astype("float32"))
        self.recorded.append((self.training, not out.stop_gradient))
        return out


class Loader(list):
    def __call__(self):
        return self


def batches():
    return Loader((paddle.randn([2, 4]), paddle.randint(0, 4, [2])) for _ in range(3))


def graphs_in_eval(probe):
    return [has_graph for is_training, has_graph in probe.recorded if not is_training]


def tokenizer(texts, **_):
    return {"input_ids": [[1, 2, 3, 4]] * len(texts), "token_type_ids": [[0] * 4] * len(texts)}


net = Probe()
load("paddle_text_predict_function")["tag_reviews"](net, ["good"], tokenizer, "abcd")
seen["predictHasGraph"] = graphs_in_eval(net)

net = Probe()
paddle.vision.models.mobilenet_v2 = lambda **_: net
paddle.save(net.state_dict(), "signs.pdparams")
np.save("sign.npy", np.zeros(4))
load("paddle_infer_image_folder")["main"](".")
seen["folderHasGraph"] = graphs_in_eval(net)

net = Probe()
paddle.vision.models.resnet18 = lambda **_: net
paddle.vision.datasets.Cifar10 = lambda **_: paddle.io.TensorDataset([paddle.randn([2, 4]), paddle.randint(0, 4, [2])])
load("paddle_inline_validation_loop")
seen["validationHasGraph"] = sorted(set(graphs_in_eval(net)))

net = Probe()
load("ok_paddle_no_grad_decorator")["evaluate"](net, nn.CrossEntropyLoss(), paddle.metric.Accuracy(), batches())
seen["decoratedHasGraph"] = graphs_in_eval(net)

sizes = []
load("paddle_eval_logits_list_on_gpu")["Evaluator"](Probe(), lambda logits, _: sizes.append(len(logits))).run(batches())
seen["rowsCollected"] = sizes

load("paddle_empty_cache_per_batch")["read_lines"](Probe(), [(paddle.randn([1, 2, 4]),)] * 3, "abcd")
seen["flushesInThreeBatches"] = len(flushes)

totals = []
train = load("paddle_loss_total_in_while_loop")["train"]
train.__globals__["float"] = lambda total: totals.append(total) or 0.0
train(Probe(), [{"image": x, "mask": y} for x, y in batches()], nn.CrossEntropyLoss(), 3)
seen["totalHasGraph"] = not totals[0].stop_gradient

tabular = load("paddle_recompute_on_raw_input")["TabularNet"]()
tabular(paddle.randn([2, 20])).sum().backward()
seen["rawInputTrunkTrains"] = tabular.trunk[0].weight.grad is not None

stack = load("ok_paddle_recompute_after_trainable_layer")["Stack"]()
stack(paddle.randint(0, 300, [2, 3])).sum().backward()
seen["embeddedInputBlockTrains"] = stack.blocks[0][0].weight.grad is not None


class EnabledScaler(paddle.amp.GradScaler):
    """The real scaler switches itself off when it is made on a CPU."""

    def __init__(self, **options):
        place = paddle.base.framework._dygraph_tracer()._expected_place
        original = type(place).is_gpu_place
        type(place).is_gpu_place = lambda _: True
        try:
            super().__init__(**options)
        finally:
            type(place).is_gpu_place = original


paddle.amp.GradScaler = EnabledScaler
for key, name in [
    ("scalerWithoutUpdate", "paddle_scaler_never_updated"),
    ("scalerMinimize", "ok_paddle_scaler_minimize"),
]:
    try:
        load(name)["fit"](Probe(), batches(), 1)
        seen[key] = "ran"
    except RuntimeError as error:
        seen[key] = str(error)

lenet = paddle.Model(paddle.vision.models.LeNet())
paddle.save(lenet.network.state_dict(), "digits/final.pdparams")
digits = paddle.io.TensorDataset([paddle.randn([3, 1, 28, 28]), paddle.zeros([3])])
seen["highLevelPredictions"] = len(load("ok_paddle_high_level_predict")["predict"](digits))

print(json.dumps(seen), flush=True)
# After this mix of work, Paddle 3.3 waits forever on an OpenMP lock while it shuts down.
os._exit(0)
