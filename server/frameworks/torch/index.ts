// PyTorch's native modules.
import type { NativeModules } from "../../python";
import { torchCore } from "./core";

export { declareTensor } from "./core";

export const torchNatives: NativeModules = { "torch._C": torchCore };
