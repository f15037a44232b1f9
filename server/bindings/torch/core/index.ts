// The native module torch._C.
import { Allocation } from "../../../memory/log";
import { Native, type TensorDeclaration, type Value } from "../../../python";
import { DTYPES, empty, gpu, HOST, session } from "../../../tensor";
import { addMethods, defineArrayProtocols, operators, wrap } from "../../bridge";
import { autogradFunctions } from "../../bridge/autograd";
import { ruled } from "../../bridge/rules";
import { guessSelectedShare } from "../../selections";
import { kernelFunctions, kernelMethods } from "../kernels";
import { torchPolicy } from "../policy";
import { attributeMethods, queryOperators } from "./attributes";
import { factoryFunctions, factoryMethods, legacyTensor } from "./creation";
import { writeTo } from "./dialect";
import { modeFunctions } from "./modes";
import { numericFunctions, numericOperators } from "./numeric";
import { foreach, pointwiseOperators } from "./pointwise";
import { checkedTruth, TORCH_RULES } from "./rules";
import { shapingFunctions, shapingMethods, shapingOperators } from "./shaping";
import { transformFunctions } from "./transforms";
import { asDtype, deviceOf, DTYPE_ALIASES, tensorBase, typeNames } from "./types";

const shared = { ...pointwiseOperators, ...shapingOperators, ...numericOperators, ...queryOperators };
const methods = { ...shared, ...factoryMethods, ...shapingMethods, ...attributeMethods, ...kernelMethods };
defineArrayProtocols(tensorBase);
for (const [name, method] of tensorBase.attrs) {
  if (method instanceof Native) tensorBase.define(name, ruled(method, TORCH_RULES));
}
addMethods(tensorBase, { ...methods, __bool__: checkedTruth(tensorBase.lookup("__bool__")) });

const names: Record<string, Value> = {
  TensorBase: tensorBase,
  ...typeNames,
  ...shared,
  ...factoryFunctions,
  ...shapingFunctions,
  ...numericFunctions,
  ...autogradFunctions(TORCH_RULES),
  ...modeFunctions,
  ...transformFunctions,
  ...kernelFunctions,
  ...operators({
    "_legacy_tensor(args, size, dtype, device)": (args, size, dtype, device) =>
      legacyTensor(args, size, asDtype(dtype), deviceOf(device) ?? HOST),
    "_write_to(out, result)": writeTo,
    "_foreach(name)": (name) => {
      const method = typeof name === "string" ? tensorBase.lookup(name) : undefined;
      return method instanceof Native ? foreach(method) : null;
    },
  }),
};

export function torchCore(): Record<string, Value> {
  session.policy = torchPolicy(session.gpu);
  session.selectedShare = guessSelectedShare;
  return names;
}

/** The tensor that a `# vramlens: shape=...` comment describes. */
export function declareTensor({ shape, dtype, isOnDevice }: TensorDeclaration): Value {
  const name = dtype?.replace(/^torch\./, "") ?? "";
  // A script that names "cuda:3" has put its model there, without making that the current GPU.
  const inUse = session.log.events.findLast((event) => event instanceof Allocation)?.device ?? session.currentGpu;
  const device = isOnDevice && session.measured === "gpu" ? gpu(inUse) : HOST;
  return wrap(empty(shape, DTYPES.get(DTYPE_ALIASES[name] ?? name) ?? session.defaultDtype, device));
}
