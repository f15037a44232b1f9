// Copies a tree-sitter tree out of WebAssembly memory into plain objects, without recursion.
import type { Tree } from "web-tree-sitter";
import type { Span } from "../shared/place";
import { checkProgress } from "../shared/watchdog";

/** Deeper syntax becomes an invalid node, so that every later walk can recurse safely. */
export const MAX_SYNTAX_DEPTH = 200;

export interface Concrete extends Span {
  type: string;
  field: string | null;
  children: Concrete[];
  /** The keywords and punctuation among the children, each with the number of named children before it. */
  tokens: { text: string; position: number }[];
}

export interface ConcreteTree {
  root: Concrete;
  comments: Span[];
  errors: Span[];
}

const NO_CHILDREN: never[] = [];
const IGNORED_TOKENS = new Set(["(", ")", "[", "]", "{", "}", "."]);
const LEAVES = new Set(["identifier", "integer", "string_content", "string_start", "string_end", "import_prefix"]);

interface TypeInfo {
  name: string;
  isNamed: boolean;
  isLeaf: boolean;
  isIgnored: boolean;
}

const typeInfos = new Map<number, TypeInfo>();

function typeInfo(tree: Tree, id: number): TypeInfo {
  let info = typeInfos.get(id);
  if (!info) {
    const name = tree.language.types[id] ?? "ERROR";
    const isNamed = name === "ERROR" || tree.language.nodeTypeIsNamed(id);
    const isIgnored = IGNORED_TOKENS.has(name) || name === "line_continuation";
    info = { name, isNamed, isLeaf: LEAVES.has(name), isIgnored };
    typeInfos.set(id, info);
  }
  return info;
}

/** `shift` is added to every offset, for a tree parsed from a slice of a file. */
export function copyTree(tree: Tree, shift: number): ConcreteTree {
  const comments: Span[] = [];
  const errors: Span[] = [];
  const hasError = tree.rootNode.hasError;
  const holder: Concrete = { type: "", field: null, start: 0, end: 0, children: [], tokens: [] };
  const parents = [holder];
  const cursor = tree.walk();

  function visit(parent: Concrete): Concrete | undefined {
    const info = typeInfo(tree, cursor.nodeTypeId);
    if (hasError && cursor.nodeIsMissing) {
      errors.push({ start: cursor.startIndex + shift, end: cursor.endIndex + shift });
    }
    if (info.isIgnored) return undefined;
    if (!info.isNamed) {
      if (parent.tokens === NO_CHILDREN) parent.tokens = [];
      parent.tokens.push({ text: info.name, position: parent.children.length });
      return undefined;
    }
    const start = cursor.startIndex + shift;
    const end = cursor.endIndex + shift;
    if (info.name === "comment") {
      comments.push({ start, end });
      return undefined;
    }
    const type = parents.length > MAX_SYNTAX_DEPTH ? "ERROR" : info.name;
    const field = cursor.currentFieldName;
    const node: Concrete = { type, field, start, end, children: NO_CHILDREN, tokens: NO_CHILDREN };
    parent.children.push(node);
    if (type === "ERROR") errors.push({ start, end });
    return info.isLeaf || parents.length > MAX_SYNTAX_DEPTH ? undefined : node;
  }

  walk: for (let count = 1; ; count++) {
    checkProgress(count);
    const node = visit(parents[parents.length - 1]);
    if (node && cursor.gotoFirstChild()) {
      node.children = [];
      parents.push(node);
      continue;
    }
    while (!cursor.gotoNextSibling()) {
      if (!cursor.gotoParent()) break walk;
      parents.pop();
    }
  }
  cursor.delete();
  if (hasError && errors.length === 0) errors.push({ start: holder.children[0].end, end: holder.children[0].end });
  return { root: holder.children[0], comments, errors };
}

export function child(node: Concrete, field: string): Concrete | undefined {
  for (const candidate of node.children) if (candidate.field === field) return candidate;
  return undefined;
}

export function childrenOf(node: Concrete, field: string): Concrete[] {
  return node.children.filter((candidate) => candidate.field === field);
}

export function hasToken(node: Concrete, text: string): boolean {
  return node.tokens.some((token) => token.text === text);
}
