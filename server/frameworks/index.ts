// Every native module of the framework and library models.
import type { NativeModules } from "../python";

export const FRAMEWORK_NATIVES: NativeModules = {};
