// Finds the workspace files behind imports, and those that mention a name.
import { basename, dirname, join } from "node:path";
import { type Files, UnreadableFile } from "../workspace/files";
import { locateModule, type ModuleLocation } from "../workspace/imports";
import { readSource } from "../workspace/sources";
import { type FileFlow, flowOf } from "./file";
import { type MentionIndex, mentionIndexOf } from "./mentions";

/** These keep their public names even when the workspace holds their source, or a folder of the same name. */
const NEVER_LOCAL = new Set(["torch", "paddle", "os", "numpy"]);

/** Valid while no file changes, so made anew for each check. */
export class Modules {
  private readonly flows = new Map<string, FileFlow | undefined>();
  private readonly locations = new Map<string, ModuleLocation | undefined>();
  /** Most imports are not in the workspace, and one listing of a folder rules out all of them. */
  private readonly listed: Files;
  private index?: MentionIndex;
  /** The length of all the texts whose trees are held. */
  characters = 0;

  constructor(
    readonly files: Files,
    readonly root: string,
  ) {
    const listings = new Map<string, Set<string>>();
    const listingOf = (folder: string): Set<string> => {
      const names = listings.get(folder) ?? new Set(files.list(folder));
      listings.set(folder, names);
      return names;
    };
    this.listed = {
      ...files,
      kind: (path) => (listingOf(dirname(path)).has(basename(path)) ? files.kind(path) : undefined),
    };
  }

  /** Undefined for a file that cannot be read. */
  flow(path: string): FileFlow | undefined {
    if (!this.flows.has(path)) {
      try {
        const flow = flowOf(readSource(this.files, path));
        this.flows.set(path, flow);
        this.characters += flow.source.text.length;
      } catch (error) {
        if (!(error instanceof UnreadableFile)) throw error;
        this.flows.set(path, undefined);
      }
    }
    return this.flows.get(path);
  }

  /** Any folder from the importer's up to the workspace's may be the one that its entry script runs from. */
  locate(importer: string, module: string, level: number): ModuleLocation | undefined {
    if (level === 0 && NEVER_LOCAL.has(module.split(".", 1)[0])) return undefined;
    let folder = dirname(importer);
    const key = `${folder}\0${level}\0${module}`;
    if (this.locations.has(key)) return this.locations.get(key);
    for (let up = 1; up < level; up++) folder = dirname(folder);
    const roots = [folder];
    while (level === 0 && folder.length > this.root.length && folder.startsWith(this.root)) {
      roots.push((folder = dirname(folder)));
    }
    if (level === 0) roots.push(join(this.root, "src"));
    const init = join(folder, "__init__.py");
    const location = module
      ? roots.map((root) => locateModule(this.listed, [root], module)).find((it) => it && it.file !== importer)
      : { folders: [folder], file: this.files.kind(init) ? init : undefined };
    this.locations.set(key, location);
    return location;
  }

  submodule(location: ModuleLocation, name: string): ModuleLocation | undefined {
    return location.folders && locateModule(this.listed, location.folders, name);
  }

  /** Made only when callers are needed. */
  private get mentions(): MentionIndex {
    return (this.index ??= mentionIndexOf(this.files, this.root));
  }

  text(path: string): string | undefined {
    return this.mentions.text(path);
  }

  /** Paths of the files in which `word` stands as a whole identifier. */
  mentioning(word: string): string[] {
    return this.mentions.mentioning(word);
  }
}
