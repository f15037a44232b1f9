import type { Estimate, Framework } from "../analysis/types";
import type { FileFlow } from "../flow/file";
import type { Project } from "../flow/project";
import type { Span } from "../syntax/ast";
import type { Detail, RuleName, Severity } from "./finding";

export interface RuleContext {
  project: Project;
  /** A run that may cover this file. Absent on the first, fast pass. */
  estimate?: Estimate;
  /** Repeats that run with some files' texts replaced, keyed by path. */
  estimateEdited?: (texts: ReadonlyMap<string, string>) => Estimate;
}

export interface Cost {
  bytes: number;
  /** Appended to the message. */
  sentence: string;
}

export interface Report {
  at: Span;
  severity: Severity;
  message: string;
  detail: Detail;
  /** Defaults to the file's framework. */
  framework?: Framework;
  /** A report that costs less than the user's threshold becomes a hint, unless it is an error. */
  cost?: Cost;
}

export interface Rule {
  name: RuleName;
  check(file: FileFlow, context: RuleContext): Report[];
}
