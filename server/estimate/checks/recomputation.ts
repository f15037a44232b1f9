// Compares each checkpointed region's recomputation with its first execution.
import { unwrap } from "../../bindings/bridge";
import { PyDict, PyObject, run, type Value } from "../../python";
import type { RecomputationFacts, Remark } from "../../shared/checks";
import type { Place } from "../../shared/place";
import { session } from "../../tensor";
import type { Inspector } from "../trial";
import {
  addRemark,
  drawsOutsideFramework,
  isNative,
  modelledIn,
  remarkAt,
  type WatchedCall,
  watchCalls,
} from "./calls";
import { Execution, watchState } from "./state";
import { Fingerprints, type Step, Tracer } from "./trace";

interface Region {
  site: Place;
  first?: Execution;
}

const HOOK_TABLES = ["_forward_hooks", "_forward_pre_hooks", "_forward_post_hooks", "_backward_hooks"];

/** Cutting a `Sequential` into segments runs its layers, and never the `Sequential` itself. */
function bypassesHooks({ name, args: [layers] }: WatchedCall): boolean {
  if (!/^(checkpoint|recompute)_(sequential|segments)/.test(name) || !(layers instanceof PyObject)) return false;
  return HOOK_TABLES.map((table) => layers.attrs?.get(table)).some((it) => it instanceof PyDict && it.size > 0);
}

/** The first differentiable operator that differs. Others may be spared the second time, as by a cache. */
function firstDifference(first: Execution, again: Execution): Step | undefined {
  const fingerprints = new Fingerprints(({ storage, version }) => `${storage?.id}.${version}`);
  const [expected, found] = [first, again].map(({ steps }) =>
    steps.map((step) => ({ step, hash: fingerprints.add(step) })).filter(({ step }) => step.isDifferentiable),
  );
  // The first execution's fingerprints hide a later change to what it wrote into, so versions are compared as well.
  const versionsOf = ({ operands }: Step): string => operands.map(({ version }) => version).join();
  return found.find(({ step, hash }, index) => {
    const before = expected.at(index);
    return before?.hash !== hash || versionsOf(before.step) !== versionsOf(step);
  })?.step;
}

function hazardsOf(first: Execution, again: Execution): Remark[] {
  const counters = again.writesAfter(first).filter(({ replacement }) => !replacement);
  const differing = firstDifference(first, again);
  return [
    ...counters.map((write) => remarkAt(write, `changes ${write.name ?? "a container"}, which would happen twice`)),
    ...again
      .overwritesAfter(first)
      .map(({ call }) => remarkAt(call.place, "changes a tensor in place, which would happen twice")),
    ...(differing
      ? [remarkAt(differing.call.place, "uses a value or a mode that has changed by the time of the backward pass")]
      : []),
  ];
}

export const inspectRecomputation: Inspector<RecomputationFacts> = (host) => {
  const facts: RecomputationFacts = { sites: [], hazards: [], changes: [] };
  const regions = new WeakMap<PyObject, Region>();
  const tracer = new Tracer();
  let running: { site: Place; execution: Execution; isAgain: boolean; serial: number } | undefined;

  const report = (site: Place, remark: Remark): void => {
    if (!facts.hazards.some((hazard) => hazard.site === site)) facts.hazards.push({ ...remark, site });
  };
  const compare = (site: Place, first: Execution, again: Execution): void => {
    if (!facts.sites.includes(site)) facts.sites.push(site);
    for (const hazard of hazardsOf(first, again)) report(site, hazard);
    const norm = again.steps.find((step) => step.usesBatchStatistics);
    const predicate = "runs BatchNorm, which now updates its running statistics twice per step; gradients are the same";
    if (norm) addRemark(facts.changes, remarkAt(norm.call.place, predicate));
  };
  const execute = (region: Region, proceed: () => Value): Value => {
    const [outer, { site, first }, execution] = [running, region, new Execution()];
    running = { site, execution, isAgain: !!first, serial: session.serial };
    tracer.steps = execution.steps;
    // A library's block has no line of the user's but the one that calls it.
    const { place } = run;
    run.place = site;
    try {
      return proceed();
    } finally {
      [running, run.place] = [outer, place];
      tracer.steps = outer?.execution.steps;
      execution.close();
      if (first) compare(site, first, execution);
      else region.first = execution;
    }
  };

  /** How many of `torch.func`'s transforms are running. They allow no saved-tensor hooks, and their tensors end with them. */
  let transforms = 0;
  const transforming = (proceed: () => Value): Value => {
    transforms++;
    try {
      return proceed();
    } finally {
      transforms--;
    }
  };

  watchState(host, () => running?.execution);
  watchCalls((call, proceed) => {
    const { callee, name, args, place } = call;
    if (modelledIn(call) === "torch._transforms") return transforming(proceed);
    if (isNative(call, "_checkpoint") && args[0] instanceof PyObject) regions.set(args[0], { site: place });
    if (isNative(call, "_checkpoint") && transforms > 0)
      report(place, remarkAt(place, "runs inside a transform of torch.func, which cannot recompute"));
    if (bypassesHooks(call)) report(place, remarkAt(place, "would skip the hooks of the Sequential itself"));
    if (running?.isAgain && name === "register_hook" && (unwrap(args[0])?.storage.id ?? Infinity) <= running.serial)
      report(running.site, remarkAt(place, "adds a hook to a tensor from outside, which would happen twice"));
    // A checkpoint restores the framework's default generators, and no others.
    if (running && drawsOutsideFramework(call))
      report(running.site, remarkAt(place, "draws random numbers that a recomputation would not draw again"));
    if (running?.isAgain && isNative(call, "print"))
      report(running.site, remarkAt(place, "prints, which would happen twice"));
    const region = callee instanceof PyObject ? regions.get(callee) : undefined;
    return region ? execute(region, proceed) : proceed();
  });
  return () => facts;
};
