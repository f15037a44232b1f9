import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { temporaryProject } from "../support/project";
import { estimateScript, estimateText, FIXTURES, percentOff } from "./support";

const MIB = 2 ** 20;
/** Of hub/llama, as real transformers counts them. */
const LLAMA = { parameters: 86_910_720, layers: 6, linearWeights: 37_748_736, keyValueWidth: 256 };
const LLAMA_CONFIG = readFileSync(join(FIXTURES, "hub/llama/config.json"), "utf8");
const IMPORTS = "import torch\nfrom transformers import AutoModelForCausalLM, AutoTokenizer\n";
const load = (options = "", name = "hub/llama") =>
  `${IMPORTS}model = AutoModelForCausalLM.from_pretrained("${name}", ${options})\n`;
const FORWARD = "with torch.no_grad():\n    model(torch.randint(9, (1, 8), device='cuda'))\n";
const fixture = (name, request = {}) => estimateScript(join(FIXTURES, name), request);

describe("loading", () => {
  test("finds a model in the cache", () => {
    const repository = "hub/models--someone--small";
    const home = temporaryProject({
      [`${repository}/refs/main`]: "abc\n",
      [`${repository}/snapshots/abc/config.json`]: LLAMA_CONFIG,
    });
    const result = estimateText(load("device_map='auto'", "someone/small") + FORWARD, { env: { HF_HOME: home } });
    expect(result).toMatchObject({ status: "complete", parameterBytes: 2 * LLAMA.parameters });
  });

  test("offers to download a missing config, and gives no figure", () => {
    const result = estimateText(load("", "someone/absent") + FORWARD);
    expect(["none", "partial"]).toContain(result.status);
    expect(result.assumptions[0]).toMatchObject({
      line: 3,
      remedy: { kind: "downloadConfig", model: "someone/absent" },
    });
  });

  test.each([
    ['{"model_type": "new", "auto_map": {"AutoConfig": "code.Config"}}', /remote code/],
    ['{"model_type": "new"}', /type new/],
    ["{broken", /does not hold a JSON object/],
  ])("says why %s cannot be used", (config, message) => {
    const folder = temporaryProject({ "model/config.json": config, "model/code.py": "print('ran')" });
    const result = estimateText(load("trust_remote_code=True", join(folder, "model")));
    expect(result.notes[0]).toMatch(message);
    expect(result.printed).not.toContain("ran");
  });

  test("takes the dtype and configuration that are asked for", () => {
    const text = `${load("torch_dtype=torch.float32, tie_word_embeddings=True")}model.cuda()\n${FORWARD}`;
    expect(estimateText(text).parameterBytes).toBe(4 * (LLAMA.parameters - 32000 * 768));
  });

  test("device_map spreads layers over GPUs, and offloads what does not fit", () => {
    const show = "print(list(dict.fromkeys(model.hf_device_map.values())))\n";
    const spread = estimateText(load("device_map='auto'") + FORWARD + show, { gpuCount: 2 });
    expect(spread).toMatchObject({ printed: "[0, 1]", notes: [] });
    const offloaded = estimateText(load("device_map='auto', max_memory={0: '120MiB'}") + FORWARD + show);
    expect(offloaded.printed).toBe("[0, 'cpu']");
    expect(offloaded.peakAllocatedBytes).toBeLessThan((120 + 33) * MIB);
  });
});

describe("text", () => {
  const shapeOf = (call) =>
    estimateText(`${IMPORTS}tokenizer = AutoTokenizer.from_pretrained("hub/llama")
unread = open("absent.txt").read()
print(tuple(tokenizer(${call}, return_tensors="pt").to("cuda").input_ids.shape))`);

  test("padded to max_length needs no guess", () => {
    expect(shapeOf("[unread] * 3, padding='max_length', max_length=96")).toMatchObject({
      printed: "(3, 96)",
      notes: [],
    });
  });

  test.each([
    ["[unread] * 2, padding=True, truncation=True, max_length=64", "(2, 64)", /reach max_length/],
    ["unread", "(1, 512)", /taken to be 512 tokens/],
    ["['x' * 40, 'x' * 400], padding=True, pad_to_multiple_of=8", "(2, 104)", /characters a token/],
  ])("tokenizer(%s) lists its guess", (call, shape, note) => {
    const result = shapeOf(call);
    expect(result.printed).toBe(shape);
    expect(result.notes.join()).toMatch(note);
  });

  test("a sequence-to-sequence collator pads labels to max_length too", () => {
    const result = estimateText(`${IMPORTS}from transformers import DataCollatorForSeq2Seq
collate = DataCollatorForSeq2Seq(AutoTokenizer.from_pretrained("hub/t5"), padding="max_length", max_length=32)
print(tuple(collate([{"input_ids": [5] * 9, "labels": [5] * 4}] * 2)["labels"].shape))`);
    expect(result.printed).toBe("(2, 32)");
  });

  test("goes from an unread dataset through packing to batches", () => {
    const result = estimateText(`${IMPORTS}from datasets import load_dataset
from transformers import DataCollatorForLanguageModeling
tokenizer = AutoTokenizer.from_pretrained("hub/llama")
rows = load_dataset("anything", split="train")
rows = rows.map(lambda batch: tokenizer(batch["text"]), batched=True, remove_columns=rows.column_names)
def pack(batch):
    ids = sum(batch["input_ids"], [])
    return {"input_ids": [ids[at : at + 8192] for at in range(0, len(ids) - 8191, 8192)]}
rows = rows.map(pack, batched=True, remove_columns=rows.column_names)
collate = DataCollatorForLanguageModeling(tokenizer, mlm=False)
batch = next(iter(torch.utils.data.DataLoader(rows, 4, collate_fn=collate)))
print({name: tuple(value.shape) for name, value in batch.items()})`);
    expect(result.printed).toBe("{'input_ids': (4, 8192), 'attention_mask': (4, 8192), 'labels': (4, 8192)}");
  });
});

describe("generation", () => {
  const generate = (options) =>
    estimateText(`${load("device_map='auto'")}prompts = torch.randint(9, (16, 8), device="cuda")
print(tuple(model.generate(prompts, ${options}).shape))`);

  test("holds a key and a value for every token of every beam", () => {
    const [short, long] = [1000, 3000].map((count) => generate(`max_new_tokens=${count}, num_beams=2`));
    const cacheBytes = 2000 * 16 * 2 * LLAMA.layers * 2 * LLAMA.keyValueWidth * 2;
    expect(long).toMatchObject({ printed: "(16, 3008)", status: "complete" });
    // One layer's cache is copied as it grows.
    expect(long.peakAllocatedBytes - short.peakAllocatedBytes).toBeGreaterThan(cacheBytes);
    expect(long.peakAllocatedBytes - short.peakAllocatedBytes).toBeLessThan(cacheBytes * (1 + 2 / LLAMA.layers));
  });

  test("max_length counts the prompt", () => expect(generate("max_length=50").printed).toBe("(16, 50)"));
});

describe("fine-tuning", () => {
  test.each([4, 8])("adapts every linear layer of a %i-bit model, with 8-bit moments", (bits) => {
    const result = fixture("quantized_lora.py", { args: ["--bits", String(bits)] });
    const adapters = LLAMA.layers * 64 * (2 * 1536 + 2 * 1024 + 3 * 2816);
    const unquantized = 4 * (LLAMA.parameters - LLAMA.linearWeights + adapters);
    expect(result).toMatchObject({ status: "complete", gradientBytes: 4 * adapters });
    expect(result.parameterBytes).toBe(unquantized + (LLAMA.linearWeights * bits) / 8);
    expect(percentOff(result.optimizerBytes, 2 * adapters * (1 + 4 / 256))).toBeLessThan(1);
  });

  test("loads a saved adapter onto its base model", () => {
    const adapter = { peft_type: "LORA", r: 4, target_modules: ["q_proj"], base_model_name_or_path: "hub/llama" };
    const folder = temporaryProject({ "adapter_config.json": JSON.stringify(adapter) });
    const result = estimateText(load("device_map='auto'", folder) + FORWARD);
    expect(result.parameterBytes).toBe(2 * LLAMA.parameters + 4 * LLAMA.layers * 4 * 1536);
  });

  test("SFTTrainer loads a model by name and trains only its adapters", () => {
    expect(fixture("supervised_tuning.py")).toMatchObject({
      status: "complete",
      gradientBytes: 4 * LLAMA.layers * 8 * (1536 + 1024),
    });
  });
});

describe("Trainer", () => {
  const text = readFileSync(join(FIXTURES, "trainer_evaluation.py"), "utf8");
  const logitBytes = (rows) => rows * 128 * 50257 * 4;

  test("gathers predictions on the GPU, unless told to move them", () => {
    const large = text.replace("Blocks(48)", "Blocks(400)");
    const gathered = estimateText(large).peakAllocatedBytes;
    // The last concatenation holds the old copy and the new.
    expect(gathered).toBeGreaterThan(logitBytes(396 + 400));
    const moved = estimateText(large.replace("eval_steps=3", "eval_steps=3, eval_accumulation_steps=2"));
    expect(moved.peakAllocatedBytes).toBeLessThan(logitBytes(200));
  });

  test("holds one rank's share of the parameters under FSDP", () => {
    const sharded = estimateText(text.replace("fp16=True", "$&, fsdp='full_shard auto_wrap'"), { gpuCount: 4 });
    expect(sharded.status).toBe("complete");
    expect(percentOff(sharded.parameterBytes, estimateText(text).parameterBytes / 4)).toBeLessThan(0.1);
  });

  test("holds one rank's share of the moments under ZeRO 2", () => {
    const zero = "{'stage': 2, 'zero_hpz_partition_size': 1, 'reduce_bucket_size': 'auto'}";
    const result = estimateText(text.replace("fp16=True", `$&, deepspeed={'zero_optimization': ${zero}}`), {
      gpuCount: 4,
    });
    expect(result.notes).toEqual([]);
    // Two float32 moments and the master weights, beside float16 parameters.
    expect(percentOff(result.optimizerBytes, (6 * result.parameterBytes) / 4)).toBeLessThan(0.1);
  });

  test("calls a subclass's compute_loss", () => {
    const source = readFileSync(join(FIXTURES, "vision_trainer.py"), "utf8");
    const result = estimateText(source.replace("        loss = ", "        print(tuple(outputs.logits.shape))\n$&"));
    expect(result.status).toBe("complete");
    expect(result.printed).toContain("(64, 2)");
    expect(result.gradientBytes).toBe(result.parameterBytes);
  });

  test("Seq2SeqTrainer generates when it evaluates", () => {
    const source = readFileSync(join(FIXTURES, "seq2seq_trainer.py"), "utf8").replace(
      /^Seq2SeqTrainer\(/m,
      "trainer = $&",
    );
    const result = estimateText(source.replace(").train()", ")\nprint(trainer.predict(rows).predictions.shape)"));
    expect(result).toMatchObject({ status: "complete", printed: "(64, 64)" });
  });
});

test("diffusers trains a UNet on a frozen VAE's latents", () => {
  const result = fixture("latent_diffusion.py");
  expect(result.status).toBe("complete");
  expect(result.optimizerBytes).toBe(2 * result.gradientBytes);
  expect(result.gradientBytes).toBeGreaterThan(100 * MIB);
});
