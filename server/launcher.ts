// dist/cli.js. It starts the bundle from the bytecode that the build left beside it, which spares a third of a small
// estimate's time. V8 takes bytecode only from its own version, and otherwise compiles the text as usual.
import { join } from "node:path";
import { compileBundle } from "./shared/bundle";

compileBundle(join(__dirname, "main.js")).start(require);
