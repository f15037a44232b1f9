import type { Rule } from "./rule";

/** The rules for Python files. */
export const RULES: Rule[] = [];
