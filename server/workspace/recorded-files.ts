// Notes what an analysis read, so that its result can be used again for as long as that stays the same.
import type { Module } from "../syntax/ast";
import type { Files } from "./files";

function once<Value>(known: Map<string, Value>, path: string, read: () => Value): Value {
  if (!known.has(path)) known.set(path, read());
  return known.get(path) as Value;
}

export class RecordedFiles implements Files {
  /** The files that were read as Python code. */
  readonly sources = new Map<string, Module>();
  /** The files whose every byte may matter. */
  private readonly data = new Set<string>();
  private readonly kinds = new Map<string, ReturnType<Files["kind"]>>();
  private readonly listings = new Map<string, string[]>();
  private readonly versions = new Map<string, string | undefined>();

  constructor(readonly base: Files) {}

  kind(path: string): ReturnType<Files["kind"]> {
    return once(this.kinds, path, () => this.base.kind(path));
  }

  list(folder: string): string[] {
    return [...once(this.listings, folder, () => this.base.list(folder))];
  }

  version(path: string): string | undefined {
    return once(this.versions, path, () => this.base.version(path));
  }

  readText(path: string, encoding?: string): string {
    this.noteData(path);
    return this.base.readText(path, encoding);
  }

  readHead(path: string, length: number, offset?: number): Uint8Array | undefined {
    this.noteData(path);
    return this.base.readHead(path, length, offset);
  }

  size(path: string): number | undefined {
    this.noteData(path);
    return this.base.size(path);
  }

  private noteData(path: string): void {
    this.version(path);
    this.data.add(path);
  }

  /** The sources that have another version in `files`. */
  changedSources(files: Files): string[] {
    return [...this.sources.keys()].filter((path) => files.version(path) !== this.versions.get(path));
  }

  /** Whether `files` gives the same answers, but for what was read only as code. */
  agreesWith(files: Files): boolean {
    const isCode = (path: string): boolean => this.sources.has(path) && !this.data.has(path);
    return (
      [...this.versions].every(([path, version]) => isCode(path) || files.version(path) === version) &&
      [...this.kinds].every(([path, kind]) => files.kind(path) === kind) &&
      [...this.listings].every(([folder, names]) => files.list(folder).join("/") === names.join("/"))
    );
  }
}
