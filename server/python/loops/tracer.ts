// Records each pass of one loop as a transition, and carries the loop's variables over the passes that are left out.
//
// The first pass only shows which places the loop writes. From then on, the numbers in those places are boxed when a
// pass begins, and everything else in them makes up the program's state. See varying.ts and simulation.ts.
import { Cursor } from "../runtime/iteration";
import { sliceLengths } from "./lookups";
import { Automaton, type Coverage, keyOf, type Transition } from "./automaton";
import type { Place } from "../../shared/place";
import { identityOf, PyDict } from "../runtime/dicts";
import { Frame } from "../runtime/frames";
import { unknown } from "../runtime/guesses";
import type { PassMemory } from "../runtime/host";
import { numberOf } from "../runtime/numbers";
import { births, classOf, PyFloat, PyList, PyObject, type Unknown, type Value } from "../runtime/objects";
import { binaryOp } from "../runtime/operators";
import { run } from "../runtime/run";
import { counterparts, type Holder, type Key, Location, SIZE } from "./locations";
import { OuterView } from "./outer-view";
import { mix, signatureOf } from "./signature";
import { type Course, holds, type Mode, Simulation, valueNow } from "./simulation";
import { Constant, incrementOf, INEXACT, OPAQUE, type Term, Variable, variablesIn } from "./terms";
import { carriedBox, isScalar, listInexact, type Pass, peek, refreshed, Varying } from "./varying";

/** A loop that writes more places than this fills a table. A model's layers, each with its own mode, must fit. */
const MAX_LOCATIONS = 8192;
const MAX_KEYS_PER_HOLDER = 256;

/** What the loops of one nest share. */
export interface Nest {
  readonly startStep: number;
  readonly startWork: number;
  readonly coverage: Coverage;
  /** One of them has jumped roughly, so exactness is lost already. */
  isRough: boolean;
}

export class Tracer {
  /** Objects that were born before `passStart` outlive the pass. */
  passStart = ++births.clock;
  readonly loopStart = this.passStart;
  /** The host's mark for the same moment. */
  hostStart = run.host.birthMark();
  readonly depth: number;
  readonly nest: Nest;
  /** The pass that is being traced. The first is only watched. */
  pass: Pass | undefined;
  hasJumped = false;
  /** A loop inside it has been traced. */
  hasInner = false;
  /** It has gone through a whole data loader and started it again, so later rounds of the data show nothing new. */
  ignoresLoaders = false;
  private sawLoaderEnd = false;
  private passesRun = 0;
  private headGuards = 0;
  private state = 0;
  private isFinished = false;
  private readonly byHolder = new Map<Holder, Map<Key, Location>>();
  private readonly locations: Location[] = [];
  private readonly variables = new Set<Variable>();
  private readonly nameCounts = new Map<string, number>();
  private automaton: Automaton;
  private readonly outerView: OuterView | undefined;

  constructor(
    readonly outer: Tracer | undefined,
    readonly place: Place,
  ) {
    this.depth = outer ? outer.depth + 1 : 0;
    this.nest = outer?.nest ?? { startStep: run.steps, startWork: run.work, coverage: new Map(), isRough: false };
    this.automaton = new Automaton(this.variables, this.nest.coverage);
    const tracing = outer?.nearestPass();
    this.outerView = tracing && new OuterView(tracing, this.variables);
  }

  nearestPass(): Pass | undefined {
    return this.pass ?? this.outer?.nearestPass();
  }

  watch(holder: Holder, key: Key, isItem: boolean): void {
    let byKey = this.byHolder.get(holder);
    if (!byKey) this.byHolder.set(holder, (byKey = new Map()));
    let location = byKey.get(key);
    if (!location && (key === SIZE || (byKey.size < MAX_KEYS_PER_HOLDER && this.locations.length < MAX_LOCATIONS))) {
      location = new Location(holder, key, isItem, this.variableFor(holder, key));
      byKey.set(key, location);
      this.locations.push(location);
    }
    if (location) location.writtenIn = this.passesRun;
    else this.pass?.guards.set(OPAQUE.text, { term: OPAQUE, outcome: null });
    if (this.outer && holder.born < this.outer.passStart) this.outer.watch(holder, key, isItem);
  }

  private variableFor(holder: Holder, key: Key): Variable {
    const name = holder instanceof Frame && typeof key === "number" ? holder.layout.slotNames[key] : String(key);
    const count = (this.nameCounts.get(name) ?? 0) + 1;
    this.nameCounts.set(name, count);
    const variable = new Variable(`${name}#${this.depth}.${count}`);
    this.variables.add(variable);
    return variable;
  }

  /** The size of a container that a traced loop resizes, in a box; undefined for any other. */
  sizeOf(container: PyObject): Value | undefined {
    const location = this.pass && this.byHolder.get(container)?.get(SIZE);
    if (!this.pass || !location?.isCounted) return this.outer?.sizeOf(container);
    const { variable, before, growth } = location;
    return binaryOp("+", new Varying(before ?? 0, variable, this.pass), growth);
  }

  /** For the rest of the pass, the container's size no longer follows from what it was. */
  forgetSize(container: PyObject): void {
    const size = this.byHolder.get(container)?.get(SIZE);
    if (size) size.isCounted = false;
  }

  noteLoaderEnd(): void {
    this.sawLoaderEnd = true;
  }

  /** The loop's head has let the pass begin. */
  enterBody(): void {
    this.headGuards = this.pass?.guards.size ?? 0;
  }

  beginPass(): void {
    this.passStart = ++births.clock;
    this.hostStart = run.host.birthMark();
    if (this.outer) this.outer.hasInner = true;
    const pass: Pass = {
      depth: this.depth,
      place: this.place,
      guards: new Map(),
      isOpen: true,
      heir: () => this.heir(),
    };
    this.pass = pass;
    for (const location of this.locations) {
      const value = location.read();
      const isInexact = value instanceof Varying && value.term === INEXACT;
      location.before = value;
      location.isCounted = location.key === SIZE;
      location.variable.now = this.isVariable(location, value) ? peek(value ?? null) : undefined;
      if (location.variable.now === undefined) run.host.markCarried(value ?? null, (state) => carriedBox(state, pass));
      else if (location.key !== SIZE && !isInexact)
        location.write(new Varying(location.variable.now, location.variable, pass));
    }
  }

  private heir(): ReturnType<Pass["heir"]> {
    if (this.hasJumped) return "inexact";
    return this.isFinished ? this.outer?.nearestPass() : this.nearestPass();
  }

  private isVariable(location: Location, value: Value | undefined): boolean {
    location.hasVaried ||= value instanceof Varying;
    return isScalar(value) && (typeof value !== "string" || location.hasVaried);
  }

  /** Ends a pass that went through to its end. `memory` is undefined for one that is plainly unlike all before it. */
  endPass(memory: PassMemory | undefined): void {
    this.followReplacements();
    const from = this.state;
    const traced = this.closePass();
    this.state = this.stateNow(memory?.state ?? this.passesRun);
    if (traced) {
      this.record({ ...traced, from, to: this.state }, memory);
      this.ignoreLoadersIfSafe();
    } else
      this.outerView?.start(
        this.state,
        this.locations.map((location) => [location.variable, this.outerValueOf(location)]),
      );
    this.sawLoaderEnd = false;
    this.passesRun++;
  }

  private outerValueOf(location: Location): Value | undefined {
    const { key, holder } = location;
    return (key === SIZE ? this.outer?.sizeOf(holder as PyObject) : undefined) ?? location.read();
  }

  /** After `losses = []`, the new list takes the old one's part. Otherwise no state would ever come back. */
  private followReplacements(): void {
    for (const location of this.locations) {
      const [old, made] = [location.before, location.read()];
      if (!(old instanceof PyObject && made instanceof PyObject) || made.born < this.passStart) continue;
      for (const [oldPart, newPart] of counterparts(old, made)) {
        const moved = newPart.born >= this.passStart ? this.byHolder.get(oldPart) : undefined;
        if (!moved) continue;
        this.byHolder.delete(oldPart);
        this.byHolder.set(newPart, moved);
        for (const inner of moved.values()) inner.holder = newPart;
        this.forgetSize(newPart);
      }
    }
  }

  /** Returns the guards and updates of a traced pass, and leaves the boxes in its places stale. */
  private closePass(): Pick<Transition, "guards" | "headGuards" | "updates"> | undefined {
    const { pass, headGuards } = this;
    if (!pass) return undefined;
    const updates = new Map<Variable, Term>();
    for (const location of this.locations) {
      const read = location.read();
      if (!this.isVariable(location, read)) continue;
      const value = refreshed(this.sizeTermOf(location) ?? read ?? null);
      const term = value instanceof Varying ? value.term : new Constant(value);
      if (incrementOf(term, location.variable) !== 0) updates.set(location.variable, term);
      this.outerView?.update(location.variable, value, term);
      if (location.key !== SIZE) location.write(term === INEXACT ? value : peek(value));
    }
    pass.isOpen = false;
    this.pass = undefined;
    return { guards: [...pass.guards.values()], headGuards, updates };
  }

  private sizeTermOf({ key, holder, isCounted }: Location): Value | undefined {
    if (key !== SIZE || !(holder instanceof PyObject)) return undefined;
    if (isCounted) return this.sizeOf(holder);
    // As in `recent = recent[-100:]`.
    const sliced = holder instanceof PyList ? sliceLengths.get(holder) : undefined;
    return holder instanceof PyList && peek(sliced ?? null) === holder.items.length ? sliced : undefined;
  }

  private stateNow(hostState: number): number {
    const options = {
      youngFrom: this.loopStart,
      isFollowed: (object: PyObject) => object.born >= this.loopStart && this.byHolder.has(object),
    };
    run.spend(this.locations.length >> 2);
    return this.locations.reduce((state, location) => {
      const value = location.read();
      const part = this.isVariable(location, value) ? identityOf(classOf(value ?? null)) : signatureOf(value, options);
      return mix(state, part);
    }, hostState);
  }

  private record(
    traced: Omit<Transition, "work" | "optimizerSteps" | "gainedBytes" | "keptBytes" | "isSteady">,
    memory: PassMemory | undefined,
  ): void {
    const earlier = this.automaton.transitions.get(keyOf(traced));
    const { optimizerSteps = 0, work = 0 } = memory ?? {};
    const { gainedBytes, keptBytes } = this.gainsOf(memory?.gainedBytes ?? 0);
    // Which passes of an inner loop are run may differ between outer passes that are alike.
    const isAsBefore = !earlier || (earlier.to === traced.to && (this.hasInner || earlier.work === work));
    const isKnownGain = gainedBytes === 0 || memory?.isAtEarlierSize || gainedBytes === earlier?.gainedBytes;
    const isSteady = memory !== undefined && isAsBefore && isKnownGain === true;
    // Passes that gain need no second look, since a jump over them is listed.
    if (memory?.hasRisen) for (const other of this.automaton.all) other.isSteady &&= other.gainedBytes > 0;
    this.automaton.add({ ...traced, optimizerSteps, gainedBytes, keptBytes, isSteady, work });
  }

  /** What a pass gained, and how much of that is new items of lists. */
  private gainsOf(measuredBytes: number): Pick<Transition, "gainedBytes" | "keptBytes"> {
    const isResized = ({ key, writtenIn }: Location): boolean => key === SIZE && writtenIn === this.passesRun;
    const sizes = measuredBytes > 0 ? this.locations.filter(isResized) : [];
    const total = (bytesOf: (size: Location) => number): number => sizes.reduce((sum, size) => sum + bytesOf(size), 0);
    // A full buffer drops an item for each that it takes. Dropping a copy frees nothing, which would look like growth.
    const unfreedBytes = total((size) => (size.hasStandIns && size.growth <= 0 ? size.itemBytes : 0));
    const gainedBytes = measuredBytes - Math.min(unfreedBytes, Math.max(measuredBytes, 0));
    const keptBytes = total((size) => (size.growth > 0 ? size.growth * size.itemBytes : 0));
    return { gainedBytes, keptBytes: Math.min(keptBytes, Math.max(gainedBytes, 0)) };
  }

  /** Safe unless a guard depends on something, such as a count of epochs, that only the loader's end changes. */
  private ignoreLoadersIfSafe(): void {
    if (!this.sawLoaderEnd || this.ignoresLoaders) return;
    const [usual, atEnd] = this.automaton.all.slice(-2);
    const rare = this.locations.filter(
      ({ variable, holder }) =>
        !(holder instanceof Cursor) && atEnd?.updates.has(variable) && !usual.updates.has(variable),
    );
    const { live } = this.automaton.steering();
    if (rare.some(({ variable, writtenIn }) => writtenIn === this.passesRun && live.includes(variable))) return;
    this.ignoresLoaders = true;
    this.automaton = new Automaton(this.variables, this.nest.coverage);
    for (const location of rare) this.writeInexact(location);
  }

  /** How many kinds of pass have been run from the present state. */
  get kindsOfPass(): number {
    return this.automaton.from(this.state).length;
  }

  /** How far the loop can go from here without running. Pass the latest course to `jump`, or drop it. */
  simulate(mode: Mode, limit: number, maxOptimizerSteps: number): Course {
    for (const location of this.locations) {
      const value = location.read();
      location.variable.now = this.isVariable(location, value) ? peek(value ?? null) : undefined;
    }
    const course = new Simulation(this.automaton, mode, this.state, maxOptimizerSteps).run(limit, limit === Infinity);
    if (mode !== "rough") return course;
    // Gains that later passes give back cancel only in their true order, so a rough course counts what lists keep.
    const keeping = (it: Transition): Transition => ({
      ...it,
      gainedBytes: it.keptBytes,
      isSteady: it.isSteady && it.keptBytes > 0,
    });
    return {
      ...course,
      visits: new Map([...course.visits].map(([transition, times]) => [keeping(transition), times])),
    };
  }

  /** Gives the loop's places what they would hold after `course`. Returns whether lists were padded with copies. */
  jump({ visits }: Course): boolean {
    this.hasJumped = true;
    const live = new Set(this.automaton.steering().live);
    let hasPadded = false;
    for (const location of this.locations) {
      const { variable, holder } = location;
      const before = location.read();
      if (!this.isVariable(location, before)) continue;
      const wasInexact = before instanceof Varying && before.term === INEXACT;
      if (wasInexact && live.has(variable)) listInexact(this.place);
      if (![...visits.keys()].some(({ updates }) => updates.has(variable))) continue;
      const after = live.has(variable) ? variable.now : valueAfter(variable, peek(before ?? null), visits);
      this.outerView?.jump(variable, visits);
      this.put(location, after);
      if (wasInexact) this.writeInexact(location);
      if (location.key === SIZE && after !== undefined) hasPadded ||= location.hasStandIns || holder instanceof PyDict;
    }
    return hasPadded;
  }

  /** Does the next pass by its formulas alone, if it repeats one that left memory as it was and they give every number. */
  workOutPass(): Transition | undefined {
    const variables = this.locations.filter((location) => this.isVariable(location, location.read()));
    for (const { variable } of this.locations) variable.now = undefined;
    const isExact = (value: Value): boolean => !(value instanceof Varying && value.term === INEXACT);
    const exact = variables.filter((location) => isExact(location.read() ?? null));
    for (const location of exact) location.variable.now = peek(location.read() ?? null);
    const transition = this.automaton
      .from(this.state)
      .find(
        ({ to, isSteady, gainedBytes, guards }) => to === this.state && isSteady && !gainedBytes && guards.every(holds),
      );
    if (!transition) return undefined;
    const values = variables.map(({ variable }) => valueNow(transition.updates.get(variable) ?? variable));
    // What follows from a number that is inexact already would not be any better for running.
    const isLost = (term: Term | undefined): boolean =>
      !term || term === INEXACT || [...variablesIn(term)].some(({ now }) => now === undefined);
    if (variables.some(({ variable }, at) => values[at] === undefined && !isLost(transition.updates.get(variable))))
      return undefined;
    this.hasJumped = true;
    variables.forEach((location, at) => this.put(location, values[at]));
    return transition;
  }

  /** Undefined is a value that cannot be worked out. */
  private put(location: Location, value: Value | undefined): void {
    if (value === undefined) this.writeInexact(location);
    else if (location.key === SIZE) location.resize(value, (item) => (isScalar(item) ? this.inexact(item) : item));
    else location.write(value);
  }

  private inexact(value: Value): Varying {
    const { depth, place } = this;
    return new Varying(peek(value), INEXACT, { depth, place, guards: new Map(), isOpen: false, heir: () => "inexact" });
  }

  private writeInexact(location: Location): void {
    const value = location.read();
    if (location.key !== SIZE && isScalar(value)) location.write(this.inexact(value ?? null));
  }

  /** Ends the loop, however it ends. With `unknownLength`, what it counts and fills is unknown too. */
  finish(unknownLength: Unknown | undefined, didDeviceWork: boolean): void {
    const from = this.state;
    const last = this.closePass();
    this.isFinished = true;
    const exit = last && {
      ...last,
      from,
      to: from,
      work: 0,
      optimizerSteps: 0,
      gainedBytes: 0,
      keptBytes: 0,
      isSteady: true,
    };
    const finalValues = this.outerView?.finish(this.automaton, exit);
    for (const location of this.locations) {
      const value = location.read();
      const isPlain = isScalar(value) && !(value instanceof Varying) && location.key !== SIZE;
      if (finalValues && isPlain) location.write(finalValues(location.variable, value ?? null));
      if (location.key === SIZE && !didDeviceWork) admitMissingKeys(location.holder);
      if (unknownLength && this.counts(location.variable)) forget(location, unknownLength, didDeviceWork);
    }
  }

  private counts(variable: Variable): boolean {
    return this.automaton.all.some(({ updates }) => incrementOf(updates.get(variable) ?? variable, variable));
  }
}

/** For a variable that no guard depends on: a counter's sum, or the constant that it was given last. */
function valueAfter(variable: Variable, before: Value, visits: Course["visits"]): Value | undefined {
  const changes = [...visits].flatMap(([{ updates }, times]) =>
    updates.has(variable) ? { term: updates.get(variable) ?? variable, times } : [],
  );
  const last = changes.at(-1)?.term;
  if (last instanceof Constant) return last.value;
  const gain = changes.reduce((sum, { term, times }) => sum + times * (incrementOf(term, variable) ?? NaN), 0);
  const total = (numberOf(before) ?? NaN) + gain;
  if (Number.isNaN(total)) return undefined;
  return before instanceof PyFloat ? new PyFloat(total) : total;
}

/** A training loop's records stay as they are, to be read exactly. */
function admitMissingKeys(dict: Holder): void {
  if (!(dict instanceof PyDict) || dict.skippedKeys === 0) return;
  const { fullSize } = dict;
  dict.unknownSize = unknown("it is filled by a long loop that was not run in full", fullSize, { high: fullSize });
}

// A training loop's counters and records stay as they are, or every schedule that reads them would become a guess.
function forget(location: Location, cause: Unknown, didDeviceWork: boolean): void {
  const { holder, key } = location;
  if (key === SIZE && holder instanceof PyList) holder.unknownSize = cause;
  else if (didDeviceWork || key === null) return;
  else if (key === SIZE && holder instanceof PyDict) holder.unknownSize = cause.derive();
  else if (isScalar(location.read())) location.write(cause.derive());
}
