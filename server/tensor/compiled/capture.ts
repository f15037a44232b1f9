// Turns recorded calls into a graph without mutation, in which each tensor stands for the operator that made its value.
import type { Allocation } from "../../memory/log";
import type { MaybeTensor } from "../autograd/node";
import { contiguousStrides, sameShape } from "../shape";
import { empty, type Storage, type Tensor } from "../tensor";
import { type Decomposed, DECOMPOSITIONS } from "./decompositions";
import { Graph, type Layout, type LibraryCall, type Op } from "./graph";
import { withAlignedFactors } from "./layout";
import { flopsOf, isProduct, type Treatment, treatmentOf, viewTraits } from "./operators";
import type { Call, Recording } from "./recording";

const present = (tensors: readonly MaybeTensor[]): Tensor[] => tensors.filter((tensor) => tensor !== undefined);
const coversStorage = (tensor: Tensor): boolean => tensor.bytes === tensor.storage.bytes && tensor.isDense();

function wholeOf(tensor: Tensor): Layout {
  const { dtype, device, storage } = tensor;
  return coversStorage(tensor) ? tensor : { shape: [storage.bytes / dtype.bytes], dtype, device };
}

export class Capture {
  readonly graph = new Graph();
  /** A tensor on the memory of each input. */
  readonly inputs = new Map<Op, Tensor>();
  /** The latest write to each input that the region changes. */
  readonly writes = new Map<Op, Op>();
  readonly decomposed = new Map<Call, Decomposed>();
  private readonly contents = new Map<Storage, Op>();
  private readonly inputOf = new Map<Storage, Op>();
  /** Good only while the storage still has that content. */
  private readonly values = new Map<Tensor, { op: Op; content: Op | undefined }>();

  constructor(
    private readonly recording: Recording,
    private readonly hasChannelsLast: boolean,
  ) {}

  knows({ storage }: Tensor): boolean {
    return this.contents.has(storage) || !this.recording.made(storage);
  }

  contentOf(tensor: Tensor): Op {
    const { storage } = tensor;
    const known = this.contents.get(storage);
    if (known) return known;
    let content: Op;
    if (this.recording.made(storage)) {
      // No recorded call filled it. A constant can be made again, but floats of unknown value are taken for noise.
      const isCheap = tensor.dtype.kind !== "float" || storage.content !== undefined;
      content = this.graph.add("pointwise", [], wholeOf(tensor), { isCheap });
    } else {
      const isStatic = tensor.parameterId > 0 || storage.allocation?.role === "buffer";
      content = this.graph.add("input", [], wholeOf(tensor), { isStatic });
      this.inputs.set(content, tensor);
      this.inputOf.set(storage, content);
    }
    this.contents.set(storage, content);
    if (coversStorage(tensor)) this.bind(tensor, content);
    return content;
  }

  valueOf(tensor: Tensor): Op {
    const content = this.contentOf(tensor);
    const known = this.values.get(tensor);
    if (known?.content === content) return known.op;
    return this.bind(tensor, this.view(coversStorage(tensor) ? "Alias" : "Slice", content, tensor));
  }

  /** A tensor for an eager backward formula to work on. */
  tensorFor(op: Op, like: Tensor): Tensor {
    const tensor = empty(like.shape, op.dtype, like.device, like.isDense() ? like.strides : undefined);
    this.define(tensor, op);
    return tensor;
  }

  /** `unclaimed` is what was allocated since the call before, and never seen as a tensor. */
  add(call: Call, unclaimed: readonly Allocation[]): void {
    const [inputs, outputs] = [present(call.inputs), present(call.outputs)];
    if (outputs.length === 0) return;
    const [output] = outputs;
    if (output !== inputs[0] && output.storage === inputs[0]?.storage) {
      const source = this.valueOf(inputs[0]);
      for (const each of outputs) this.bind(each, this.view(call.name, source, each));
      return;
    }
    const extras = present(call.saved).filter((tensor) => !inputs.includes(tensor) && !outputs.includes(tensor));
    // A saved tensor that no earlier call made is the kernel's own, unless it is an index.
    const isOwn = (tensor: Tensor): boolean => !this.knows(tensor) && !this.isCreated(call, tensor);
    const statistics = extras.filter(isOwn);
    const others = extras.filter((tensor) => !statistics.includes(tensor)).map((tensor) => this.valueOf(tensor));
    const decompose = DECOMPOSITIONS.get(call.name);
    if (decompose && output.onGpu) {
      const operands = call.inputs.map((input) => input && this.valueOf(input));
      const made = decompose(this.graph, this.valueOf(inputs[0]), { inputs: operands, others, statistics, output });
      this.decomposed.set(call, made);
      return this.define(output, this.shaped(made.output, output));
    }
    const operands = [...inputs.map((input) => this.valueOf(input)), ...others];
    const treatment = treatmentOf(call.name, inputs, output);
    if (treatment.kind === "kernel") return this.addKernel(call, operands, [...outputs, ...statistics], unclaimed);
    for (const each of [...outputs, ...statistics]) this.define(each, this.fusible(call, treatment, operands, each));
  }

  addKernel(call: Call | undefined, operands: Op[], results: Tensor[], unclaimed: readonly Allocation[]): void {
    const library: LibraryCall = {
      temporaries: unclaimed.map(({ bytes }) => bytes),
      usesBlas: isProduct(call?.name),
      flops: call ? flopsOf(call.name, present(call.inputs), results[0]) : 0,
    };
    if (call?.convolution) {
      const { problem, passes } = call.convolution;
      const converts = this.hasChannelsLast && !problem.channelsLast && problem.input.length === 4;
      library.convolution = { problem: converts ? { ...problem, channelsLast: true } : problem, passes };
      if (converts) library.temporaries = [];
      if (converts) operands = operands.map((operand) => this.inChannelsLast(operand));
    }
    if (call?.name === "Mm" || call?.name === "Addmm") operands = withAlignedFactors(this.graph, operands);
    const isTuple = results.length > 1;
    const kernel = this.graph.add("kernel", operands, wholeOf(results[0]), { library, isTuple });
    for (const result of results) {
      const whole = isTuple ? this.graph.add("result", [kernel], wholeOf(result)) : kernel;
      if (coversStorage(result) || this.knows(result)) this.define(result, whole);
      else this.contents.set(result.storage, whole);
    }
  }

  /** Labels, masks and indices that were created for the call, and not by it. */
  private isCreated({ name }: Call, { dtype }: Tensor): boolean {
    return dtype.kind !== "float" && /^(NllLoss|Embedding|MaskedFill|Index|Gather|Scatter)/.test(name ?? "");
  }

  /** Computed tensors are simply written in the new layout. An input has to be copied. */
  private inChannelsLast(op: Op): Op {
    const [, channels, height, width] = op.shape;
    const source = this.inputs.get(op);
    const isCopied = source && op.shape.length === 4 && channels > 1 && height * width > 1;
    if (!isCopied || source.isContiguous("channelsLast")) return op;
    return this.graph.addOnce("channels last", "pointwise", [op], op, { movesElements: true });
  }

  private fusible(call: Call, { kind, traits }: Treatment, operands: Op[], output: Tensor): Op {
    const { graph } = this;
    const [source] = present(call.inputs);
    if (kind === "reduction") {
      const kept = output.shape.filter((size) => size !== 1);
      const leading = source.shape.filter((size) => size !== 1).slice(0, kept.length);
      return graph.add(kind, operands, output, { ...traits, isOuter: !sameShape(kept, leading) });
    }
    const [, values] = call.inputs;
    if (kind === "scatter" && values) return graph.scatter(operands[0], operands.slice(1), output, values.numel);
    if (call.name === "ToCopy" && source.device !== output.device) return graph.add("kernel", operands, output, {});
    if (call.name === "ToCopy" && source.dtype !== output.dtype) return graph.cast(operands[0], output.dtype);
    if (call.name === "Clone") {
      const isNeedless = sameShape(source.strides, output.strides) && coversStorage(source);
      if (isNeedless && operands[0].root.kind !== "input") return operands[0];
      return graph.addOnce(`copy ${output.strides.join()}`, kind, operands, output);
    }
    return graph.add(kind, operands, output, traits);
  }

  private view(name: string | undefined, source: Op, { shape, strides, offset, dtype, device }: Tensor): Op {
    const formula = `view ${strides.join()} ${offset}`;
    const isSame = sameShape(shape, source.shape) && sameShape(strides, contiguousStrides(shape));
    if (name === "Alias" && isSame && dtype === source.dtype) return source;
    return this.graph.addOnce(formula, "view", [source], { shape, dtype, device }, viewTraits(name));
  }

  private shaped(op: Op, layout: Layout): Op {
    return sameShape(op.shape, layout.shape) ? op : this.graph.add("view", [op], layout);
  }

  private bind(tensor: Tensor, op: Op): Op {
    this.values.set(tensor, { op, content: this.contents.get(tensor.storage) });
    return op;
  }

  /** Writing part of a storage gives the whole of it a new value. */
  private define(tensor: Tensor, op: Op): void {
    const { graph, contents } = this;
    const { storage } = tensor;
    const before = this.knows(tensor) ? this.contentOf(tensor) : undefined;
    const input = this.inputOf.get(storage);
    let content = op;
    if (input) this.writes.set(input, (content = graph.add("scatter", [op], input, { overwrites: input })));
    else if (before && !coversStorage(tensor))
      content = graph.add("pointwise", [graph.shared(before), op], before, { movesElements: true, writesPart: true });
    contents.set(storage, content);
    this.bind(tensor, op);
  }
}
