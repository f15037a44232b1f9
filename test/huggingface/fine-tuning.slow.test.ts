import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fix } from "../../server/analysis/fix";
import { diskFiles } from "../../server/workspace/files";
import { temporaryProject } from "../support/project";
import { python } from "../support/python";
import { estimateText, FIXTURES, percentOff } from "./support";

const SMALL = `import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, Trainer, TrainingArguments
config = LlamaConfig(hidden_size=512, intermediate_size=2048, num_hidden_layers=1, num_attention_heads=8, vocab_size=1000)
`;
const LINEAR_WEIGHTS = 4 * 512 * 512 + 3 * 512 * 2048;
const training = (
  options,
  dtype = "float32",
) => `${SMALL}model = AutoModelForCausalLM.from_config(config, dtype=torch.${dtype})
rows = [{"input_ids": [1] * 512, "labels": [1] * 512}] * 64
Trainer(model, TrainingArguments("o", max_steps=2, ${options}), train_dataset=rows).train()`;

test("the micro-batches that a Trainer gathers for one step are no growth", () => {
  const text = training("gradient_accumulation_steps=8").replace("max_steps=2", "max_steps=20");
  expect(estimateText(text)).toMatchObject({ status: "complete", growthBytesPerStep: 0 });
});

test("a part of an epoch that is less than one step still takes a step", () => {
  const text = training("gradient_accumulation_steps=8").replace("max_steps=2", "num_train_epochs=0.5");
  expect(estimateText(text.replace(/^Trainer.*/m, "print($&.global_step)")).printed).toBe("1");
});

test("accumulation is refused where the run only evaluates", () => {
  const text = training("per_device_eval_batch_size=16, gradient_accumulation_steps=2").replace(
    "train_dataset=rows).train()",
    "eval_dataset=rows).evaluate()",
  );
  const cwd = temporaryProject({ "main.py": text });
  const request = {
    file: join(cwd, "main.py"),
    cwd,
    args: [],
    env: {},
    gpu: "h100",
    gpuCount: 1,
    device: "gpu",
    python,
  };
  expect(fix(request, diskFiles, ["accumulate"]).refused?.reason).toBe("the estimate reaches no backward pass");
});

describe("the launcher's variables", () => {
  test.each([
    [{ ACCELERATE_MIXED_PRECISION: "bf16" }, "bf16=True"],
    [
      { ACCELERATE_USE_FSDP: "true", FSDP_VERSION: "2", FSDP_AUTO_WRAP_POLICY: "TRANSFORMER_BASED_WRAP" },
      "fsdp='full_shard'",
    ],
    [
      { ACCELERATE_USE_DEEPSPEED: "true", ACCELERATE_DEEPSPEED_ZERO_STAGE: "1" },
      "deepspeed={'zero_optimization': {'stage': 1}}",
    ],
  ])("%j do what %s does", (env, options) => {
    const launched = estimateText(training(""), { env, gpuCount: 2 });
    expect(launched.peakAllocatedBytes).toBe(estimateText(training(options), { gpuCount: 2 }).peakAllocatedBytes);
    expect(launched.peakAllocatedBytes).not.toBe(estimateText(training(""), { gpuCount: 2 }).peakAllocatedBytes);
  });
});

describe("text on disk", () => {
  const rows = [10, 300, 40].map((count, label) => JSON.stringify({ text: "goodness ".repeat(count), label }));
  const cwd = temporaryProject({ "rows.jsonl": rows.join("\r\n"), "broken.jsonl": "{" });
  const lengthOf = (file, more = "") =>
    estimateText(
      `${SMALL}from datasets import load_dataset
tokenizer = AutoTokenizer.from_pretrained(${JSON.stringify(join(FIXTURES, "hub/words"))})
rows = load_dataset("json", data_files="${file}", split="train").map(lambda row: tokenizer(row["text"]))${more}
print(len(rows[0]["input_ids"]), rows.unique("label"))`,
      { cwd },
    );

  test.each([
    ["rows.jsonl", "", "600 [0, 1, 2]", /longest row/],
    ["rows.jsonl", ".filter(lambda row: len(row['input_ids']) < 100)", "80 [0, 1, 2]", /longest row/],
    ["broken.jsonl", "", "512 [0, 1]", /taken to be 512 tokens/],
  ])("%s%s", (file, more, printed, note) => {
    const result = lengthOf(file, more);
    expect(result.printed).toBe(printed);
    expect(result.notes.join()).toMatch(note);
  });
});

test("unread preferences fill max_length, which bounds the peak", () => {
  const result = estimateText(`${SMALL}from datasets import load_dataset
from trl import DPOConfig, DPOTrainer
model, reference = (AutoModelForCausalLM.from_config(config) for _ in range(2))
model.model.embed_tokens.register_forward_pre_hook(lambda layer, inputs: print(tuple(inputs[0].shape)))
arguments = DPOConfig("o", per_device_train_batch_size=3, max_length=256, max_steps=1)
rows, tokenizer = load_dataset("me/preferences", split="train"), AutoTokenizer.from_pretrained("hub/llama")
DPOTrainer(model, reference, args=arguments, train_dataset=rows, processing_class=tokenizer).train()`);
  expect(result.printed).toMatch(/^\(6, 256\)/);
  expect(result).toMatchObject({ status: "assumed", fits: true, isTentative: false, possibleErrors: [] });
});

test("a vision-language model's unread dataset holds images", () => {
  const result = estimateText(`from datasets import load_dataset
from trl import SFTConfig, SFTTrainer
trainer = SFTTrainer("hub/llava", SFTConfig("o", max_length=None), train_dataset=load_dataset("me/pictures", split="train"))
batch = next(iter(trainer.get_train_dataloader()))
print(tuple(batch["pixel_values"].shape), int((batch["input_ids"][0] == 7).sum()))`);
  expect(result.printed).toBe("(8, 3, 336, 336) 576");
});

test("a vision-language model generates after its image", () => {
  const result = estimateText(`from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor
model = AutoModelForImageTextToText.from_pretrained("hub/qwen-vl", device_map="cuda")
inputs = AutoProcessor.from_pretrained("hub/qwen-vl")(text="<image>", images=Image.new("RGB", (112, 56)), return_tensors="pt")
print(int((inputs["input_ids"] == 7).sum()))
model.generate(**inputs.to("cuda"), max_new_tokens=8)`);
  expect(result).toMatchObject({ printed: "8", status: "complete" });
});

test("a speech model's unread labels stay within its limit", () => {
  const text = `${SMALL}print(len(AutoTokenizer.from_pretrained("hub/whisper")(open("absent.txt").read()).input_ids))`;
  expect(estimateText(text).printed).toBe("448");
});

describe("quantized weights", () => {
  test("include experts that are stored as one tensor", () => {
    const load = (options) =>
      estimateText(`${SMALL}from transformers import Mxfp4Config
model = AutoModelForCausalLM.from_pretrained("hub/mixtral", device_map="cuda", ${options})
print(sum(weight.numel() for weight in model.parameters() if weight.dim() == 3))
with torch.no_grad():
    model(torch.ones(1, 8, dtype=torch.long, device="cuda"))`);
    const [whole, packed] = [
      load("quantization_config=Mxfp4Config(dequantize=True)"),
      load("quantization_config=Mxfp4Config()"),
    ];
    expect(whole.parameterBytes - packed.parameterBytes).toBe(Number(whole.printed) * (2 - 1 / 2 - 1 / 32));
    expect([whole.status, packed.status, packed.possibleErrors]).toEqual(["complete", "assumed", []]);
  });

  test("of torchao", () => {
    const result = estimateText(`${SMALL}from torchao.quantization import Int8WeightOnlyConfig, quantize_
model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
quantize_(model, Int8WeightOnlyConfig())
model.cuda()`);
    expect(percentOff(result.parameterBytes, LINEAR_WEIGHTS + 3 * 1000 * 512)).toBeLessThan(1);
  });
});

test("an offloaded model is on the GPU one layer at a time", () => {
  const decode = (placing) =>
    estimateText(`import torch
from diffusers import AutoencoderKL
vae = AutoencoderKL.from_pretrained("hub/vae")
${placing}
with torch.no_grad():
    vae.decode(torch.zeros(1, vae.config.latent_channels, 2, 2, device="cuda"))`);
  const offloaded = decode("vae.enable_group_offload('cuda', offload_type='leaf_level')");
  expect(offloaded).toMatchObject({ status: "complete" });
  expect(offloaded.peak?.breakdown.parameter).toBeLessThan(decode("vae.cuda()").parameterBytes / 4);
});

test("pipeline() generates in batches", () => {
  const result = estimateText(`import transformers
pipe = transformers.pipeline("text-generation", model="hub/llama", tokenizer="hub/words", batch_size=4)
pipe.model.model.embed_tokens.register_forward_pre_hook(lambda layer, inputs: print(tuple(inputs[0].shape)))
pipe(["question", "goodness " * 20] * 8, max_new_tokens=1)`);
  expect(result).toMatchObject({ printed: "(4, 40)", status: "complete" });
});

test("sentence-transformers trains on pairs, cut to the length that the encoder's own settings name", () => {
  const modules = ["Transformer", "Pooling", "Normalize"].map((kind, idx) => ({
    idx,
    name: `${idx}`,
    path: idx === 0 ? "" : `${idx}_${kind}`,
    type: `sentence_transformers.models.${kind}`,
  }));
  const settings = {
    "config.json": { model_type: "bert", vocab_size: 1000, hidden_size: 48, num_hidden_layers: 1 },
    "modules.json": modules,
    "sentence_bert_config.json": { max_seq_length: 96 },
    "1_Pooling/config.json": { word_embedding_dimension: 48, pooling_mode_mean_tokens: true },
  };
  const cached = Object.entries(settings).map(([name, value]) => [
    `hub/models--me--encoder/snapshots/main/${name}`,
    JSON.stringify(value),
  ]);
  const result = estimateText(
    `from datasets import load_dataset
from sentence_transformers import SentenceTransformer, SentenceTransformerTrainer, SentenceTransformerTrainingArguments
from sentence_transformers.losses import MultipleNegativesRankingLoss
model = SentenceTransformer("me/encoder")
model[0].auto_model.embeddings.word_embeddings.register_forward_pre_hook(lambda layer, inputs: print(inputs[0].shape[1]))
arguments = SentenceTransformerTrainingArguments("o", per_device_train_batch_size=4, max_steps=1)
pairs = load_dataset("me/pairs", split="train").select_columns(["anchor", "positive"])
SentenceTransformerTrainer(model, arguments, train_dataset=pairs, loss=MultipleNegativesRankingLoss(model)).train()`,
    { env: { HF_HOME: temporaryProject(Object.fromEntries(cached)) } },
  );
  expect(result.printed).toMatch(/^96$/m);
  expect(result).toMatchObject({ status: "assumed", isTentative: false, possibleErrors: [] });
  // Only the pooler, whose output the encoder does not use, gets no gradient.
  expect(percentOff(result.gradientBytes, result.parameterBytes - 4 * 48 * 49)).toBeLessThan(1);
  expect(result.optimizerBytes).toBeGreaterThanOrEqual(2 * result.gradientBytes);
});

test.each([
  ["unsloth", "from unsloth import FastLanguageModel", /Unsloth is not followed/],
  ["vllm", "from vllm import LLM", /vLLM is not followed/],
])("says that %s is not followed, unless the script does without it", (name, line, note) => {
  expect(estimateText(line).notes.join()).toMatch(note);
  expect(estimateText(`try:\n    import ${name}\nexcept ImportError:\n    print("absent")`).printed).toBe("absent");
});

test("a plain tokenizer takes one row's unread text for a sample, and a whole column's for a corpus", () => {
  const result = estimateText(`from datasets import load_dataset
from tokenizers import Tokenizer
rows, tokenizer = load_dataset("me/texts", split="train"), Tokenizer.from_file("hub/words/tokenizer.json")
print(len(tokenizer.encode(f"Question: {rows[0]['text']}").ids), len(tokenizer.encode(" ".join(rows["text"])).ids))`);
  expect(result.printed).toBe("512 <unknown>");
});

test("a tokenizer whose files are missing has no limit to size a tensor by", () => {
  const result = estimateText(`${SMALL}tokenizer = AutoTokenizer.from_pretrained("me/absent")
ids = torch.zeros(tokenizer.model_max_length, device="cuda")`);
  expect(result).toMatchObject({ status: "partial", fits: null });
  expect(result.assumptions[0].remedy).toEqual({ kind: "downloadConfig", model: "me/absent" });
});

test("the unknown number of a dataset's rows is guessed where it sizes a tensor", () => {
  const result = estimateText(`import torch
from datasets import load_dataset
losses = torch.zeros(len(load_dataset("me/texts", split="test")), device="cuda")`);
  expect(result.status).toBe("assumed");
  expect(result.notes).toEqual([expect.stringMatching(/taken to be \d+: the number of rows/)]);
});
