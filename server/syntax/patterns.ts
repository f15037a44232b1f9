// Lowers the patterns of a `match` statement.
import type { Expression, Pattern } from "./ast";
import { type Concrete, hasToken } from "./concrete";
import type { ExpressionLowering } from "./expressions";

const WILDCARD: Pattern = { kind: "Capture" };

export class PatternLowering {
  constructor(private readonly expressions: ExpressionLowering) {}

  /** The patterns directly under `parent`: one, or a sequence when a comma is present. */
  commaList(parent: Concrete): Pattern {
    const items = parent.children.filter((node) => node.type === "case_pattern").map((node) => this.pattern(node));
    return items.length === 1 && !hasToken(parent, ",") ? items[0] : { kind: "Sequence", items };
  }

  /** A minus sign is a token of the parent, and so is `_`. */
  private childAt(parent: Concrete, index: number): Pattern {
    const node: Concrete | undefined = parent.children[index];
    if (!node) return WILDCARD;
    if (!parent.tokens.some((token) => token.text === "-" && token.position === index)) return this.pattern(node);
    const operand = this.expressions.expression(node);
    return { kind: "Value", value: { kind: "UnaryOp", start: node.start, end: node.end, op: "-", operand } };
  }

  private pattern(node: Concrete): Pattern {
    const { children } = node;
    switch (node.type) {
      case "case_pattern":
        return this.childAt(node, 0);
      case "as_pattern":
        return { kind: "Capture", name: this.expressions.text(children[1]), pattern: this.childAt(node, 0) };
      case "splat_pattern":
        return { kind: "Rest", name: this.expressions.text(children[0]) || undefined };
      case "union_pattern": {
        const options = children.map((_, index) => this.childAt(node, index));
        return { kind: "Or", options: hasToken(node, "_") ? [...options, WILDCARD] : options };
      }
      case "tuple_pattern":
        return this.commaList(node);
      case "list_pattern":
        return { kind: "Sequence", items: children.map((item) => this.pattern(item)) };
      case "dict_pattern":
        return this.mapping(node);
      case "class_pattern":
        return this.classPattern(node);
      case "dotted_name":
        if (children.length === 1) return { kind: "Capture", name: this.expressions.text(node) };
        return { kind: "Value", value: this.dotted(node) };
      default:
        return { kind: "Value", value: this.expressions.expression(node) };
    }
  }

  private mapping(node: Concrete): Pattern {
    const entries: [Expression, Pattern][] = [];
    let rest: string | undefined;
    node.children.forEach((item, index) => {
      if (item.type === "splat_pattern") rest = this.expressions.text(item.children[0]);
      const key = item.field === "key" ? this.childAt(node, index) : undefined;
      if (key?.kind === "Value") entries.push([key.value, this.childAt(node, index + 1)]);
    });
    return { kind: "Mapping", entries, rest };
  }

  private classPattern(node: Concrete): Pattern {
    const positional: Pattern[] = [];
    const keywords: [string, Pattern][] = [];
    for (const item of node.children.slice(1)) {
      const inner: Concrete | undefined = item.children[0];
      if (inner?.type !== "keyword_pattern") positional.push(this.pattern(item));
      else keywords.push([this.expressions.text(inner.children[0]), this.childAt(inner, 1)]);
    }
    return { kind: "Class", cls: this.dotted(node.children[0]), positional, keywords };
  }

  private dotted(node: Concrete): Expression {
    let value = this.expressions.required(node.children[0], node);
    for (const part of node.children.slice(1)) {
      value = { kind: "Attribute", start: node.start, end: part.end, value, attr: this.expressions.text(part) };
    }
    return value;
  }
}
