// Reads the rows that sweep_cudnn.py recorded for convolutions.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { DTYPES, float32 } from "../../server/tensor/dtype";
import type { ConvolutionPass, ConvolutionProblem } from "../../server/tensor/kernels/convolution-problem";
import { numelOf } from "../../server/tensor/shape";

export const SWEEP_PATH = "test/fixtures/kernels/convolutions.jsonl.gz";
export const PASSES: ConvolutionPass[] = ["output", "input", "weight"];

interface Row {
  batch: number;
  inputs: number;
  outputs: number;
  size: number[];
  kernel: number;
  stride: number;
  padding: number;
  dilation: number;
  groups: number;
  transposed: boolean;
  dtype: string;
  channelsLast: boolean;
  scratch: number[];
}

export interface Sample {
  problem: ConvolutionProblem;
  scratch: Record<ConvolutionPass, number>;
  /** Input, weight and output together. */
  operandBytes: number;
  /** One sample in ten is kept out of the fit, to judge it by. */
  heldOut: boolean;
}

function toSample(row: Row, index: number): Sample {
  const { kernel, stride, padding, dilation, groups, transposed, channelsLast } = row;
  const reach = dilation * (kernel - 1) + 1 - 2 * padding;
  const sizes = row.size.map((size) =>
    transposed ? (size - 1) * stride + reach : Math.floor((size - reach) / stride) + 1,
  );
  const shapes = [
    [row.batch, row.inputs, ...row.size],
    [row.batch, row.outputs, ...sizes],
  ];
  const [input, output] = transposed ? shapes.reverse() : shapes;
  const each = (value: number): number[] => sizes.map(() => value);
  const weight = [output[1], input[1] / groups, ...each(kernel)];
  const dtype = DTYPES.get(row.dtype) ?? float32;
  const geometry = { stride: each(stride), padding: each(padding), dilation: each(dilation), groups };
  const [forward, backward, ofWeight] = row.scratch;
  return {
    problem: { input, weight, output, dtype, channelsLast, ...geometry },
    scratch: { output: transposed ? backward : forward, input: transposed ? forward : backward, weight: ofWeight },
    operandBytes: (numelOf(input) + numelOf(weight) + numelOf(output)) * dtype.bytes,
    heldOut: index % 10 === 0,
  };
}

export function readConvolutionSweep(): Sample[] {
  const lines = gunzipSync(readFileSync(SWEEP_PATH)).toString().trim().split("\n");
  return [...new Set(lines)].map((line, index) => toSample(JSON.parse(line) as Row, index));
}
