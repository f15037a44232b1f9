// Where the files that ship beside the code are: in dist/ once bundled, in the checkout under test.
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

declare const VRAMLENS_BUNDLED: true | undefined;

const isBundled = typeof VRAMLENS_BUNDLED !== "undefined";
const here = dirname(fileURLToPath(import.meta.url));

export function wasmPath(packageName: string): string {
  const folder = isBundled ? here : join(here, "..", "node_modules", packageName);
  return join(folder, `${packageName}.wasm`);
}

/** The import roots of the Python models that ship with the server. */
export function modelRoots(): string[] {
  if (isBundled) return [join(here, "models")];
  const frameworks = readdirSync(join(here, "frameworks")).map((name) => join(here, "frameworks", name, "py"));
  return [join(here, "python", "stdlib", "py"), ...frameworks];
}

/** A file of the installed package, such as a rule's page. The bundles and this source file lie equally deep in it. */
export function packagePath(relativePath: string): string {
  return join(here, "..", relativePath);
}
