// Lowers concrete statement nodes to the typed tree.
import type * as ast from "./ast";
import { child, childrenOf, type Concrete, hasToken, MAX_SYNTAX_DEPTH } from "./concrete";
import { ExpressionLowering } from "./expressions";
import { PatternLowering } from "./patterns";

export class StatementLowering extends ExpressionLowering {
  private readonly patterns = new PatternLowering(this);

  block(node: Concrete | undefined): ast.Statement[] {
    return node?.children.map((statement) => this.statement(statement)) ?? [];
  }

  private body(node: Concrete | undefined): ast.Statement[] {
    return this.block(node?.children.find((candidate) => candidate.type === "block"));
  }

  private statement(node: Concrete): ast.Statement {
    const { start, end, children } = node;
    switch (node.type) {
      case "expression_statement":
        if (children[0]?.type === "assignment") return this.assignment(children[0]);
        if (children[0]?.type === "augmented_assignment") return this.augmentedAssignment(children[0]);
        return { kind: "Expr", start, end, value: this.commaList(children, node) };
      case "return_statement":
        return { kind: "Return", start, end, value: this.optional(children[0]) };
      case "pass_statement":
      case "print_statement":
        return { kind: "Pass", start, end };
      case "break_statement":
        return { kind: "Break", start, end };
      case "continue_statement":
        return { kind: "Continue", start, end };
      case "raise_statement":
        return { kind: "Raise", start, end, exception: this.optional(children[0]), cause: this.optional(children[1]) };
      case "assert_statement": {
        const test = this.required(children[0], node);
        return { kind: "Assert", start, end, test, message: this.optional(children[1]) };
      }
      case "delete_statement": {
        const target = this.required(children[0], node);
        return { kind: "Delete", start, end, targets: target.kind === "Tuple" ? target.items : [target] };
      }
      case "global_statement":
      case "nonlocal_statement": {
        const kind = node.type === "global_statement" ? "Global" : "Nonlocal";
        return { kind, start, end, names: children.map((name) => this.text(name)) };
      }
      case "import_statement":
        return { kind: "Import", start, end, names: this.importedNames(node) };
      case "import_from_statement":
      case "future_import_statement": {
        const path = this.text(child(node, "module_name")).replace(/\s/g, "") || "__future__";
        const module = path.replace(/^\.+/, "");
        const level = path.length - module.length;
        return { kind: "ImportFrom", start, end, module, level, names: this.importedNames(node) };
      }
      case "type_alias_statement":
        return this.typeAlias(node);
      case "decorated_definition":
        return this.definition(child(node, "definition") ?? node, node);
      default:
        return this.compound(node);
    }
  }

  private compound(node: Concrete): ast.Statement {
    const { start, end, children } = node;
    const clause = (type: string): ast.Statement[] => this.body(children.find((candidate) => candidate.type === type));
    switch (node.type) {
      case "if_statement":
        return this.ifChain(node, childrenOf(node, "alternative"), end);
      case "for_statement": {
        const [target, iterable] = [this.field(node, "left"), this.field(node, "right")];
        return { kind: "For", start, end, target, iterable, body: this.body(node), orelse: clause("else_clause") };
      }
      case "while_statement": {
        const test = this.field(node, "condition");
        return { kind: "While", start, end, test, body: this.body(node), orelse: clause("else_clause") };
      }
      case "with_statement": {
        const items = (children[0]?.children ?? []).flatMap((item) => this.withItems(item.children[0] ?? item));
        return { kind: "With", start, end, items, body: this.body(node) };
      }
      case "try_statement": {
        const handlers = children.filter((part) => part.type === "except_clause").map((part) => this.handler(part));
        const [orelse, finalbody] = [clause("else_clause"), clause("finally_clause")];
        return { kind: "Try", start, end, body: this.body(node), handlers, orelse, finalbody };
      }
      case "match_statement": {
        const cases = (child(node, "body")?.children ?? []).map((item) => this.matchCase(item));
        return { kind: "Match", start, end, subject: this.commaList(childrenOf(node, "subject"), node), cases };
      }
      default:
        return this.definition(node, node);
    }
  }

  private definition(node: Concrete, { start, end, children }: Concrete): ast.Statement {
    const name = child(node, "name");
    if (!name || !node.type.endsWith("_definition")) return { kind: "InvalidStatement", start, end };
    const shared = {
      start,
      end,
      name: this.text(name),
      nameSpan: { start: name.start, end: name.end },
      decorators: children.filter((item) => item.type === "decorator").map((d) => this.required(d.children[0], d)),
      body: this.body(node),
    };
    if (node.type === "class_definition") {
      return { kind: "ClassDef", ...shared, bases: this.arguments(child(node, "superclasses")) };
    }
    const params = this.parameters(child(node, "parameters"));
    const returns = this.optional(child(node, "return_type"));
    return { kind: "FunctionDef", ...shared, params, returns, isAsync: hasToken(node, "async") };
  }

  private assignment(node: Concrete): ast.Statement {
    const { start, end } = node;
    const targets = [this.field(node, "left")];
    let right = child(node, "right");
    const annotation = this.optional(child(node, "type"));
    if (annotation)
      return { kind: "AnnAssign", start, end, target: targets[0], annotation, value: this.optional(right) };
    for (; right?.type === "assignment"; right = child(right, "right")) targets.push(this.field(right, "left"));
    return { kind: "Assign", start, end, targets, value: this.required(right, node) };
  }

  private augmentedAssignment(node: Concrete): ast.Statement {
    const op = (node.tokens[0]?.text ?? "+=").slice(0, -1) as ast.BinaryOperator;
    const [target, value] = [this.field(node, "left"), this.field(node, "right")];
    return { kind: "AugAssign", start: node.start, end: node.end, target, op, value };
  }

  /** The grammar also reads `type(x).name = value` as an alias, of `(x).name`. */
  private typeAlias(node: Concrete): ast.Statement {
    const { start, end } = node;
    const [left, value] = [this.field(node, "left"), this.field(node, "right")];
    if (left.kind !== "Attribute") {
      return { kind: "Assign", start, end, targets: [left.kind === "Subscript" ? left.value : left], value };
    }
    const func: ast.Name = { kind: "Name", start, end: start + "type".length, id: "type" };
    const args: ast.Argument[] = [{ start: left.value.start, end: left.value.end, star: 0, value: left.value }];
    const owner: ast.Call = { kind: "Call", start, end: left.value.end + 1, func, args };
    return { kind: "Assign", start, end, targets: [{ ...left, start, value: owner }], value };
  }

  private ifChain(node: Concrete, alternatives: Concrete[], end: number, depth = 0): ast.Statement {
    if (depth > MAX_SYNTAX_DEPTH) return { kind: "InvalidStatement", start: node.start, end };
    const [next, ...rest] = alternatives;
    const orelse = next?.type === "elif_clause" ? [this.ifChain(next, rest, end, depth + 1)] : this.body(next);
    const test = this.field(node, "condition");
    return { kind: "If", start: node.start, end, test, body: this.body(node), orelse, isElif: depth > 0 };
  }

  private withItems(node: Concrete): ast.WithItem[] {
    const isGroup = node.type === "tuple" || (node.type === "parenthesized_expression" && node.children.length === 1);
    if (isGroup) return node.children.flatMap((item) => this.withItems(item));
    const { value, alias } = splitAlias(node);
    return [{ context: this.expression(value), target: alias && this.aliasTarget(alias) }];
  }

  private aliasTarget(alias: Concrete): ast.Expression {
    return this.expression(alias.children.length === 0 ? { ...alias, type: "identifier" } : alias);
  }

  private handler(node: Concrete): ast.ExceptHandler {
    const caught = child(node, "value");
    const { value, alias = child(node, "alias") } = caught ? splitAlias(caught) : { value: caught, alias: undefined };
    const name = this.text(alias) || undefined;
    return { start: node.start, end: node.end, type: this.optional(value), name, body: this.body(node) };
  }

  private matchCase(node: Concrete): ast.MatchCase {
    const guard = this.optional(child(node, "guard")?.children[0]);
    return { start: node.start, end: node.end, pattern: this.patterns.commaList(node), guard, body: this.body(node) };
  }

  private importedNames(node: Concrete): ast.ImportedName[] {
    const named = node.children.filter((item) => item.field === "name" || item.type === "wildcard_import");
    return named.map((item) => ({
      start: item.start,
      end: item.end,
      name: this.text(child(item, "name") ?? item).replace(/\s/g, ""),
      alias: this.text(child(item, "alias")) || undefined,
    }));
  }
}

/** Splits `value as alias`. In `a if c else b as alias`, the grammar attaches the alias to `b`. */
function splitAlias(node: Concrete): { value: Concrete; alias?: Concrete } {
  const last = node.children.at(-1);
  if (!last) return { value: node };
  if (node.type === "as_pattern") return { value: node.children[0], alias: last };
  if (node.type !== "conditional_expression" && node.type !== "boolean_operator") return { value: node };
  const { value, alias } = splitAlias(last);
  return { value: { ...node, end: value.end, children: [...node.children.slice(0, -1), value] }, alias };
}
