// Paddle's normalisations, softmax, dropout, look-ups, fused losses and fused attention.
import { asIndex, asNumber, asString, isTruthy, type Value } from "../../../python";
import {
  accumulatorType,
  alias,
  float32,
  isInexact,
  keep,
  type MaybeTensor,
  numelOf,
  record,
  sameShape,
  session,
  type Shape,
  showShape,
  type Tensor,
  uint8,
  wrapDim,
} from "../../../tensor";
import { embedding } from "../../../tensor/kernels/embedding";
import { efficientAttention, flashAttention } from "../../../tensor/kernels/fused-attention";
import { alike, fresh } from "../../../tensor/kernels/support";
import { asShape, asTensor, asTensors, type Operator, optionalIndex, optionalTensor } from "../../bridge";
import { kernel, type Kernel, staged, underAmp } from "../kernel";
import { astype } from "../ops/elementwise";
import { transpose } from "../ops/views";
import { refuse } from "../rules";
import { dtypeOf } from "../types";

const sameSize = (x: Tensor): Tensor => fresh(x, x.shape);

/** The mean and the variance. */
function statistics(count: number): Kernel["forward"] {
  return (out) => [0, 1].map(() => fresh(out, [count], accumulatorType(out.dtype)));
}

function normalize(spec: Kernel, x: Value, weight: Value, bias: Value, width: number): Tensor {
  const [input, scale] = [asTensor(x), optionalTensor(weight)];
  if (scale && scale.numel !== width)
    refuse(
      `(InvalidArgument) ShapeError: the shape of scale must equal to [${width}]But received: the shape of scale is [${scale.numel}]`,
    );
  return kernel(spec, [input, scale, optionalTensor(bias)], sameSize);
}

/** Its gradient overwrites the probabilities, so the whole loss takes one tensor of the logits' size. */
function softmaxCrossEntropy(logits: Tensor, label: Tensor, axis: number): Tensor[] {
  const classes = wrapDim(axis, logits.rank);
  const rows = label.rank === logits.rank ? label.shape.toSpliced(classes, 1) : label.shape;
  if (!sameShape(rows, logits.shape.toSpliced(classes, 1))) {
    const shapes = `the shapes are ${showShape(logits.shape)} and ${showShape(label.shape)}`;
    refuse(
      `(InvalidArgument) Input(Logits) and Input(Label) should in same shape in dimensions except axis: ${shapes}`,
    );
  }
  const place = logits.device.kind === "host" && label.onGpu ? label.device : logits.device;
  const inputs = [staged(logits, place), staged(label, place)];
  const probabilities = sameSize(inputs[0]);
  const loss = fresh(probabilities, logits.shape.with(classes, 1));
  keep(...inputs);
  record("softmax_with_cross_entropy", loss, [logits], [probabilities, label], (_grad, [saved]) => [
    session.gradEnabled ? sameSize(saved) : alias(saved),
  ]);
  return [loss, probabilities];
}

const HEADS_FIRST: Shape = [0, 2, 1, 3];

/** Paddle wraps the same FlashAttention and CUTLASS kernels as PyTorch, with the sequence before the heads. */
function fusedAttention(operands: MaybeTensor[], dropout: number, causal: boolean): Tensor {
  const isFlash = operands[0]?.dtype !== float32 && session.gpu.capability >= 8;
  return underAmp(isFlash ? "flash_attn" : "memory_efficient_attention", operands, (...inputs) => {
    const [query, key, value] = inputs.slice(0, 3).map((x) => transpose(x, HEADS_FIRST));
    const problem = {
      query,
      key,
      value,
      mask: inputs[3],
      dropout,
      causal,
      groupedQuery: key.shape[1] < query.shape[1],
    };
    return transpose((isFlash ? flashAttention : efficientAttention)(problem), HEADS_FIRST);
  });
}

function softmaxOperator(name: string): Operator {
  return (x, axis, dtype) => {
    wrapDim(optionalIndex(axis) ?? -1, asTensor(x).rank);
    return kernel({ name, saves: "r" }, [astype(asTensor(x), dtypeOf(dtype))], sameSize);
  };
}

export const denseKernels: Record<string, Operator> = {
  "softmax(x, axis?, dtype?)": softmaxOperator("softmax"),
  "log_softmax(x, axis?, dtype?)": softmaxOperator("log_softmax"),
  "dropout(x, training)": (x, training) => {
    const forward: Kernel["forward"] = (out) => (isTruthy(training) ? [fresh(out, out.shape, uint8)] : []);
    return kernel({ name: "dropout", forward }, [asTensor(x)], sameSize);
  },
  "batch_norm(x, weight, bias, axis)": (x, weight, bias, axis) => {
    const channels = asTensor(x).size(asIndex(axis));
    const spec = { name: "batch_norm", saves: "012", castsFirstOnly: true, forward: statistics(channels) };
    return normalize(spec, x, weight, bias, channels);
  },
  "layer_norm(x, normalized_shape, weight?, bias?, epsilon|eps?)": (x, shape, weight, bias) => {
    const width = numelOf(asTensor(x).shape.slice(-asShape(shape).length));
    const spec: Kernel = {
      name: "layer_norm",
      saves: "01",
      castsFirstOnly: true,
      forward: statistics(asTensor(x).numel / width),
      backward: (grad) => (grad.onGpu ? [] : alike(2, grad)),
    };
    return normalize(spec, x, weight, bias, width);
  },
  "group_norm(x, groups, weight, bias, axis)": (x, groups, weight, bias, axis) => {
    const forward = statistics(asTensor(x).size(0) * asIndex(groups));
    const spec = { name: "group_norm", saves: "012r", reusesGradient: true, forward };
    return normalize(spec, x, weight, bias, asTensor(x).size(asIndex(axis)));
  },
  "instance_norm(x, weight, bias)": (x, weight, bias) => {
    const [batch, channels] = asTensor(x).shape;
    return normalize(
      { name: "instance_norm", saves: "01", forward: statistics(batch * channels) },
      x,
      weight,
      bias,
      channels,
    );
  },
  "embedding(x, weight, sparse)": (x, weight, sparse) => {
    const spec = { name: "lookup_table_v2", saves: "1", hasSparseGradient: isTruthy(sparse) };
    return kernel(spec, [asTensor(weight), asTensor(x)], (table, at) => {
      if (isInexact(at.dtype))
        refuse(
          `(Unimplemented) embedding input only support int32 and int64, but get ${at.dtype.name}`,
          "NotImplementedError",
        );
      return embedding(table, at);
    });
  },
  "one_hot(x, num_classes)": (x, classes) =>
    kernel({ name: "one_hot_v2" }, [asTensor(x)], (at) => fresh(at, [...at.shape, asIndex(classes)], float32)),
  "softmax_cross_entropy(logits, label, axis)": (logits, label, axis) =>
    underAmp("softmax_with_cross_entropy", [asTensor(logits), asTensor(label)], (scores, labels) =>
      softmaxCrossEntropy(scores, labels, asIndex(axis)),
    ),
  // The forward kernel also computes a tensor of the input's size, which is all that the gradient reads.
  "with_residual(name, inputs, shape, workspace_bytes)": (name, inputs, shape, workspaceBytes) => {
    const forward: Kernel["forward"] = (_out, [x]) => {
      const residual = sameSize(x);
      fresh(x, [asIndex(workspaceBytes)], uint8);
      return [residual];
    };
    return kernel({ name: asString(name), forward }, asTensors(inputs), (x) => fresh(x, asShape(shape)));
  },
  "fused_attention(query, key, value, mask, dropout, causal)": (query, key, value, mask, dropout, causal) =>
    fusedAttention([...[query, key, value].map(asTensor), optionalTensor(mask)], asNumber(dropout), isTruthy(causal)),
};
