// The entry point of dist/main.js. The language server's threads load the same bundle, so the analysis ships only once.
import { isMainThread } from "node:worker_threads";

void (isMainThread ? import("./cli/main") : import("./lsp/worker"));
