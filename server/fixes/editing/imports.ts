// Spells a library's name the way a file already imports it, adding an import only when there is none to use.
import { contains, parentOf, siblingsOf, statementOf } from "../../flow/tree";
import type { Import, ImportFrom, Node, Statement } from "../../syntax/ast";
import type { Editor } from "./editor";
import { findAll, namesWritten, pathToTop } from "./queries";

/** Subpackages that importing their parent does not load, in some supported version. */
const LOADED_ON_DEMAND = ["torch.utils.checkpoint", "torch.distributed.fsdp.wrap", "paddle.distributed.fleet"];

const COMMON_STANDARD_MODULE =
  /^(argparse|collections|contextlib|dataclasses|functools|json|math|os|pathlib|sys|time|typing)\b/;

interface Binding {
  local: string;
  /** What `local` stands for. */
  target: string;
  /** The deepest module that the statement loads. */
  loaded: string;
}

const isImport = (statement: Statement): statement is Import | ImportFrom =>
  statement.kind === "Import" || statement.kind === "ImportFrom";
const isWithin = (name: string, parent: string): boolean => name === parent || name.startsWith(`${parent}.`);

function bindingsOf(statement: Import | ImportFrom): Binding[] {
  return statement.names.flatMap(({ name, alias }) => {
    if (statement.kind === "Import") {
      const root = name.split(".")[0];
      return { local: alias ?? root, target: alias ? name : root, loaded: name };
    }
    const target = `${statement.module}.${name}`;
    return statement.level > 0 || name === "*" ? [] : { local: alias ?? name, target, loaded: target };
  });
}

export class Imports {
  private readonly added: (Binding & { offset: number })[] = [];
  /** By line and module, so that several names from one module share a statement. */
  private readonly extenders = new Map<string, (more: string) => void>();

  constructor(private readonly editor: Editor) {}

  /** Text that means `qualified` at `place`. A new import is `from PARENT import NAME`, or with "module" `import ROOT`. */
  spell(qualified: string, place: Node, style: "module" | "member" = "module"): string {
    const visible = this.visibleAt(place);
    const lazyParent = LOADED_ON_DEMAND.find((name) => isWithin(qualified, name));
    const isLoaded = !lazyParent || visible.some(({ loaded }) => isWithin(loaded, lazyParent));
    const [best] = visible
      .filter(({ target }) => isLoaded && isWithin(qualified, target))
      .sort((a, b) => b.target.length - a.target.length);
    const { local, target } = best ?? this.add(style === "module" ? qualified.split(".")[0] : qualified, place);
    return local + qualified.slice(target.length);
  }

  /** Imports that certainly ran before `place`, and whose name nothing rebinds. */
  private visibleAt(place: Node): Binding[] {
    const { source } = this.editor;
    const around = pathToTop(statementOf(place)) as Statement[];
    const statements = around.flatMap((statement) =>
      parentOf(statement)?.kind === "ClassDef" ? [] : siblingsOf(statement),
    );
    const functions = around.filter((statement) => statement.kind === "FunctionDef");
    const rebound = namesWritten([...source.body, ...functions.flatMap(({ body }) => body)]);
    for (const { params } of functions) for (const { name } of params) rebound.add(name);
    for (const statement of statements) if ("nameSpan" in statement) rebound.add(statement.name);
    const bindings = statements
      .filter(isImport)
      .filter(({ end }) => end <= place.start)
      .flatMap(bindingsOf);
    const everywhere = [...findAll(source.body, "Import"), ...findAll(source.body, "ImportFrom")].flatMap(bindingsOf);
    const isSettled = ({ local, target }: Binding): boolean =>
      !rebound.has(local) && everywhere.every((other) => other.local !== local || other.target === target);
    return [...bindings.filter(isSettled), ...this.added.filter(({ offset }) => offset <= place.start)];
  }

  private add(target: string, place: Node): Binding {
    const parts = target.split(".");
    const [parent, name] = [parts.slice(0, -1).join("."), parts[parts.length - 1]];
    const local = this.isOnlyImportOf(name, target)
      ? name
      : this.editor.freshName(this.editor.mentions(name) ? `${parts[0]}_${parent ? name : "module"}` : name);
    const member = local === name ? name : `${name} as ${local}`;
    const { line, startsGroup } = this.placeFor(parts[0], parent !== "", place);
    const extend = parent && this.extenders.get(`${line} ${parent}`);
    if (extend) extend(`, ${member}`);
    else {
      const statement = parent ? `from ${parent} import ${member}` : `import ${member}`;
      this.extenders.set(`${line} ${parent}`, this.editor.insertImport(line, statement, startsGroup));
    }
    const binding = { local, target, loaded: target, offset: this.editor.source.lines.startOf(line) };
    this.added.push(binding);
    return binding;
  }

  /** Whether `name` is bound only by imports of this same thing, such as one inside a function. */
  private isOnlyImportOf(name: string, target: string): boolean {
    const { body } = this.editor.source;
    const bindings = [...findAll(body, "Import"), ...findAll(body, "ImportFrom")]
      .flatMap(bindingsOf)
      .filter(({ local }) => local === name);
    const functions = findAll(body, "FunctionDef");
    const isRebound =
      namesWritten([...body, ...functions.flatMap((definition) => definition.body)]).has(name) ||
      functions.some(
        (definition) => definition.name === name || definition.params.some((parameter) => parameter.name === name),
      );
    return !isRebound && bindings.length > 0 && bindings.every((binding) => binding.target === target);
  }

  /** Beside the package's other imports; the standard library goes first. */
  private placeFor(root: string, isFromImport: boolean, place: Node): { line: number; startsGroup?: boolean } {
    const { body, lines } = this.editor.source;
    const earlier = body.filter((statement) => statement.end <= place.start && !contains(statement, place));
    const endsLine = (statement: Statement): boolean => {
      const next = body[body.indexOf(statement) + 1];
      return !next || lines.lineAt(next.start) > lines.lineAt(statement.end);
    };
    const imports = earlier.filter(isImport).filter(endsLine);
    const related = imports.filter((statement) => bindingsOf(statement).some(({ target }) => isWithin(target, root)));
    const isFuture = (statement: Statement): boolean =>
      statement.kind === "ImportFrom" && statement.module === "__future__";
    if (related.length > 0 && !isFromImport) return { line: lines.lineAt(related[0].start) };
    const standard = imports.filter((statement) =>
      bindingsOf(statement).some(({ target }) => COMMON_STANDARD_MODULE.test(target)),
    );
    const isDocstring = body[0]?.kind === "Expr" && body[0].value.kind === "Str";
    const anchor = related.at(-1) ?? (COMMON_STANDARD_MODULE.test(root) ? standard : imports).at(-1);
    if (anchor) return { line: lines.lineAt(anchor.end) + 1 };
    const first = body.find((statement, index) => !isFuture(statement) && !(index === 0 && isDocstring));
    return { line: lines.lineAt((first ?? place).start), startsGroup: true };
  }
}
