// Which parameters get gradients that nothing reads, and where the code names their layers.
import { unwrap } from "../../bindings/bridge";
import { gradientsSeen } from "../../bindings/layers";
import { namedLayers, namedMembers, tableOf } from "../../bindings/layers/tree";
import { forEachReachable } from "../../memory/lifetimes";
import { type PyObject, run } from "../../python";
import type { Audit, Site, UntrainedLayers } from "../../shared/audit";
import { Tensor } from "../../tensor";
import type { RunHost } from "../host";
import type { Uses } from "./uses";

/** With more layers to leave out, freezing takes too many lines. */
const MAX_TRAINED_PARTS = 3;
/** Where the optimizers of PyTorch and of Paddle list their parameters. */
const PARAMETER_LISTS = ["param_groups", "_parameter_list"];

interface Member {
  /** The names that lead to the parameter's own layer. */
  path: string[];
  parameter: Tensor;
}

function membersOf(layer: PyObject): Member[] {
  const children = tableOf(layer, "_sub_layers") ? "_sub_layers" : "_modules";
  return namedMembers(namedLayers(layer, children, "", true), "_parameters", true).flatMap(([name, value]) => {
    const parameter = unwrap(value);
    return parameter ? { path: name.split(".").slice(0, -1), parameter } : [];
  });
}

export function watchTraining(
  { log }: RunHost,
  uses: Uses,
): () => Pick<Audit, "untrained" | "hasStarvedParameters" | "layerSites"> {
  // A layer's parameters are listed when it is named, since its head is often replaced on the next line.
  const membersAt = new Map<Site, Member[]>();
  const gradientsOf = new Map<Tensor, Set<Tensor>>();
  const optimizers = new Set<PyObject>();
  uses.namers.push((site, object) => {
    if (PARAMETER_LISTS.some((name) => object.attrs?.has(name))) optimizers.add(object);
    const members = log.scope === undefined && tableOf(object, "_parameters") ? membersOf(object) : [];
    if (members.length === 0) return;
    if (!membersAt.has(site)) membersAt.set(site, []);
    for (const member of members) {
      membersAt.get(site)?.push(member);
      if (!gradientsOf.has(member.parameter)) gradientsOf.set(member.parameter, new Set());
    }
  });
  const { onMark } = log;
  const noteGradients: typeof onMark = (mark) => {
    if (mark === "backwardEnd") for (const [{ grad }, gradients] of gradientsOf) if (grad) gradients.add(grad);
    onMark?.(mark);
  };
  log.onMark = noteGradients;

  return () => {
    const stepped = run.state(gradientsSeen);
    const optimised = new Set(stepped.keys());
    const lists = [...optimizers].flatMap(({ attrs }) => PARAMETER_LISTS.map((name) => attrs?.get(name)));
    forEachReachable(lists, (object) => object instanceof Tensor && optimised.add(object.parameterId));
    // A gradient gets its Python object only when some code asks for it.
    const isNeeded = (parameter: Tensor): boolean =>
      optimised.has(parameter.parameterId) ||
      (parameter.hooks?.length ?? 0) > 0 ||
      [...(gradientsOf.get(parameter) ?? [])].some(({ wrapper }) => wrapper !== undefined);
    const wastedBytes = (parameter: Tensor): number =>
      isNeeded(parameter) ? 0 : ([...(gradientsOf.get(parameter) ?? [])][0]?.storage.allocation?.bytes ?? 0);
    return {
      untrained: [...membersAt].flatMap(([site, members]) =>
        log.stepCount > 0 ? untrainedAt(site, members, isNeeded, wastedBytes) : [],
      ),
      hasStarvedParameters: [...stepped.values()].includes(false),
      layerSites: [...membersAt.keys()],
    };
  };
}

function untrainedAt(
  site: Site,
  members: Member[],
  isNeeded: (parameter: Tensor) => boolean,
  wastedBytes: (parameter: Tensor) => number,
): UntrainedLayers[] {
  const gradients = new Map(members.map(({ parameter }) => [parameter.parameterId, wastedBytes(parameter)]));
  if (![...gradients.values()].some((bytes) => bytes > 0)) return [];
  const trains = ({ parameter }: Member): boolean => parameter.requiresGrad && isNeeded(parameter);
  const prefixesOf = ({ path }: Member): string[] => path.map((_, index) => path.slice(0, index + 1).join("."));
  const mixed = new Set(members.filter((member) => !trains(member)).flatMap(prefixesOf));
  const parts = new Set(members.filter(trains).map((member) => prefixesOf(member).find((it) => !mixed.has(it))));
  if (parts.has(undefined) || parts.size > MAX_TRAINED_PARTS) return [];
  return [
    {
      site,
      gradients: [...gradients].filter(([, bytes]) => bytes > 0),
      trainedParts: [...parts].map((part = "") => part.split(".")),
    },
  ];
}
