// An estimate as a report for a terminal.
import { relative } from "node:path";
import { join as joinWords } from "shlex";
import type { Assumption, Estimate } from "../shared/estimate";
import { formatBytes } from "../shared/format";
import { overheadText, systemText } from "../shared/machine";
import type { Place } from "../shared/place";
import {
  breakEvenText,
  headline,
  isLowerBound,
  machineName,
  outOfMemoryText,
  partsOf,
  PHASE_NAMES,
  rangeText,
} from "../shared/summary";
import { rootCauses } from "../shared/root-causes";
import type { Files } from "../workspace/files";
import { cellPlace } from "../workspace/notebook";
import { readSource } from "../workspace/sources";
import { printable } from "./terminal";

const BAR_CELLS = 60;
const MAX_LINES = 6;
const MIN_LINE_SHARE = 0.001;
/** More characters of arguments than this would push the verdict out of sight. */
const MAX_TITLE_ARGUMENTS = 60;
const MAX_ASSUMPTIONS = 12;
const MAX_CONSEQUENCES = 4;
const MAX_EXCERPT = 72;

/** One for each of `partsOf`. The glyphs tell the parts apart where there is no colour. */
const PART_STYLES = [
  { glyph: "█", colour: 34 },
  { glyph: "▓", colour: 35 },
  { glyph: "▒", colour: 36 },
  { glyph: "▆", colour: 33 },
  { glyph: "░", colour: 32 },
  { glyph: "▂", colour: 37 },
];
const [BOLD, DIM, RED, GREEN] = [1, 2, 31, 32];

export class EstimateReport {
  constructor(
    private readonly estimate: Estimate,
    private readonly files: Files,
    private readonly hasColour: boolean,
  ) {}

  toString(args: string[]): string {
    const { file, fits } = this.estimate;
    const [name, given] = [relative(".", file), joinWords(args)].map(printable);
    const isLong = given.length > MAX_TITLE_ARGUMENTS;
    const run = isLong ? name : `${name} ${given}`.trim();
    const title = `${run}: ${this.paint(headline(this.estimate), BOLD, ...(fits === null ? [] : [fits ? GREEN : RED]))}`;
    const sections = [
      isLong ? [title, this.paint(`  with ${given}`, DIM)] : [title],
      this.bar(),
      this.facts(),
      this.heaviestLines(),
      this.assumptions(),
    ];
    return `${sections
      .filter((lines) => lines.length > 0)
      .map((lines) => lines.join("\n"))
      .join("\n\n")}\n`;
  }

  private paint(text: string, ...codes: number[]): string {
    return this.hasColour && text ? `\x1b[${codes.join(";")}m${text}\x1b[0m` : text;
  }

  private where({ file, line }: Place): string {
    const inCell = cellPlace(this.files, file, line);
    const inPackages = /[\\/](?:site|dist)-packages[\\/](.*)/.exec(file)?.[1];
    const path = printable(inPackages ?? relative(".", file));
    return inCell ? `${path}:cell ${inCell.cell}:${inCell.line}` : `${path}:${line}`;
  }

  /** Spans the peak, and marks where the GPU's memory ends if that is within it. */
  private bar(): string[] {
    const { peak, peakAllocatedBytes, budgetBytes } = this.estimate;
    if (!peak) return [];
    const cellsFor = (bytes: number): number => Math.round((BAR_CELLS * bytes) / peakAllocatedBytes);
    const parts = partsOf(peak.breakdown).map((part, index) => ({ ...part, ...PART_STYLES[index] }));
    let [bar, total] = ["", 0];
    for (const { bytes, glyph, colour } of parts) {
      bar += this.paint(glyph.repeat(cellsFor(total + bytes) - cellsFor(total)), colour);
      total += bytes;
    }
    const limit = `${" ".repeat(Math.max(0, Math.min(cellsFor(budgetBytes), BAR_CELLS) - 1))}^ ${formatBytes(budgetBytes)} available`;
    const legend = parts
      .filter(({ bytes }) => bytes > 0)
      .map(({ label, bytes, glyph, colour }) => {
        const share = `${Math.round((100 * bytes) / total)}%`;
        return `${this.paint(glyph, colour)} ${label.padEnd(16)}${formatBytes(bytes).padStart(10)}${share.padStart(6)}`;
      });
    const marker = budgetBytes < peakAllocatedBytes ? [this.paint(limit, RED)] : [];
    return [bar, ...marker, ...legend].map((line) => `  ${line}`);
  }

  private facts(): string[] {
    const { estimate } = this;
    const { peak, outOfMemory, gpu, growthBytesPerStep, batch } = estimate;
    const range = rangeText(estimate);
    const [error] = estimate.errors;
    const totals = [
      `${formatBytes(estimate.parameterBytes)} weights`,
      `${formatBytes(estimate.gradientBytes)} gradients`,
      `${formatBytes(estimate.optimizerBytes)} optimizer state`,
      `${formatBytes(estimate.activationBytes)} activations`,
    ];
    const rows: [string, string | null][] = [
      ["Peak", peak && `in ${PHASE_NAMES[peak.phase]}, at ${this.where(peak)}`],
      ["Range", range ? `${range}, depending on the assumptions below` : null],
      ["Guess", breakEvenText(estimate) ?? null],
      ["Maxima", totals.join(", ")],
      ["Reserved", `${formatBytes(estimate.peakReservedBytes)} by the allocator`],
      ["GPU", `${machineName(estimate)}: ${formatBytes(estimate.budgetBytes)} available, after ${overheadText(gpu)}`],
      ["System", systemText(estimate)],
      ["Batch", batch && `${batch.size}, at ${this.where(batch)}`],
      [
        "Growth",
        growthBytesPerStep > 0
          ? `${formatBytes(growthBytesPerStep)} more with every step; vramlens check --gpu names what keeps it`
          : null,
      ],
      ["Note", estimate.isModelOnly ? "no training loop was found, so the model was built from its defaults" : null],
      ["Error", error ? `${this.where(error)}: ${printable(error.message)}` : null],
      ["Problem", outOfMemory && `${this.where(outOfMemory)}: ${outOfMemoryText(estimate, outOfMemory)}`],
      ["Next", estimate.fits === false ? "`vramlens fit` lists ways to make it fit" : null],
    ];
    return rows.flatMap(([label, text]) => (text ? [`  ${this.paint(label.padEnd(9), DIM)} ${text}`] : []));
  }

  private heaviestLines(): string[] {
    const weight = (line: Estimate["lines"][number]): number => Math.max(line.bytesAtPeak, line.savedBytes);
    const lines = this.estimate.lines
      .filter((line) => weight(line) > MIN_LINE_SHARE * this.estimate.peakAllocatedBytes)
      .sort((a, b) => weight(b) - weight(a))
      .slice(0, MAX_LINES);
    if (lines.length === 0) return [];
    const width = Math.max(...lines.map((line) => this.where(line).length));
    const size = (bytes: number): string => (bytes > 0 ? formatBytes(bytes) : "-").padStart(10);
    return [
      this.paint("Heaviest lines", BOLD),
      this.paint(`${"at peak".padStart(10)}${"kept".padStart(10)} for backward`, DIM),
      ...lines.map(
        (line) =>
          `${size(line.bytesAtPeak)}${size(line.savedBytes)}  ${this.where(line).padEnd(width)}  ${this.excerpt(line)}`,
      ),
    ];
  }

  private excerpt({ file, line }: Place): string {
    if (this.files.kind(file) !== "file") return "";
    const text = printable(readSource(this.files, file).lines.textOf(line)).trim();
    return text.length > MAX_EXCERPT ? `${text.slice(0, MAX_EXCERPT - 1)}…` : text;
  }

  private assumptions(): string[] {
    const { assumptions } = this.estimate;
    if (assumptions.length === 0) return [];
    const causes = rootCauses(assumptions);
    const shown = causes.slice(0, MAX_ASSUMPTIONS).flatMap(({ lead, consequences }) => {
      const places = [...new Set(consequences.map((each) => this.where(each)))];
      const listed = `${places.slice(0, MAX_CONSEQUENCES).join(", ")}${places.length > MAX_CONSEQUENCES ? ", …" : ""}`;
      const details = [
        adviceFor(lead),
        consequences.length > 0 && `${consequences.length} more with this cause: ${listed}`,
      ];
      const dimmed = details.flatMap((detail) => (detail ? this.paint(`    ${printable(detail)}`, DIM) : []));
      return [`  ${this.where(lead)}: ${printable(lead.message)}`, ...dimmed];
    });
    const more =
      causes.length > MAX_ASSUMPTIONS ? [`  and ${causes.length - MAX_ASSUMPTIONS} more; --json lists all`] : [];
    const heading = isLowerBound(this.estimate)
      ? "Assumptions (work was skipped, so the figures are a lower bound)"
      : "Assumptions";
    return [this.paint(heading, BOLD), ...shown, ...more];
  }
}

export function adviceFor({ remedy }: Assumption): string | undefined {
  switch (remedy?.kind) {
    case "comment":
      return `To settle it, end that line with a comment such as: ${remedy.text}`;
    case "argument":
      return `To settle it, pass ${remedy.name} after --`;
    case "install":
      return `To settle it, install ${remedy.module}, or name an interpreter that has it with --python`;
    case "downloadConfig":
      return `To settle it, add --download, which fetches the configuration of ${remedy.model} and no weights`;
    default:
      return undefined;
  }
}
