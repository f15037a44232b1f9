// What is known about each open file, including results for earlier texts of it.
import type { Finding } from "../shared/finding";
import type { FileConfiguration } from "./configuration";
import type { FileView } from "./documents";
import type { EstimatedRun } from "./jobs";
import type { Launches } from "./launch-lenses";
import type { LineMap } from "./line-map";
import type { Launch } from "./protocol";

export interface Snapshot extends EstimatedRun {
  run: Launch;
  /** Each of its input files that was open, as it was when estimated. */
  views: Map<string, FileView>;
  /** The text has a syntax error now, so this is the last good result. */
  isStale: boolean;
}

export interface Checked {
  view: FileView;
  findings: Finding[];
}

export class FileResults {
  /** Unset for a file that is not analysed. */
  configuration: FileConfiguration | undefined;
  snapshot: Snapshot | undefined;
  /** From the rules alone, and from the slower pass that also has an estimate. */
  quick: Checked | undefined;
  sized: Checked | undefined;
  /** For a shell script. */
  launches: Launches | undefined;
  error: string | undefined;
  /** It was looked at, and is not worth analysing. */
  isPassedOver = false;
  isBusy = false;
  /** The peak of the first step of the estimate that is being made. */
  firstStepBytes: number | undefined;
  checking = new AbortController();
  estimating = new AbortController();

  constructor(public view: FileView) {}

  /** The findings whose offsets hold for the present text. */
  get findings(): Finding[] {
    return [this.sized, this.quick].find((checked) => checked?.view.text === this.view.text)?.findings ?? [];
  }
}

/** An estimate as it bears on one open file. */
export class Coverage {
  /** The file as it was when estimated. */
  readonly earlier: FileView;

  constructor(
    readonly view: FileView,
    readonly snapshot: Snapshot,
  ) {
    this.earlier = snapshot.views.get(view.path) ?? view;
  }

  get lineMap(): LineMap {
    return this.view.lineMapFrom(this.earlier);
  }

  /** Those of `items` that are in this file, with their present lines. */
  locate<Item extends { file: string; line: number }>(items: readonly Item[]): Item[] {
    return items.flatMap((item) => {
      const line = item.file === this.view.path ? this.lineMap.forward(item.line) : undefined;
      return line === undefined ? [] : [{ ...item, line }];
    });
  }
}
