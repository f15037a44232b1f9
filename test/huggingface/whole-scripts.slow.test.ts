// What surrounds the training in real scripts: lost batches, reloading, demos and other libraries' tokenizers.
import { describe, expect, test } from "vitest";
import { temporaryProject } from "../support/project";
import { estimateText } from "./support";

const TINY = `import json, torch
from torch.utils.data import DataLoader
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer, LlamaConfig
from transformers import Trainer, TrainingArguments
config = LlamaConfig(hidden_size=64, intermediate_size=128, num_hidden_layers=1, num_attention_heads=2, vocab_size=200, pad_token_id=0)
`;
const SHOW_IDS =
  "model.model.embed_tokens.register_forward_pre_hook(lambda layer, inputs: print(tuple(inputs[0].shape)))";

describe("a batch that cannot be read", () => {
  test("takes the loader's size and the tokenizer's limit", () => {
    const result = estimateText(`${TINY}model = AutoModelForCausalLM.from_config(config).cuda()
${SHOW_IDS}
AutoTokenizer.from_pretrained("hub/llama", model_max_length=96)
train, held_out = DataLoader(torch.load("absent.pt"), 3), DataLoader(torch.load("absent.pt"), 50)
for batch in train:
    model(**{name: value.cuda() for name, value in batch.items()}).loss.backward()`);
    expect(new Set(result.printed.split("\n"))).toEqual(new Set(["(3, 96)"]));
    expect(result).toMatchObject({ status: "assumed", isTentative: true, gradientBytes: result.parameterBytes });
  });

  test("has a label for each sample in a classifier, and each of Trainer's own sizes", () => {
    const result = estimateText(`${TINY}model = AutoModelForSequenceClassification.from_config(config)
${SHOW_IDS}
max_length = 40
rows = torch.load("absent.pt")
options = dict(per_device_train_batch_size=2, per_device_eval_batch_size=5, eval_strategy="steps", max_steps=3)
Trainer(model, TrainingArguments("o", **options), train_dataset=rows, eval_dataset=rows).train()`);
    expect(result.printed).toMatch(/^\(2, 40\)[^]*\(5, 40\)\s+\(2, 40\)$/);
    expect(result).toMatchObject({ status: "assumed", possibleErrors: [] });
  });
});

test("Trainer's batch holds the longest row of a script's own dataset", () => {
  const result = estimateText(`${TINY}from transformers import DataCollatorForLanguageModeling
model, tokenizer = AutoModelForCausalLM.from_config(config), AutoTokenizer.from_pretrained("hub/words")
${SHOW_IDS}
class Texts(torch.utils.data.Dataset):
    def __init__(self): self.rows = [{"text": "goodness " * (90 if at == 17 else 5)} for at in range(40)]
    def __len__(self): return len(self.rows)
    def __getitem__(self, at): return {"input_ids": [1] * len(tokenizer.encode(self.rows[at]["text"]))}
collate = DataCollatorForLanguageModeling(tokenizer, mlm=False)
Trainer(model, TrainingArguments("o", max_steps=1), collate, Texts()).train()`);
  expect(result).toMatchObject({ printed: "(8, 180)", notes: ["The longest of all 40 rows stands for every row."] });
});

test("a pipeline's tokenizer has its encoder's vocabulary, and a word is a token", () => {
  const cwd = temporaryProject({ "sd/text_encoder/config.json": '{"vocab_size": 300}' });
  const text = `from transformers import CLIPTokenizer
tokenizer = CLIPTokenizer.from_pretrained("sd", subfolder="tokenizer")
print(tokenizer.add_tokens("<toy>"), len(tokenizer), len(tokenizer.encode("toy", add_special_tokens=False)))`;
  expect(estimateText(text, { cwd }).printed).toBe("1 301 1");
});

test("joined datasets keep their longest row", () => {
  const { printed } = estimateText(`from datasets import Dataset, concatenate_datasets
parts = [Dataset.from_list([{"text": "a" * length}]) for length in (3, 900, 20)]
joined = concatenate_datasets([part.add_column("extra", [None], feature=part.features["text"]) for part in parts])
print(len(joined), len(joined[0]["text"]))`);
  expect(printed).toBe("3 900");
});

describe("what the script saved can be loaded again", () => {
  test("a model, its tokenizer and an adapter, which keep nothing alive", () => {
    const result = estimateText(`${TINY}from peft import LoraConfig, PeftConfig, PeftModel, get_peft_model
model = AutoModelForCausalLM.from_config(config, dtype=torch.float16)
tokenizer = AutoTokenizer.from_pretrained("hub/llama", model_max_length=77)
Trainer(model, TrainingArguments("base"), processing_class=tokenizer).save_model()
get_peft_model(model, LoraConfig(r=4, target_modules=["q_proj"])).save_pretrained("./adapter/")
del model
model = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained("base"), "adapter").cuda()
print(model.dtype, PeftConfig.from_pretrained("adapter").r, AutoTokenizer.from_pretrained("base").model_max_length)`);
    expect(result).toMatchObject({ status: "complete", printed: "torch.float16 4 77" });
    const weights = 2 * 200 * 64 + 4 * 64 * 64 + 3 * 64 * 128 + 3 * 64;
    expect(result.parameterBytes).toBe(2 * weights + 4 * 2 * 4 * 64);
  });

  test("a pipeline, of whose steps two are run", () => {
    const result = estimateText(`from diffusers import DDIMPipeline, DDIMScheduler, DiffusionPipeline, UNet2DModel
unet = UNet2DModel(sample_size=16, block_out_channels=[32], down_block_types=["DownBlock2D"], up_block_types=["UpBlock2D"], layers_per_block=1)
DDIMPipeline(unet, DDIMScheduler()).save_pretrained("out")
pipeline = DiffusionPipeline.from_pretrained("out").to("cuda")
pipeline.unet.register_forward_pre_hook(lambda layer, inputs: print(tuple(inputs[0].shape)))
pipeline(3, num_inference_steps=500, output_type="np")`);
    expect(result).toMatchObject({ status: "complete", printed: "(3, 3, 16, 16)\n(3, 3, 16, 16)" });
  });

  test("a pipeline's LoRA, where another is listed as unread", () => {
    const loading = (folder) =>
      estimateText(`import torch
from diffusers import DiffusionPipeline
from diffusers.loaders import StableDiffusionLoraLoaderMixin
from diffusers.models.modeling_utils import ModelMixin
class Pipeline(DiffusionPipeline, StableDiffusionLoraLoaderMixin):
    def __init__(self):
        self.unet = ModelMixin()
        self.unet.layer = torch.nn.Linear(32, 32, bias=False)
Pipeline.save_lora_weights("out", unet_lora_layers={"down": torch.empty(4, 32), "up": torch.empty(32, 4)})
Pipeline().to("cuda").load_lora_weights("${folder}")`);
    expect(loading("out")).toMatchObject({ status: "complete", parameterBytes: 4 * (32 * 32 + 2 * 4 * 32) });
    expect(loading("someone/style").notes).toEqual([expect.stringContaining("LoRA's file is not read")]);
  });
});

test("Whisper generates for one window, up to its limit", () => {
  const result = estimateText(`import torch
from transformers import WhisperConfig, WhisperForConditionalGeneration
model = WhisperForConditionalGeneration(WhisperConfig(encoder_layers=1, decoder_layers=1)).cuda()
print(tuple(model.generate(torch.zeros(2, 80, 9000).cuda(), language="en").shape))`);
  expect(result).toMatchObject({ status: "complete", printed: "(2, 448)" });
});

test("a demo's handlers run with their controls' first values", () => {
  const result = estimateText(`import gradio as gr, torch
def draw(history, side):
    print(len(history))
    yield torch.empty(side, side, device="cuda")
with gr.Blocks() as demo:
    side = gr.Slider(256, 2048, value=1024)
    history = gr.State([])
    asked = gr.Button("Go").click(lambda text, old: old + [text], [gr.Textbox(), history], history)
    asked.then(draw, inputs=[history, side], outputs=gr.Image())
demo.queue().launch()`);
  expect(result).toMatchObject({ status: "assumed", printed: "1", peakAllocatedBytes: 4 * 1024 * 1024 });
});

test("FlashAttention's package keeps what PyTorch's kernel does", () => {
  const peakOf = (attention) =>
    estimateText(`import torch
from flash_attn import flash_attn_func, flash_attn_varlen_func
q, k, v = (torch.empty(1, 4096, 8, 64, dtype=torch.bfloat16, device="cuda", requires_grad=True) for _ in range(3))
${attention}.sum().backward()`).beforeBackwardBytes;
  const fused = peakOf("torch.nn.functional.scaled_dot_product_attention(*(x.transpose(1, 2) for x in (q, k, v)))");
  expect(fused).toBeGreaterThan(4 * 4096 * 8 * 64 * 2);
  expect(peakOf("flash_attn_func(q, k, v, causal=True)")).toBe(fused);
  expect(peakOf("flash_attn_varlen_func(q[0], k[0], v[0], None, None, 4096, 4096)")).toBe(fused);
});

test("other libraries' tokenizers give a count", () => {
  const { printed } = estimateText(`import sentencepiece, tiktoken, tokenizers, torch
print(len(tokenizers.Tokenizer.from_file("hub/words/tokenizer.json").encode("goodness " * 10).ids))
print(len(tiktoken.get_encoding("gpt2").encode("word" * 30)))
pieces = sentencepiece.SentencePieceProcessor(model_file="absent.model")
collate = lambda texts: torch.tensor([pieces.encode(text) for text in texts])[:, :100]
print(tuple(next(iter(torch.utils.data.DataLoader(open("absent.txt").readlines(), 2, collate_fn=collate))).shape))`);
  expect(printed).toBe("20\n30\n(2, 100)");
});

test("jsonargparse takes a subcommand's paths, and says what it rejects", () => {
  const text = `from pathlib import Path
from jsonargparse import CLI
def train(folder: Path, steps: int = 1): print(folder.name, steps)
def serve(port: int): pass
CLI([train, serve])`;
  expect(estimateText(text, { args: ["train", "runs/a", "--steps", "3"] }).printed).toBe("a 3");
  expect(estimateText(text, { args: ["train", "runs/a", "--steps", "x"] }).notes.join()).toMatch(/Parser key "steps"/);
});
