// The parts of the standard library that are hot, or that Python cannot express. The rest is in py/.
import type { NativeModules } from "../runtime/run";
import { abcModule } from "./abc";
import { copyModule } from "./copy";
import { itertoolsModule } from "./itertools";
import { jsonNatives } from "./json";
import { mathModule } from "./math";
import { regexModule } from "./regex";
import { tomlNatives } from "./toml";
import { yamlNatives } from "./yaml";

export const STDLIB_NATIVES: NativeModules = {
  math: mathModule,
  copy: copyModule,
  _abc: abcModule,
  _itertools: itertoolsModule,
  _re: regexModule,
  _formats: () => ({ ...jsonNatives(), ...tomlNatives(), ...yamlNatives() }),
};
