// Most functions in a library are never called, so their bodies are built only when something reads them.
import type { FunctionDef, Statement } from "./ast";

/** The functions at the top level of `body`, and the methods of its classes. */
export function outerFunctions(body: Statement[]): FunctionDef[] {
  return body.flatMap((node) =>
    node.kind === "ClassDef" ? outerFunctions(node.body) : node.kind === "FunctionDef" ? [node] : [],
  );
}

export function deferBody(definition: FunctionDef, build: () => Statement[]): void {
  let body: Statement[] | undefined;
  Object.defineProperty(definition, "body", { get: () => (body ??= build()) });
}

/** A syntax tree as JSON that loads several times faster than the text parses. Undefined if JSON cannot hold it. */
export function serialiseTree(body: Statement[]): string | undefined {
  let isFaithful = true;
  const toJson = (tree: unknown, deferred: Set<unknown>): string =>
    JSON.stringify(tree, (_, value: unknown) => {
      if (typeof value === "bigint" || value === Infinity) return (isFaithful = false);
      return deferred.has(value) ? toJson(value, new Set()) : value;
    });
  const json = toJson(body, new Set(outerFunctions(body).map((definition) => definition.body)));
  return isFaithful ? json : undefined;
}

export function deserialiseTree(json: string): Statement[] {
  const body = JSON.parse(json) as Statement[];
  for (const definition of outerFunctions(body)) {
    const inner = definition.body as unknown as string;
    deferBody(definition, () => JSON.parse(inner) as Statement[]);
  }
  return body;
}
