import type { FileFlow } from "./file";

/** It holds tests for pytest or unittest, whose models are small and whose runs are short. */
export function holdsUnitTests({ imports, scopes }: FileFlow): boolean {
  return (
    imports.some(({ module }) => /^(pytest|unittest)$/.test(module)) && scopes.some(({ name }) => /^_?test_/.test(name))
  );
}
