// Compile-time scopes: where each name lives.
import type { LineIndex } from "../../shared/lines";
import type { Place, Span } from "../../shared/place";
import type { Comment, Node } from "../../syntax/ast";
import type { Layout } from "../runtime/frames";
import type { Origin } from "../runtime/objects";
import { type Bindings, bindingsOf, namesUsedBy } from "./bindings";

/** The file that code comes from. */
export interface Unit {
  file: string;
  origin: Origin;
  text: string;
  lines: LineIndex;
  comments: Comment[];
}

export type Home =
  { kind: "slot" | "cell"; index: number } | { kind: "global" } | { kind: "namespace"; index?: number };

/** V8 keeps one copy of each property's name, so a Map finds this one by its address, and compares no characters. */
export function interned<Text extends string>(text: Text): Text {
  const holder: Record<string, true> = Object.create(null);
  holder[text] = true;
  return Object.keys(holder)[0] as Text;
}

export class CompileScope {
  readonly layout: Layout;
  readonly bindings: Bindings;
  /** Where a generator keeps what each `yield` received, until its statement runs. */
  readonly yieldSlots = new Map<Node, number>();
  private homes = new Map<string, Home>();
  private readonly places = new Map<number, Place>();

  /** A "namespace" scope, such as a class body, keeps its variables in a dict. */
  constructor(
    readonly unit: Unit,
    readonly kind: "module" | "function" | "namespace",
    body: readonly Node[],
    readonly options: { qualifier?: string; className?: string; parameters?: string[]; free?: string[] } = {},
  ) {
    this.layout = { origin: unit.origin, isFunction: kind === "function", slotNames: [], cellSlots: [], freeSlots: [] };
    this.bindings = bindingsOf(body);
    const { bound, globals, nonlocals } = this.bindings;
    for (const name of options.parameters ?? []) this.declare(name);
    for (const name of options.free ?? []) {
      const index = this.addSlot(name);
      this.layout.freeSlots.push(index);
      if (!this.homes.has(name) && !globals.has(name)) this.homes.set(name, { kind: "cell", index });
    }
    if (kind !== "function") return;
    for (const name of bound) {
      if (!globals.has(name) && !nonlocals.has(name) && !options.parameters?.includes(name)) this.declare(name);
    }
  }

  get isUserCode(): boolean {
    return this.unit.origin === "user";
  }

  addSlot(name: string): number {
    return this.layout.slotNames.push(name) - 1;
  }

  private declare(name: string): number {
    const index = this.addSlot(name);
    const isShared = this.bindings.inner.some((inner) => namesUsedBy(inner).has(name));
    if (isShared) this.layout.cellSlots.push(index);
    this.homes.set(name, { kind: isShared ? "cell" : "slot", index });
    return index;
  }

  /** Compiles a comprehension, whose variables hide the scope's own. */
  withPrivateNames<Result>(names: string[], compile: (slots: number[]) => Result): Result {
    const outer = this.homes;
    this.homes = new Map(outer);
    const result = compile(names.map((name) => this.declare(name)));
    this.homes = outer;
    return result;
  }

  homeOf(name: string): Home {
    const home = this.homes.get(name);
    if (this.kind !== "namespace" || this.bindings.globals.has(name)) return home ?? { kind: "global" };
    if (!home) return { kind: "namespace" };
    const isFree = home.kind === "cell" && this.layout.freeSlots.includes(home.index);
    return isFree && !this.bindings.nonlocals.has(name) ? { kind: "namespace", index: home.index } : home;
  }

  /** The variables that `inner` closes over, other than its `own`, with the slots of their cells. */
  cellsFor(inner: Node, own: string[] = []): { names: string[]; slots: number[] } {
    const cells = { names: [] as string[], slots: [] as number[] };
    for (const [name, home] of this.homes) {
      // Methods always take `__class__`: asking whether they need it would mean building every body.
      if (home.kind !== "cell" || own.includes(name) || (name !== "__class__" && !namesUsedBy(inner).has(name)))
        continue;
      cells.names.push(name);
      cells.slots.push(home.index);
    }
    return cells;
  }

  qualify(name: string): string {
    return (this.options.qualifier ?? "") + name;
  }

  /** Python renames `__private` inside a class. */
  mangle(name: string): string {
    const { className } = this.options;
    const isPrivate = className && name.startsWith("__") && !name.endsWith("__");
    return interned(isPrivate ? `_${className.replace(/^_+/, "")}${name}` : name);
  }

  placeAt(offset: number): Place {
    const line = this.unit.lines.lineAt(offset);
    const place = this.places.get(line) ?? { file: this.unit.file, line };
    this.places.set(line, place);
    return place;
  }

  textOf({ start, end }: Span): string {
    return this.unit.text.slice(start, end);
  }
}
