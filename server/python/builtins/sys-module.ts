import { registry } from "../imports/importer";
import { PyDict } from "../runtime/dicts";
import { namespaceOf, natives } from "../runtime/natives";
import { builtinClass, PyFloat, PyList, PyTuple, types, type Value } from "../runtime/objects";
import { inert, run } from "../runtime/run";
import { exit } from "./function-model";

/** The Python that scripts are told they run on. */
const VERSION = { major: 3, minor: 12, micro: 0 };

const versionInfoClass = builtinClass("version_info", types.tuple);
for (const [name, value] of Object.entries(VERSION)) versionInfoClass.define(name, value);

const createArgv = (): PyList => new PyList([run.options.script, ...run.options.args]);
const createEnvironment = (): PyDict => PyDict.of(Object.entries(run.options.env));

/** The script's environment variables, which it may change. */
export const environment = (): PyDict => run.state(createEnvironment);

export function sysModule(): Record<string, Value> {
  const { modules, path } = registry();
  const { major, minor, micro } = VERSION;
  return {
    argv: createArgv(),
    modules,
    path,
    meta_path: new PyList(),
    version: `${major}.${minor}.${micro}`,
    version_info: new PyTuple([major, minor, micro, "final", 0], versionInfoClass),
    platform: "linux",
    byteorder: "little",
    executable: "python",
    maxsize: 2n ** 63n - 1n,
    float_info: namespaceOf({
      epsilon: new PyFloat(Number.EPSILON),
      max: new PyFloat(Number.MAX_VALUE),
      min: new PyFloat(2 ** -1022),
    }),
    stdout: inert("sys.stdout"),
    stderr: inert("sys.stderr"),
    ...natives({
      "exit(status?)": exit,
      "intern(text)": (text) => text,
      "setrecursionlimit(limit)": () => null,
      "gettrace()": () => null,
      "exc_info()": () => {
        const exception = run.handling.at(-1);
        return new PyTuple([exception?.cls ?? null, exception ?? null, null]);
      },
    }),
  };
}
