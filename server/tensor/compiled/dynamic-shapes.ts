// Code that is called with many shapes.
//
// Dynamo compiles the first shape as it is. For the second it makes the sizes that changed symbolic, and that program
// serves every later shape. Here the two programs show which recorded tensor each buffer grows in step with.
import type { Step } from "./buffers";
import type { Program } from "./program";
import type { Recording } from "./recording";

/** Shapes that are closer than this could differ by no more than what padding rounds away. */
const MIN_GROWTH = Math.log(1.1);
/** A buffer's growth may be this far from its tensor's, for padding. One that is small may be any distance. */
const TOLERANCE = 0.05;
const SMALL_BYTES = 2 ** 20;
const ROUNDING = 1e-9;

interface Sample {
  program: Program;
  /** The elements of each recorded tensor. */
  counts: number[];
}

const countsOf = ({ tensors }: Recording): number[] => tensors.map(({ numel }) => numel);
const growth = (from: number, to: number): number => Math.log((to || 1) / (from || 1));

class DynamicProgram {
  /** For each slot, the first whose tensor grew alike; -1 if it did not grow. */
  private readonly leaders: number[];
  private readonly leaderByGrowth = new Map<number, number>([[0, -1]]);
  /** By operator: the leaders of its result, and then of its temporaries. */
  private readonly followed: (number | undefined)[][];

  constructor(
    first: Sample,
    private readonly second: Sample,
  ) {
    this.leaders = second.counts.map((count, slot) => {
      const grown = growth(first.counts[slot], count);
      if (!this.leaderByGrowth.has(grown)) this.leaderByGrowth.set(grown, slot);
      return this.leaderByGrowth.get(grown) ?? -1;
    });
    this.followed = second.program.ops.map(({ id, bytes, traits }) => {
      const before = first.program.ops[id];
      const temporaries = traits.library?.temporaries.map((size, at) =>
        this.leaderOf(before.traits.library?.temporaries[at] ?? 0, size),
      );
      return [this.leaderOf(before.bytes, bytes), ...(temporaries ?? [])];
    });
  }

  /** Undefined if the two do not show how every buffer grows. */
  static from(first: Sample, second: Sample): DynamicProgram | undefined {
    const differs = second.counts.some((count, slot) => Math.abs(growth(first.counts[slot], count)) > MIN_GROWTH);
    if (second.program.survivors.untouched.length > 0) return undefined;
    if (!differs || first.program.ops.length !== second.program.ops.length) return undefined;
    const dynamic = new DynamicProgram(first, second);
    return dynamic.followed.some((leaders) => leaders.includes(undefined)) ? undefined : dynamic;
  }

  /** Undefined if a size has changed that had not before. Dynamo then compiles again too. */
  resizedFor(recording: Recording): Program | undefined {
    const { program, counts } = this.second;
    const scales = countsOf(recording).map((count, slot) => (count || 1) / (counts[slot] || 1));
    const scaleOf = (leader = -1): number => (leader < 0 ? 1 : scales[leader]);
    if (scales.some((scale, slot) => Math.abs(scale / scaleOf(this.leaders[slot]) - 1) > ROUNDING)) return undefined;
    const resized = (step: Step): Step => {
      const { op, library, allocates } = step;
      const convolution = library?.convolution;
      const problem = convolution && recording.calls[op.call].convolution?.problem;
      return {
        ...step,
        sizes: allocates.map(({ id, bytes }) => Math.round(bytes * scaleOf(this.followed[id][0]))),
        library: library && {
          ...library,
          temporaries: library.temporaries.map((bytes, at) =>
            Math.round(bytes * scaleOf(this.followed[op.id][at + 1])),
          ),
          convolution: problem
            ? { ...convolution, problem: { ...problem, channelsLast: convolution.problem.channelsLast } }
            : convolution,
        },
        // Its kernels were timed with the second shape.
        tuningCopies: undefined,
      };
    };
    return { ...program, forward: program.forward.map(resized), backward: program.backward.map(resized) };
  }

  private leaderOf(before: number, after: number): number | undefined {
    const grown = growth(before, after);
    const exact = this.leaderByGrowth.get(grown);
    if (exact !== undefined) return exact;
    const distance = ([other]: [number, number]): number => Math.abs(other - grown);
    const nearest = [...this.leaderByGrowth].reduce((best, each) => (distance(each) < distance(best) ? each : best));
    const isClose = distance(nearest) <= TOLERANCE * Math.abs(grown) || Math.max(before, after) < SMALL_BYTES;
    return isClose ? nearest[1] : undefined;
  }
}

/** The programs of recordings that differ in their sizes alone. */
export class Family {
  private first: Sample | undefined;
  private dynamic: DynamicProgram | undefined;
  /** Undefined for what could not be compiled. */
  private readonly bySizes = new Map<string, Program | undefined>();

  programFor(recording: Recording, compile: () => Program | undefined): Program | undefined {
    const key = recording.sizes();
    if (!this.bySizes.has(key))
      this.bySizes.set(key, this.dynamic?.resizedFor(recording) ?? this.learn(recording, compile()));
    return this.bySizes.get(key);
  }

  private learn(recording: Recording, program: Program | undefined): Program | undefined {
    if (!program) return undefined;
    const sample = { program, counts: countsOf(recording) };
    if (this.first) this.dynamic = DynamicProgram.from(this.first, sample) ?? this.dynamic;
    if (this.first?.program.ops.length !== program.ops.length) this.first = sample;
    return program;
  }
}
