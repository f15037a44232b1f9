import { describe, expect, test } from "vitest";
import { parseModule } from "../../server/syntax/parser";
import { diskFiles, withOverlay } from "../../server/workspace/files";
import { maskMagics } from "../../server/workspace/magics";
import { cellPlace, editNotebook, Notebook } from "../../server/workspace/notebook";
import { readSource } from "../../server/workspace/sources";

/** As Jupyter saves it. */
function saved(...cells) {
  const toCell = (text) => ({
    cell_type: text.startsWith("# Title") ? "markdown" : "code",
    metadata: { scale: "1.0" },
    source: text.split(/(?<=\n)/),
  });
  return `${JSON.stringify({ cells: cells.map(toCell), nbformat: 4 }, null, 1).replaceAll('"1.0"', "1.0")}\n`;
}

describe("magics", () => {
  test.each([
    "!pip install torch",
    "%matplotlib inline\r\nx = 1",
    "if colab:\n    !pip install timm\nx = 1",
    "!pip install a \\\n   b 'c\nx = 1",
    "names = !ls data",
    "torch.nn.Linear?",
    "pip install torch",
    "%%bash\nfor f in *; do\n\n  echo $f\ndone",
    "%%time\nx = 1",
  ])("%j becomes valid Python of the same length", (cell) => {
    expect(maskMagics(cell)).toHaveLength(cell.length);
    expect(parseModule(`${maskMagics(cell)}\n`).errors).toEqual([]);
  });

  test.each(["x = (a\n  % b\n  != c)", 'x = """\n!important #"\n%d"""', "x = a \\\n  % b", "cat = 3\nls += [1]"])(
    "%j is Python and stays as it is",
    (cell) => expect(maskMagics(cell)).toBe(cell),
  );

  test("timed code still counts", () => {
    expect(maskMagics("%time train(model)")).toBe("0;    train(model)");
    expect(maskMagics("%%time\ntrain(model)")).toBe("0#time\ntrain(model)");
  });
});

describe("notebooks", () => {
  const json = saved("# Title", "import torch", "for x in data:\n    !nvidia-smi\n    model(x)", "print('好')");
  const { text } = Notebook.parse(json);
  const sourcesAfter = (...edits) => Notebook.parse(editNotebook(json, edits)).cells.map((cell) => cell.source);

  test("code cells parse as one module, and lines map back to cells", () => {
    const files = withOverlay(diskFiles, new Map([["/p/a.ipynb", json]]));
    expect(readSource(files, "/p/a.ipynb").body.map(({ kind }) => kind)).toEqual(["Import", "For", "Expr"]);
    expect(cellPlace(files, "/p/a.ipynb", 4)).toEqual({ cell: 3, line: 3 });
  });

  test("an edit changes nothing but its cell's source", () => {
    const start = text.indexOf("model");
    expect(editNotebook(json, [{ start, end: start + 5, text: "net" }])).toBe(json.replace("model", "net"));
  });

  test("an import or an indented line between cells continues the earlier cell", () => {
    const [loop, print] = [text.indexOf("for"), text.indexOf("print")];
    expect(
      sourcesAfter({ start: loop, end: loop, text: "import os\n" }, { start: print, end: print, text: "    f()\n" }),
    ).toEqual(["import torch\nimport os", "for x in data:\n    !nvidia-smi\n    model(x)\n    f()", "print('好')"]);
  });

  test("a block that is indented keeps its magics", () => {
    const [start, end] = [text.indexOf("for"), text.indexOf("print")];
    const block = `with torch.no_grad():\n${text.slice(start, end).replace(/^(?=.)/gm, "    ")}`;
    expect(sourcesAfter({ start, end, text: block })[1]).toBe(
      "with torch.no_grad():\n    for x in data:\n        !nvidia-smi\n        model(x)",
    );
  });

  test("bad input is named", () => {
    expect(() => editNotebook(json, [{ start: 0, end: text.length, text: "" }])).toThrow("span several cells");
    expect(() => Notebook.parse("{", "a.ipynb")).toThrow("a.ipynb: is not a notebook");
    expect(() => Notebook.parse("null", "a.ipynb")).toThrow("a.ipynb: is not a notebook");
  });
});
