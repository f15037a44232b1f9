// Where Dynamo ends a graph, and what that does to the calls in progress.
//
// Dynamo inlines the calls that it traces, and cannot resume inside one. So a function with a break in it is compiled
// apart from its caller, and one whose break lies in a loop is not compiled at all, though the functions that it calls
// are. Dynamo finds that out by starting again. Here a call shows it the first time, and is split from then on.
import { touchAll } from "../../memory/lifetimes";
import type { LayerScope } from "../../memory/log";
import { Cell, type Kwargs, Native, PyFunction, run, Unknown, type Value } from "../../python";
import { namesFrom } from "../../python/compile/liveness";
import { INERT_PACKAGES } from "../../python/imports/unread";
import { callUnwatched } from "../../python/runtime/calls";
import type { Code, Frame } from "../../python/runtime/frames";
import { session } from "../../tensor";
import { type CompileOptions, isCompiling, isSkipping, runCompiled, runUncompiled } from "../../tensor/compiled/region";

const UNTRACEABLE_BUILTINS = new Set(["print", "open", "input"]);
/** Dynamo traces a checkpoint whole, or else none of what it calls. */
const CHECKPOINTING = "torch.utils.checkpoint";

/** A function, as it is called by way of certain others and inside a certain layer. */
class CallSite {
  hasBreak = false;
  /** It has a break that Dynamo cannot resume after. */
  isSkipped = false;
  /** By the line of a break. */
  readonly namesFrom = new Map<number, Set<string> | undefined>();
  private readonly callees = new Map<Code, Map<LayerScope | undefined, CallSite>>();

  calling(code: Code, scope: LayerScope | undefined): CallSite {
    const byScope = this.callees.get(code) ?? new Map<LayerScope | undefined, CallSite>();
    const site = byScope.get(scope) ?? new CallSite();
    this.callees.set(code, byScope.set(scope, site));
    return site;
  }
}

interface TracedCall {
  site: CallSite;
  code: Code;
  /** Of its frame. */
  depth: number;
  /** The code after a break is a call of its own, so the variables at the break live until the function returns. */
  held: Frame["slots"];
}

/** Logging, clocks and the like, which have effects outside the program. */
function isUntraceable(callee: Value): boolean {
  if (callee instanceof Native) return UNTRACEABLE_BUILTINS.has(callee.name);
  return callee instanceof Unknown && callee.isInert && INERT_PACKAGES.has(callee.path?.split(/\W/, 1)[0] ?? "");
}

function isInLoop(frame: Frame): boolean {
  for (let { loop } = run; loop; loop = loop.outer) if (loop.frame === frame) return true;
  return false;
}

class Tracer {
  private readonly root = new CallSite();
  private readonly calls: TracedCall[] = [];
  private options: CompileOptions | undefined;

  trace(given: Omit<CompileOptions, "onBreak">, body: () => Value): Value {
    if (isCompiling()) return body();
    const [outer, watcher] = [this.options, run.aroundCall];
    const inner = watcher ?? callUnwatched;
    const options = (this.options = {
      ...given,
      roots: () => this.narrowed(given.roots()),
      onBreak: () => this.noteBreak(),
    });
    if (!outer) run.aroundCall = this.call.bind(this, inner);
    try {
      return runCompiled(options, body);
    } finally {
      this.options = outer;
      run.aroundCall = watcher;
    }
  }

  private call(inner: typeof callUnwatched, callee: Value, args: Value[], kwargs: Kwargs | undefined): Value {
    if (!(callee instanceof PyFunction)) {
      if (isUntraceable(callee) && this.isInTracedCode()) session.log.settle();
      return inner(callee, args, kwargs);
    }
    const { code, module } = callee;
    // Our models stand for operators, which have no frames, but for the layers' own methods.
    const isFrame = module.origin !== "model" || code.name === "forward" || module.name === CHECKPOINTING;
    if (!isFrame || !(isCompiling() || isSkipping())) return inner(callee, args, kwargs);
    const site = (this.calls.at(-1)?.site ?? this.root).calling(code, session.log.scope);
    const call: TracedCall = { site, code, depth: run.depth + 1, held: [] };
    const proceed = (): Value => {
      this.calls.push(call);
      try {
        return inner(callee, args, kwargs);
      } finally {
        this.calls.pop();
      }
    };
    const { options } = this;
    try {
      if (!options || (isCompiling() && !site.hasBreak)) return proceed();
      if (module.name === CHECKPOINTING) return runUncompiled(proceed);
      // PyTorch's own functions are compiled only as a part of their callers.
      const isSkipped = site.isSkipped || module.name.startsWith("torch.");
      call.held.push(...args, ...(kwargs?.values() ?? []));
      return runUncompiled(() => runCompiled({ ...options, isSkipped }, proceed));
    } finally {
      touchAll(call.held);
    }
  }

  skipCaller(): void {
    const site = this.calls.at(-1)?.site;
    if (site && isCompiling()) site.isSkipped = true;
  }

  /** Not in a model, and not in a module's top level, which a real run would have been through at its import. */
  private isInTracedCode(): boolean {
    if (run.frame?.layout.origin === "model") return false;
    let frame = run.frame;
    for (let { depth } = run; frame?.layout.isFunction; depth--, frame = frame.caller) {
      if (depth === this.calls[0]?.depth) return true;
    }
    return false;
  }

  private noteBreak(): void {
    let { frame, depth } = run;
    for (const call of this.calls.toReversed()) {
      for (; frame && depth > call.depth; depth--) frame = frame.caller;
      if (!frame) return;
      call.site.hasBreak = true;
      if (isInLoop(frame)) call.site.isSkipped = true;
      else call.held.push(...this.liveIn(frame, call));
    }
  }

  /** A graph hands on only the variables that the code after it names. Only the user's code has a known line. */
  private liveIn(frame: Frame, call: TracedCall): Frame["slots"] {
    const { code, site } = call;
    const { file, line } = run.place;
    if (call !== this.calls.at(-1) || frame.layout.origin !== "user" || file !== code.file) return frame.slots;
    if (!site.namesFrom.has(line)) site.namesFrom.set(line, namesFrom(code, line));
    const names = site.namesFrom.get(line);
    return frame.slots.filter((slot, at) => !names || slot instanceof Cell || names.has(frame.layout.slotNames[at]));
  }

  /** What the program can reach, as Dynamo sees it. */
  private narrowed(roots: unknown[]): unknown[] {
    const call = this.calls.at(-1);
    let { frame, depth } = run;
    for (; call && frame && depth > call.depth; depth--) frame = frame.caller;
    if (!call || !frame || isInLoop(frame)) return roots;
    return [...roots.filter((root) => root !== frame), ...this.liveIn(frame, call), ...(frame.held ?? [])];
  }
}

const newTracer = (): Tracer => new Tracer();

/** The function in progress uses something that Dynamo cannot even look at, so all of it runs as eager code. */
export function skipCaller(): void {
  run.state(newTracer).skipCaller();
}

/** Runs `body` as the graphs that Dynamo would make of it. */
export function runTraced(options: Omit<CompileOptions, "onBreak">, body: () => Value): Value {
  return run.state(newTracer).trace(options, body);
}
