// Connects the interpreter to the allocation log, and gathers what the editor shows about a run.
import { batches, noteReachedParameters, resultOfUnknown } from "../bindings/batches";
import { describeTensor, TensorValue } from "../bindings/bridge";
import { context } from "../bindings/framework";
import { AllocationLog, type Mark } from "../memory/log";
import { mix, type PyObject, run, StopRun, type TensorDeclaration, unknown, type Unknown, type Value } from "../python";
import { interpreterRoots } from "../python/interpreter";
import type { Kwargs } from "../python/runtime/objects";
import type { Host, LoopObserver, NameSite, Progress } from "../python/runtime/host";
import type { Estimate, TensorFact } from "../shared/estimate";
import type { Place } from "../shared/place";
import { session, type Tensor } from "../tensor";
import { type LoopLedger, LoopMemory, pinning } from "./loop-memory";
import { noteMisfit } from "./solve";
import { listUnfollowedCall } from "./unfollowed";

export class RunHost implements Host, LoopLedger {
  readonly log = new AllocationLog(() => run.place);
  readonly growth = { training: 0, other: 0 };
  readonly trainingLoops = new Set<Place>();
  /** What was alive when the step limit ended the run, before unwinding dropped it. */
  private rootsAtStop: unknown[] | undefined;
  /** The leading dimensions of the device tensors that the user's loops worked with, up to the first backward pass. */
  private readonly inputs: (Place & { size: number })[] = [];
  /** The first call into a library that could not be found. */
  missingLibrary: Unknown | undefined;
  private readonly largestAt = new Map<NameSite, TensorFact>();
  private latest: Progress | undefined;

  constructor(public stepsLeft: number) {
    this.log.onMark = this.onMark.bind(this);
  }

  get tensorFacts(): TensorFact[] {
    return [...this.largestAt.values()];
  }

  /** Validation may come first, so the training batch is the last of a loader's before the first backward pass. */
  get batch(): Estimate["batch"] {
    const trains = this.log.backwardCount > 0;
    const sizes = [...this.inputs.map(({ size }) => size), ...(trains ? [batches().firstTrainedSize] : [])];
    const ofLoaders = sizes.flatMap((used) => run.batchSizes.find(({ size }) => size === used) ?? []);
    return ofLoaders.at(trains ? -1 : 0) ?? run.batchSizes[0] ?? batches().firstStandIn ?? this.inputs[0] ?? null;
  }

  roots(): unknown[] {
    return [...interpreterRoots(), session, ...context.roots];
  }

  /** Ends the run, and gives each allocation its time of death. */
  closeLog(): void {
    this.log.close(this.rootsAtStop ?? this.roots());
  }

  progress(): Progress {
    const { digest, events, scope, stepCount, backwardCount } = this.log;
    const { latest } = this;
    const isInsideLayer = scope !== undefined;
    if (latest?.digest === digest && latest.eventCount === events.length && latest.isInsideLayer === isInsideLayer)
      return latest;
    return (this.latest = {
      digest,
      eventCount: events.length,
      isInsideLayer,
      trainingCount: stepCount + backwardCount,
    });
  }

  eventCount(): number {
    return this.log.events.length;
  }

  parametersMade(): number {
    return session.parametersMade;
  }

  observeLoop(): LoopObserver {
    return new LoopMemory(this);
  }

  signatureOf(object: PyObject): number | undefined {
    if (!(object instanceof TensorValue)) return undefined;
    const { shape, dtype, device, requiresGrad, parameterId } = object.tensor;
    return [...shape, dtype.bytes, device.kind.length, Number(requiresGrad), parameterId].reduce(mix, shape.length);
  }

  birthMark(): number {
    return session.serial;
  }

  markCarried(value: Value, box: (state: object) => Value): void {
    const storage = value instanceof TensorValue ? value.tensor.storage : undefined;
    if (storage?.content) storage.content.influence = pinning(box(storage));
  }

  private onMark(mark: Mark): void {
    if (mark === "stepStart" && [...run.notes.values()].some(({ kind }) => kind === "skipped")) noteReachedParameters();
    if (mark !== "stepEnd") return;
    let { loop } = run;
    while (loop && !loop.isUserCode) loop = loop.outer;
    this.trainingLoops.add(loop?.place ?? run.place);
    if (--this.stepsLeft > 0) return;
    this.rootsAtStop = this.roots();
    throw new StopRun("The step limit was reached.");
  }

  noteMisfit(message: string): void {
    noteMisfit(message);
  }

  unknownCall(callee: Unknown, args: Value[], kwargs: Kwargs | undefined): Unknown | undefined {
    if (callee.remedy?.kind === "install" && !callee.isInert) this.missingLibrary ??= callee;
    const result = resultOfUnknown(callee, args, kwargs);
    listUnfollowedCall(callee, [...args, ...(kwargs?.values() ?? [])], result);
    return result;
  }

  isFramework(moduleName: string): boolean {
    return moduleName.split(".")[0] === context.framework?.name;
  }

  isRivalFramework(moduleName: string): boolean {
    const running = context.framework?.name;
    return running !== undefined && moduleName === (running === "torch" ? "paddle" : "torch");
  }

  observeValue(site: NameSite, value: Value): void {
    if (!(value instanceof TensorValue)) return;
    const { tensor } = value;
    if (this.log.backwardCount === 0 && run.loop && isInput(tensor) && this.inputs.at(-1)?.size !== tensor.shape[0]) {
      this.inputs.push({ ...run.place, size: tensor.shape[0] });
    }
    if (tensor.bytes <= (this.largestAt.get(site)?.bytes ?? -1)) return;
    this.largestAt.set(site, { ...site, ...describeTensor(tensor) });
  }

  declareTensor(declaration: TensorDeclaration): Value {
    return context.framework?.declareTensor(declaration) ?? unknown("no framework has been imported yet");
  }
}

function isInput({ storage, rank, parameterId, gradFn }: Tensor): boolean {
  return (
    storage.allocation !== undefined && storage.allocation.role !== "buffer" && rank > 0 && parameterId === 0 && !gradFn
  );
}
