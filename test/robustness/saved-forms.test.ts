import { describe, expect, test } from "vitest";
import { temporaryProject } from "../support/project";
import { commandsIn, LEAKY } from "./commands";

const withComment = (coding, bytes) => (text) =>
  Buffer.from(`# -*- coding: ${coding} -*-\n${text.replace("NOTE", bytes)}`, "latin1");

/** Each turns a clean text into the bytes of another way to save it. */
const FORMS = {
  "a byte order mark": (text) => `\ufeff${text}`,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  CR: (text) => text.replaceAll("\n", "\r"),
  tabs: (text) => text.replaceAll("    ", "\t"),
  "no last line end": (text) => text.trimEnd(),
  "a form feed": (text) => text.replace("\n\n", "\n\f\n"),
  // The second byte of the last character is a backslash.
  GBK: withComment("gbk", "\xcf\xd4\xb4\xe6\xd5\x5c"),
  "GBK by its Windows name": withComment("cp936", "\xcf\xd4\xb4\xe6"),
  "Latin-1": withComment("latin-1", "caf\xe9"),
  "non-ASCII names and comments": (text) =>
    text.replaceAll("WIDTH", "宽度").replaceAll("total", "总和").replace("NOTE", "显存 🙂"),
};

function outcome(folder, script = "train.py") {
  const commands = commandsIn(folder, script);
  const summary = () => {
    const { status, peakAllocatedBytes, peakReservedBytes } = commands.estimate();
    return { status, peakAllocatedBytes, peakReservedBytes, rules: commands.check().map(({ rule }) => rule) };
  };
  const before = summary();
  commands.write(commands.fix(before.rules[0], "amp"));
  return { before, after: summary(), bytes: commands.bytes() };
}

const clean = outcome(temporaryProject({ "train.py": LEAKY }));

test("the clean file is estimated, has a finding, and is mended", () => {
  expect(clean.before.status).not.toMatch(/partial|none/);
  expect(clean.before.rules).toHaveLength(1);
  expect(clean.after.rules).toEqual([]);
  expect(clean.after.peakAllocatedBytes).not.toBe(clean.before.peakAllocatedBytes);
});

describe("gives the clean file's results, and keeps its form through a fix", () => {
  test.each(Object.entries(FORMS))("%s", (_, save) => {
    const result = outcome(temporaryProject({ "train.py": save(LEAKY) }));
    expect(result).toEqual({ ...clean, bytes: result.bytes });
    expect(result.bytes.toString("latin1")).toBe(Buffer.from(save(clean.bytes.toString())).toString("latin1"));
  });

  test("spaces and Chinese characters in paths", () => {
    const folder = temporaryProject({ "训练 脚本/my train.py": LEAKY }, "我的 项目 (1) [a] #%");
    expect(outcome(folder, "训练 脚本/my train.py")).toEqual(clean);
  });

  test.each([
    ["Jupyter", (cells) => `${JSON.stringify({ cells, nbformat: 4 }, null, 1)}\n`],
    [
      "Colab",
      (cells) => JSON.stringify({ nbformat: 4, cells: cells.map((it) => ({ ...it, source: it.source.join("") })) }),
    ],
    [
      "Windows",
      (cells) =>
        `\ufeff${JSON.stringify({ cells, nbformat: 4 }, null, 2).replaceAll("\\n", "\\r\\n").replaceAll("\n", "\r\n")}`,
    ],
  ])("a notebook as saved by %s", (_, save) => {
    const cells = ["%load_ext autoreload\n!nvidia-smi", ...LEAKY.split(/(?=total = 0)/)].map((text) => ({
      cell_type: "code",
      metadata: {},
      outputs: [],
      source: text.split(/(?<=\n)/),
    }));
    const result = outcome(temporaryProject({ "train.ipynb": save(cells) }), "train.ipynb");
    expect(result).toEqual({ ...clean, bytes: result.bytes });
  });
});

describe("a configuration file gives the same estimate however it is saved", () => {
  const readers = {
    "c.yaml": ["import yaml", "yaml.safe_load(open('c.yaml'))", "# NOTE\nmodel:\n  width: 1024\n"],
    "c.yml": ["from omegaconf import OmegaConf", "OmegaConf.load('c.yml')", "---\nmodel:\n  width: 1024 # NOTE\n"],
    "c.json": ["import json", "json.load(open('c.json'))", '{\n    "model": {"width": 1024}, "a": "NOTE"\n}\n'],
    "c.toml": ["import tomllib", "tomllib.load(open('c.toml', 'rb'))", "# NOTE\n[model]\nwidth = 1024\n"],
    "c.ini": ["import configparser\nc = configparser.ConfigParser()\nc.read('c.ini')", "c", "[model]\nwidth = 1024\n"],
  };
  const forms = ["a byte order mark", "CRLF", "CR", "no last line end", "non-ASCII names and comments"];

  test.each(Object.entries(readers))("%s", (name, [imports, read, text]) => {
    const script = LEAKY.replace("WIDTH = 1024", `${imports}\nWIDTH = int(${read}["model"]["width"])`);
    // TOML forbids a lone CR.
    for (const form of forms.filter((it) => it !== "CR" || name !== "c.toml")) {
      const result = commandsIn(temporaryProject({ "train.py": script, [name]: FORMS[form](text) })).estimate();
      expect(result.peakAllocatedBytes, form).toBe(clean.before.peakAllocatedBytes);
    }
  });
});
