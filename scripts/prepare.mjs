// npm runs this to build a package that is installed from git. In a global install it leaves out the build's own
// dependencies, so they are installed here.
import { ensureNodePackages, run } from "./tools.mjs";

ensureNodePackages();
run(process.execPath, ["scripts/build.mjs"]);
