// The what-if chart: where the run fits, by batch size and input size, with switches for the levers and a choice of GPU.
import { GIB, GPUS } from "../server/shared/cards";
import type { WhatIf, WhatIfAnswer, WhatIfCell, WhatIfChoice, WhatIfQuestion } from "../server/shared/what-if";
import type { EstimateView } from "../src/panel/messages";
import { type Child, h, hint, render, section } from "./dom";

function cellButton(cell: WhatIfCell, { current, sizeName }: WhatIf): HTMLElement {
  const { batchSize, size, fits, peakAllocatedBytes } = cell;
  const verdict = fits === null ? "cannot be told" : fits ? "fits" : "does not fit";
  const sizes = [batchSize && `Batch size ${batchSize}`, size && `${sizeName?.toLowerCase()} ${size}`].filter(Boolean);
  const isCurrent = batchSize === current.batchSize && size === current.size;
  const label = `${sizes.join(", ")}${isCurrent ? " (now)" : ""}: ${verdict}`;
  return h(
    `button.what-if-cell.${fits === null ? "open" : fits ? "fits" : "fails"}`,
    {
      "data-point": JSON.stringify({ batchSize, size }),
      "aria-label": label,
      "aria-current": isCurrent && "true",
      title: label,
    },
    // The mark says what the colour says, for those who cannot tell the colours apart.
    fits === null ? "?" : fits ? "✓" : "✕",
    peakAllocatedBytes !== null && ` ${(peakAllocatedBytes / GIB).toFixed(1)}`,
  );
}

function grid(chart: WhatIf): HTMLElement {
  const { cells, sizeName } = chart;
  const heading = (scope: string, value: number | null): HTMLElement =>
    h("th", { scope }, value === null ? "as it is" : String(value));
  const rows = cells.map((row) =>
    h(
      "tr",
      {},
      heading("row", row[0].batchSize),
      row.map((cell) => h("td", {}, cellButton(cell, chart))),
    ),
  );
  return h(
    "table.what-if",
    {},
    h("colgroup", {}, h("col"), h("col", { span: String(cells[0].length) })),
    h(
      "thead",
      {},
      h("tr", {}, h("td"), h("th", { scope: "colgroup", colspan: String(cells[0].length) }, sizeName ?? "")),
      h(
        "tr",
        {},
        h("th", { scope: "col" }, "Batch"),
        cells[0].map(({ size }) => heading("col", size)),
      ),
    ),
    h("tbody", {}, rows),
  );
}

function switches({ levers }: WhatIf, chosen: string[]): Child[] {
  const kinds = [false, true].filter((kind) => levers.some(({ changesTraining }) => changesTraining === kind));
  return kinds.map((changesTraining) =>
    h(
      "div.what-if-levers",
      {},
      changesTraining && h("span.hint", {}, "These change what is trained:"),
      levers
        .filter((lever) => lever.changesTraining === changesTraining)
        .map(({ name, title, cost }) =>
          h("button.small", { "data-lever": name, "aria-pressed": String(chosen.includes(name)), title: cost }, title),
        ),
    ),
  );
}

function gpuChoice({ gpu }: WhatIf, chosen: string): HTMLElement {
  const listed = GPUS.some(({ id }) => id === gpu.id) ? GPUS : [gpu, ...GPUS];
  const options = listed.map(({ id, name }) => h("option", { value: id, selected: id === chosen && "" }, name));
  return h("select", { "aria-label": "GPU" }, options);
}

export class WhatIfView {
  readonly element = h("div");
  private estimate: EstimateView | null = null;
  private chart: WhatIf | undefined;
  private choice: WhatIfChoice = { levers: [] };
  private status: { kind: "idle" | "busy" | "outdated" } | { kind: "failed"; text: string } = { kind: "idle" };

  constructor(private readonly ask: (question: WhatIfQuestion) => void) {
    this.element.addEventListener("click", ({ target }) => {
      const { lever, point } = (target as Element).closest<HTMLElement>("button")?.dataset ?? {};
      const { levers } = this.choice;
      if (point) this.request({ ...this.choice, point: JSON.parse(point) as WhatIfCell });
      else if (lever)
        this.choose({ levers: levers.includes(lever) ? levers.filter((it) => it !== lever) : [...levers, lever] });
      else if ((target as Element).closest("button")) this.choose({});
    });
    this.element.addEventListener("change", (event) => {
      // The page takes any other list for its choice of device.
      event.stopPropagation();
      this.choose({ gpu: (event.target as HTMLSelectElement).value });
    });
  }

  /** Null hides it. The chart takes many estimates, so it is drawn again only when asked. */
  show(estimate: EstimateView | null): void {
    this.element.hidden = !estimate || estimate.status === "none" || estimate.isModelOnly;
    if (!estimate || estimate === this.estimate) return;
    if (estimate.file !== this.estimate?.file)
      [this.chart, this.choice, this.status] = [undefined, { levers: [] }, { kind: "idle" }];
    else if (this.chart && estimate.peakAllocatedBytes !== this.estimate.peakAllocatedBytes)
      this.status = { kind: "outdated" };
    this.estimate = estimate;
    this.draw();
  }

  receive({ chart, error, isSuperseded }: WhatIfAnswer): void {
    if (isSuperseded || this.status.kind !== "busy") return;
    this.status = error ? { kind: "failed", text: error } : { kind: "idle" };
    this.chart = chart ?? this.chart;
    if (chart)
      this.choice = { ...this.choice, levers: chart.levers.filter(({ isOn }) => isOn).map(({ name }) => name) };
    this.draw();
  }

  private choose(change: Partial<WhatIfChoice>): void {
    this.choice = { ...this.choice, ...change };
    this.request(this.choice);
  }

  private request(question: WhatIfQuestion): void {
    this.status = { kind: "busy" };
    this.ask(question);
    this.draw();
  }

  private draw(): void {
    const { chart, status, choice } = this;
    const isBusy = status.kind === "busy";
    const tools = [
      chart && gpuChoice(chart, choice.gpu ?? chart.gpu.id),
      (!chart || status.kind === "outdated") &&
        !isBusy &&
        h("button.small", {}, chart ? "Draw again" : "Show where it fits"),
    ];
    const messages = {
      idle: chart
        ? "Peaks are in GiB. A click previews the edit. Cells with no figure follow from their neighbours."
        : "Try other batch sizes, input sizes, levers and GPUs, without changing the script.",
      busy: "Estimating…",
      outdated: "The script has changed since this was drawn.",
    };
    render(
      this.element,
      section(
        "What if",
        tools,
        chart && [switches(chart, choice.levers), h("div", { "aria-busy": String(isBusy) }, grid(chart))],
        hint(status.kind === "failed" ? status.text : messages[status.kind]),
        !isBusy && chart?.notes.map((note) => hint(note)),
      ),
    );
  }
}
