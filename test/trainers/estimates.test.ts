import { describe, expect, test } from "vitest";
import { estimateText } from "../support/estimate";
import { CASES, estimateCase, firstDifference } from "../tensor/traces";

const WIDTH = 2048;
const WEIGHT_BYTES = 4 * WIDTH * WIDTH * 4;
const DATA = `import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

def layers(width=${WIDTH}):
    return nn.Sequential(*[nn.Linear(width, width, bias=False) for _ in range(4)])

def data(size=64, count=100_000):
    return DataLoader(TensorDataset(torch.randn(count, ${WIDTH})), batch_size=size)

class Stream(torch.utils.data.IterableDataset):
    def __iter__(self):
        while True:
            yield (torch.randn(${WIDTH}),)
`;
const MODULE = `${DATA}
import pytorch_lightning as pl

class Net(pl.LightningModule):
    def __init__(self, width=${WIDTH}):
        super().__init__()
        self.save_hyperparameters()
        self.net = layers(self.hparams.width)
        self.kept = []

    def training_step(self, batch, batch_idx):
        return self.net(batch[0]).sum()

    def validation_step(self, batch, batch_idx):
        return self.net(batch[0])

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())
`;

function complete(text, others = {}, request = {}) {
  const result = estimateText(text, others, request);
  expect(result.assumptions).toEqual([]);
  return result;
}

const fit = (options, loaders = "data()", request = {}) =>
  complete(`${MODULE}\npl.Trainer(${options}).fit(Net(), ${loaders})`, {}, request);

describe("Lightning", () => {
  const measured = CASES.find(({ name }) => name === "lightning");

  test("matches a run measured on a GPU", () => {
    const result = estimateCase(measured, 6);
    expect(result.status).toBe("complete");
    for (const field of ["peakAllocatedBytes", "beforeBackwardBytes", "peakReservedBytes", "optimizerBytes"]) {
      expect(result[field] / measured.measured[field], field).toBeCloseTo(1, 3);
    }
    expect(firstDifference(measured, 2)).toBeUndefined();
  });

  test.each([
    ["accumulate_grad_batches=64", "data()"],
    ["accumulate_grad_batches=64, max_steps=100_000", "DataLoader(Stream(), 64)"],
    ["gpus=1, precision=16, max_epochs=-1", "data()"],
    ["gradient_clip_val=0.5, val_check_interval=0.25", "data(), data()"],
  ])("reaches the optimizer with %s", (options, loaders) => {
    expect(fit(options, loaders)).toMatchObject({ parameterBytes: WEIGHT_BYTES, optimizerBytes: 2 * WEIGHT_BYTES });
  });

  test.each(["bf16-mixed", "32-true"])(
    "samples that cannot be read are sized by the first layer in %s",
    (precision) => {
      const loader = "DataLoader(__import__('pickle').load(open('absent', 'rb')), 64)";
      const result = estimateText(`${MODULE}\npl.Trainer(precision="${precision}").fit(Net(), ${loader}, ${loader})`);
      expect(result).toMatchObject({ status: "assumed", optimizerBytes: 2 * WEIGHT_BYTES });
    },
  );

  test("true half precision halves the weights", () => {
    expect(fit("precision='bf16-true'").parameterBytes).toBe(WEIGHT_BYTES / 2);
  });

  test.each(["", "check_val_every_n_epoch=50", "val_check_interval=1000"])(
    "validation can set the peak: %s",
    (when) => {
      const { peakAllocatedBytes } = fit(`num_sanity_val_steps=0, ${when}`, "data(), data(50_000)");
      // The batch and two activations, beside the weights and the optimizer's state.
      expect(peakAllocatedBytes).toBeGreaterThan(3 * 50_000 * WIDTH * 4 + 3 * WEIGHT_BYTES);
    },
  );

  test("outputs kept for the end of an epoch add up", () => {
    const keeping = MODULE.replace("return self.net(batch[0])\n", "self.kept.append(self.net(batch[0]))\n");
    const { peakAllocatedBytes } = estimateText(`${keeping}\npl.Trainer(max_epochs=1).fit(Net(), data(), data(100))`);
    expect(peakAllocatedBytes).toBeGreaterThan(100_000 * WIDTH * 4 + 3 * WEIGHT_BYTES);
  });

  test.each([
    [".sum()", "complete"],
    ["", "partial"],
  ])("stacking outputs%s over data of unknown length is %s", (reduction, status) => {
    const hooks = `self.kept.append(self.net(batch[0])${reduction})

    def on_validation_epoch_end(self):
        self.log("mean", torch.stack(self.kept).mean())
        self.kept.clear()
`;
    const text = MODULE.replace("return self.net(batch[0])\n", hooks);
    const ending = "pl.Trainer(max_epochs=2).fit(Net(), data(), DataLoader(Stream(), 8))";
    expect(estimateText(`${text}\n${ending}`).status).toBe(status);
  });

  test("a branch that waits for a late step is reached", () => {
    const late = "if self.global_step == 70_000:\n            torch.empty(2**32, device=self.device)\n        return";
    const text = MODULE.replace("return self.net(batch[0]).sum", `${late} self.net(batch[0]).sum`);
    const { peakAllocatedBytes } = complete(`${text}\npl.Trainer(max_epochs=1).fit(Net(), data(1))`);
    expect(peakAllocatedBytes).toBeGreaterThan(2 ** 34);
  });

  test("loggers, callbacks and metrics change nothing, whatever path they come by", () => {
    const text = MODULE.replace("self.kept = []", "self.accuracy = MulticlassAccuracy(3)").replace(
      "return self.net(batch[0]).sum()",
      `self.log("a", self.accuracy(batch[0], batch[0]) + torchmetrics.functional.accuracy(batch[0], batch[0]))
        self.logger.experiment.add_image("x", batch[0])
        return self.net(batch[0]).sum()`,
    );
    const result = complete(`import torchmetrics
from torchmetrics.classification import MulticlassAccuracy
from lightning.pytorch.callbacks.early_stopping import EarlyStopping
from pytorch_lightning.loggers.wandb import WandbLogger
from pytorch_lightning.utilities.rank_zero import rank_zero_info, rank_zero_only
${text}
pl.seed_everything(1)
best = pl.callbacks.ModelCheckpoint(monitor="a")
trainer = pl.Trainer(logger=WandbLogger(), callbacks=[best, EarlyStopping("a")])
rank_zero_only(trainer.fit)(Net(), data())
rank_zero_info(best.best_model_path)`);
    expect(result.peakAllocatedBytes).toBe(fit("").peakAllocatedBytes);
  });

  test.each([
    ["a model", "import missing\npl.Trainer().fit(missing.Net(), data())"],
    ["a loss", "import wandb\nNet.training_step = lambda *_: wandb.loss\npl.Trainer().fit(Net(), data())"],
  ])("%s that is not known never gives a confident figure", (_, ending) => {
    expect(estimateText(`${MODULE}\n${ending}`).assumptions.map(({ kind }) => kind)).toContain("skipped");
  });

  test("Hydra finds the trainer and its callbacks by their full paths", () => {
    const text = `${MODULE}
from hydra.utils import instantiate
from omegaconf import OmegaConf

instantiate(OmegaConf.load("trainer.yaml")).fit(model=Net(), train_dataloaders=data(), ckpt_path=None)`;
    const config = `_target_: lightning.pytorch.trainer.Trainer
precision: bf16-true
devices: [0]
logger: {_target_: lightning.pytorch.loggers.csv_logs.CSVLogger}
callbacks:
  - {_target_: lightning.pytorch.callbacks.RichModelSummary, max_depth: -1}
  - {_target_: pytorch_lightning.callbacks.model_checkpoint.ModelCheckpoint}`;
    expect(complete(text, { "trainer.yaml": config }).optimizerBytes).toBe(WEIGHT_BYTES);
  });

  test("the command-line interface reads a file, overrides and links", () => {
    const text = `${MODULE}
from lightning.pytorch.cli import LightningCLI

class Data(pl.LightningDataModule):
    def __init__(self, size, width):
        self.size = size

    def train_dataloader(self):
        return data(self.size)

class Interface(LightningCLI):
    def add_arguments_to_parser(self, parser):
        parser.link_arguments("data.width", "model.width")

Interface(Net, Data)`;
    const config = `data: {size: 8, width: ${WIDTH}}\nmodel: {width: 1}\ntrainer: {precision: bf16-true}`;
    const result = complete(text, { "run.yaml": config }, { args: ["fit", "-c", "run.yaml", "--data.size=32"] });
    expect(result).toMatchObject({ parameterBytes: WEIGHT_BYTES / 2, batch: { size: 32 } });
  });

  test("replicas add a copy of the gradients, and shards divide the optimizer's state", () => {
    const onFour = (strategy) =>
      estimateText(`${MODULE}\npl.Trainer(devices=4, strategy="${strategy}").fit(Net(), data())`);
    const extra = onFour("ddp").peakAllocatedBytes - fit("").peakAllocatedBytes;
    expect(extra / WEIGHT_BYTES).toBeCloseTo(1, 1);
    for (const strategy of ["fsdp", "deepspeed_stage_2"]) {
      const { optimizerBytes, status } = onFour(strategy);
      expect(status, strategy).not.toBe("partial");
      expect(optimizerBytes, strategy).toBeGreaterThanOrEqual(WEIGHT_BYTES / 2);
      expect(optimizerBytes, strategy).toBeLessThan(WEIGHT_BYTES);
    }
  });
});

describe("Accelerate", () => {
  const script = (options, loader = "data()") => `${DATA}
from accelerate import Accelerator, DeepSpeedPlugin, FullyShardedDataParallelPlugin

accelerator = Accelerator(${options})
model = layers()
model, optimizer, loader = accelerator.prepare(model, torch.optim.Adam(model.parameters()), ${loader})
for epoch in range(3):
    for (x,) in loader:
        with accelerator.accumulate(model):
            accelerator.backward(model(x.to(next(model.parameters()).dtype)).sum())
            optimizer.step()
            optimizer.zero_grad()
        accelerator.log({"loss": accelerator.gather(x[0]).mean().item()})
accelerator.save_model(accelerator.unwrap_model(model), "out")`;

  test("costs what the same loop costs without it", () => {
    const plain = complete(`${DATA}
model = layers().cuda()
optimizer = torch.optim.Adam(model.parameters())
for (x,) in data():
    x = x.cuda()
    model(x).sum().backward()
    optimizer.step()
    optimizer.zero_grad()`);
    expect(complete(script("")).peakAllocatedBytes).toBe(plain.peakAllocatedBytes);
  });

  test.each(["data()", "DataLoader(Stream(), 64)"])("reaches a step after long accumulation over %s", (loader) => {
    const result = complete(script("gradient_accumulation_steps=128, mixed_precision='fp16'", loader));
    expect(result.optimizerBytes).toBe(2 * WEIGHT_BYTES);
  });

  test("samples that cannot be read are sized by the first layer", () => {
    const result = estimateText(script("", "DataLoader(__import__('pickle').load(open('absent', 'rb')), 64)"));
    expect(result).toMatchObject({ status: "assumed", optimizerBytes: 2 * WEIGHT_BYTES });
  });

  test("uses every GPU of the machine", () => {
    const onFour = (options) => estimateText(script(options), {}, { gpuCount: 4 });
    const extra = onFour("").peakAllocatedBytes - complete(script("")).peakAllocatedBytes;
    expect(extra / WEIGHT_BYTES).toBeCloseTo(1, 1);
    for (const plugin of ["fsdp_plugin=FullyShardedDataParallelPlugin()", "deepspeed_plugin=DeepSpeedPlugin()"]) {
      const { optimizerBytes, status } = onFour(plugin);
      expect(status, plugin).not.toBe("partial");
      expect(optimizerBytes, plugin).toBeGreaterThanOrEqual(WEIGHT_BYTES / 2);
      expect(optimizerBytes, plugin).toBeLessThan(WEIGHT_BYTES);
    }
  });
});
