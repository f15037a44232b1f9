// Where a run fits, over batch sizes and sequence lengths or image sizes.

export interface WhatIfChoice {
  /** Another GPU than the configured one. */
  gpu?: string;
  /** Names of the levers that are switched on. */
  levers: string[];
}

/** Null stands for the script's own value, on an axis whose source was not found. */
export interface WhatIfPoint {
  batchSize: number | null;
  size: number | null;
}

export interface WhatIfCell extends WhatIfPoint {
  /** Null when it cannot be told. */
  fits: boolean | null;
  /** Null for a cell that was not estimated, since a smaller one fails or a larger one fits. */
  peakAllocatedBytes: number | null;
}

export interface WhatIf {
  gpu: { id: string; name: string; budgetBytes: number };
  /** Such as "Sequence length". Null when there is no second axis. */
  sizeName: string | null;
  current: WhatIfPoint;
  /** Row by row, from the smallest batch and size. */
  cells: WhatIfCell[][];
  /** Those that are on, or whose edit would save memory. What the script does already is not among them. */
  levers: { name: string; title: string; cost: string; isOn: boolean; changesTraining: boolean }[];
  /** Why something is missing. */
  notes: string[];
}

/** What the panel's page asks: the chart for a choice, or with `point`, a preview of that cell's edit. */
export interface WhatIfQuestion extends WhatIfChoice {
  point?: WhatIfPoint;
}

export interface WhatIfAnswer {
  chart?: WhatIf;
  error?: string;
  /** A later question is being answered in its place. */
  isSuperseded?: boolean;
}
