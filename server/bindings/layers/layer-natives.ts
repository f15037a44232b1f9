// The hot paths of a framework's layer class: attributes, calls, walks and moves. Described in torch/_runtime.pyi.
import { touch, touchAll } from "../../memory/lifetimes";
import {
  asString,
  call,
  callMethod,
  classOf,
  expect,
  isTruthy,
  method,
  type Native,
  natives,
  PeekedIterator,
  PyDict,
  PyFunction,
  PyList,
  PyObject,
  PyTuple,
  raise,
  run,
  setAttr,
  setOrdinaryAttr,
  Unknown,
  type Value,
} from "../../python";
import { noGrad, session, type Tensor } from "../../tensor";
import { enterLayer, leaveLayer, settleInput } from "../batches";
import { unwrap, wrap } from "../bridge";
import { assignRole } from "./roles";
import { scopeOf } from "./scopes";
import { ownState, saveChildren, saveOwnState } from "./state";
import {
  type ChildTable,
  distinctLayers,
  distinctMembers,
  firstMember,
  membersOf,
  membersOfAll,
  type Named,
  namedLayers,
  namedMembers,
  tableOf,
  userLayers,
} from "./tree";
import { inPlaceOf, unsizedParameter } from "./unread-parameters";

const pairs = (named: Named[]): PyList => new PyList(named.map((pair) => new PyTuple(pair)));
const values = (named: Named[]): PyList => new PyList(named.map((pair) => pair[1]));

function findMember(layer: Value, name: string, tables: string[]): Value | undefined {
  for (const table of tables) {
    const member = tableOf(layer, table)?.map.get(name);
    if (member !== undefined) return member;
  }
  return undefined;
}

function memberGetter(tables: string[]): Native {
  const getter = method("__getattr__", ([layer, name]) => {
    const member = findMember(layer, asString(name), tables);
    if (member !== undefined) return member;
    return raise("AttributeError", `'${classOf(layer).name}' object has no attribute '${asString(name)}'`);
  });
  const find: Native["find"] = (layer, name) => findMember(layer, name, tables);
  return Object.assign(getter, { find });
}

/**
 * What a method does that calls itself on every child, and then does `ownPart`. A layer that has the same method as
 * `inherited` is dealt with here, and only one that overrides it is called.
 */
function forEachChild(
  layer: Value,
  children: ChildTable,
  inherited: PyFunction,
  argument: Value,
  ownPart: (layer: Value) => void,
): void {
  const { name } = inherited.code;
  for (const child of distinctMembers(layer, children)) {
    run.spend();
    if (child.cls.lookup(name) !== inherited || child.attrs?.has(name)) callMethod(child, name, [argument]);
    else {
      forEachChild(child, children, inherited, argument, ownPart);
      ownPart(child);
    }
  }
}

function setMember(layer: PyObject, name: string, given: Value, tables: string[]): void {
  const value = given instanceof Unknown ? inPlaceOf(tableOf(layer, "_parameters")?.get(name), given) : given;
  const wanted = classOf(value).lookup("_member_table");
  let current: string | undefined;
  for (const table of tables) if (tableOf(layer, table)?.map.has(name)) current ??= table;
  const chosen = typeof wanted === "string" ? wanted : current;
  const table = chosen === undefined ? undefined : tableOf(layer, chosen);
  if (!table) return setOrdinaryAttr(layer, name, value);
  if (current !== undefined && current !== chosen) tableOf(layer, current)?.delete(name);
  touch(layer.attrs?.get(name));
  layer.attrs?.delete(name);
  if (chosen === "_buffers") assignRole(value, "buffer");
  table.set(name, value);
}

function convertTensors(layer: Value, convert: Value): void {
  const convertInPlace = (tensor: Tensor | undefined): void => {
    const converted = tensor && unwrap(noGrad(() => call(convert, [wrap(tensor)])));
    if (converted && converted !== tensor) tensor.setData(converted);
  };
  for (const [, value] of membersOf(layer, "_parameters")) {
    const parameter = unwrap(value);
    convertInPlace(parameter);
    convertInPlace(parameter?.grad);
  }
  for (const [name, buffer] of membersOf(layer, "_buffers")) {
    const converted = call(convert, [buffer]);
    assignRole(converted, "buffer");
    tableOf(layer, "_buffers")?.set(name, converted);
  }
}

export function layerNatives(children: ChildTable): Record<string, Native> {
  const tables = ["_parameters", "_buffers", children];
  const walk = (layer: Value, prefix: Value, isDistinct: Value, recurse: Value = true): Named[] => {
    const root = expect(layer, PyObject);
    if (!isTruthy(recurse)) return [[asString(prefix), root]];
    return namedLayers(root, children, asString(prefix), isTruthy(isDistinct));
  };
  return {
    get_member: memberGetter(tables),
    set_member: method("__setattr__", (args) => {
      setMember(expect(args[0], PyObject), asString(args[1]), args[2], tables);
      return null;
    }),
    call_layer: method("__call__", (args, kwargs) => {
      const layer = expect(args[0], PyObject);
      const hasHooks = layer.attrs?.get("_may_have_hooks") === true || layer.cls.lookup("_may_have_hooks") === true;
      settleInput(layer, args, kwargs);
      const { log } = session;
      const caller = log.scope;
      const start = enterLayer(layer, args[1], children, caller === undefined);
      log.scope = scopeOf(layer, caller, children);
      try {
        return leaveLayer(start, callMethod(layer, hasHooks ? "_call_with_hooks" : "forward", args.slice(1), kwargs));
      } finally {
        log.scope = caller;
        // The real `__call__` holds its arguments even when the layer raises, as a checkpoint's early stop does.
        touchAll(args);
      }
    }),
    ...natives({
      "init_layer(layer)": (value) => {
        const layer = expect(value, PyObject);
        const attrs = (layer.attrs ??= new Map<string, Value>());
        attrs.set("training", true);
        for (const table of tables) attrs.set(table, new PyDict());
        if (layer.cls.definition?.origin === "user") userLayers().set(layer, children);
      },
      "children(layer)": (layer) => new PyList(distinctMembers(layer, children)),
      "named_children(layer)": (layer) => pairs(membersOf(layer, children, new Set())),
      "layers(layer, distinct)": (layer, isDistinct) =>
        isTruthy(isDistinct)
          ? new PyList(distinctLayers(expect(layer, PyObject), children))
          : values(walk(layer, "", false)),
      "named_layers(layer, prefix, distinct)": (layer, prefix, isDistinct) => pairs(walk(layer, prefix, isDistinct)),
      "tensors(layer, table, recurse)": (layer, table, recurse) => {
        const root = expect(layer, PyObject);
        return new PyList(membersOfAll(isTruthy(recurse) ? distinctLayers(root, children) : [root], asString(table)));
      },
      "iterate_tensors(layer, table)": (layer, table) => {
        const [root, name] = [expect(layer, PyObject), asString(table)];
        const first = firstMember(root, name, children);
        return new PeekedIterator(
          new PyList(first ? [first] : []),
          () => membersOfAll(distinctLayers(root, children), name),
          root,
        );
      },
      "named_tensors(layer, table, prefix, recurse, distinct)": (layer, table, prefix, recurse, isDistinct) =>
        pairs(namedMembers(walk(layer, prefix, isDistinct, recurse), asString(table), isTruthy(isDistinct))),
      "train_children(layer, train, mode)": (layer, train, mode) =>
        forEachChild(layer, children, expect(train, PyFunction), mode, (child) => setAttr(child, "training", mode)),
      "convert_children(layer, apply, convert)": (layer, apply, convert) =>
        forEachChild(layer, children, expect(apply, PyFunction), convert, (child) => convertTensors(child, convert)),
      "own_state(layer)": (layer) => pairs(ownState(expect(layer, PyObject))),
      "save_own_state(layer, destination, prefix, keep_vars)": (layer, destination, prefix, keeps) =>
        saveOwnState(expect(layer, PyObject), destination, asString(prefix), isTruthy(keeps)),
      "save_children(layer, inherited, destination, prefix, keep_vars)": (layer, methods, destination, prefix, keeps) =>
        saveChildren(expect(layer, PyObject), expect(methods, PyDict), destination, asString(prefix), isTruthy(keeps)),
      "convert_tensors(layer, convert)": convertTensors,
      "unsized_parameter(data, make_like)": (data, makeLike) => unsizedParameter(expect(data, Unknown), makeLike),
      "mark_parameter(tensor)": (tensor) => unwrap(tensor)?.markParameter(),
    }),
  };
}
