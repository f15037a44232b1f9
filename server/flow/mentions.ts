// The workspace index: which Python files mention a word. It lasts across checks, and holds no syntax trees.
import { type Files, readIfText } from "../workspace/files";
import { listFiles } from "../workspace/listing";

/** Files beyond these bounds are still checked, but are not searched for callers. */
const MAX_INDEXED_ENTRIES = 100_000;
const MAX_INDEXED_CHARACTERS = 40_000_000;
const MAX_REMEMBERED_WORDS = 5000;
/** How long the list of files, and their texts, are trusted, so that typing does not touch every file's metadata. */
const LISTING_LIFE_MS = 30_000;
const TEXT_LIFE_MS = 2000;
/** Bits of the filter that rules a file out without searching it. */
const FILTER_BITS = 8192;

interface Entry {
  version: string | undefined;
  text: string;
  filter?: Uint8Array;
}

/** A bit for the hash of each ASCII word in the text. */
function filterOf(text: string): Uint8Array {
  const filter = new Uint8Array(FILTER_BITS / 8);
  forEachHash(text, (bit) => (filter[bit >> 3] |= 1 << (bit & 7)));
  return filter;
}

function forEachHash(text: string, visit: (bit: number) => void): void {
  let hash = 0;
  for (let index = 0; index <= text.length; index++) {
    const code = index < text.length ? text.charCodeAt(index) : 0;
    const letter = code | 32;
    if ((letter >= 97 && letter <= 122) || code === 95 || (code >= 48 && code <= 57))
      hash = (Math.imul(hash, 31) + code) | 0;
    else if (hash !== 0) {
      visit((hash >>> 0) % FILTER_BITS);
      hash = 0;
    }
  }
}

function matcherOf(word: string): (entry: Entry) => boolean {
  const whole = new RegExp(`(?<!\\w)${word.replace(/\W/g, ".")}(?!\\w)`);
  const bits: number[] = [];
  forEachHash(word, (bit) => bits.push(bit));
  return (entry) => {
    const filter = (entry.filter ??= filterOf(entry.text));
    return (
      bits.every((bit) => filter[bit >> 3] & (1 << (bit & 7))) && entry.text.includes(word) && whole.test(entry.text)
    );
  };
}

export class MentionIndex {
  private listedAt = 0;
  private readAt = 0;
  private paths: string[] = [];
  private entries = new Map<string, Entry>();
  private readonly answers = new Map<string, string[]>();

  constructor(private readonly root: string) {}

  expire(): void {
    this.listedAt = this.readAt = 0;
  }

  /** Reads the files that changed. */
  refresh(files: Files): this {
    const now = Date.now();
    if (now - this.readAt <= TEXT_LIFE_MS) return this;
    if (now - this.listedAt > LISTING_LIFE_MS) {
      this.paths = listFiles(files, this.root, (path) => path.endsWith(".py"), MAX_INDEXED_ENTRIES);
      this.listedAt = now;
    }
    const previous = this.entries;
    this.entries = new Map();
    let characters = 0;
    for (const path of this.paths) {
      const [known, version] = [previous.get(path), files.version(path)];
      const entry = known && known.version === version ? known : { version, text: readIfText(files, path) };
      if ((characters += entry.text.length) > MAX_INDEXED_CHARACTERS) break;
      this.entries.set(path, entry);
      if (entry !== known) this.answers.clear();
    }
    if (this.entries.size !== previous.size) this.answers.clear();
    this.readAt = Date.now();
    return this;
  }

  text(path: string): string | undefined {
    return this.entries.get(path)?.text;
  }

  /** Paths of the files in which `word` stands as a whole identifier. */
  mentioning(word: string): string[] {
    let paths = this.answers.get(word);
    if (!paths) {
      const matches = matcherOf(word);
      paths = [];
      for (const [path, entry] of this.entries) if (matches(entry)) paths.push(path);
      if (this.answers.size >= MAX_REMEMBERED_WORDS) this.answers.clear();
      this.answers.set(word, paths);
    }
    return paths;
  }
}

const indexes = new Map<string, MentionIndex>();

export function mentionIndexOf(files: Files, root: string): MentionIndex {
  const index = indexes.get(root) ?? new MentionIndex(root);
  indexes.set(root, index);
  return index.refresh(files);
}

/** Makes the next check look at the workspace again, after files were created, deleted or changed on disk. */
export function forgetListings(): void {
  for (const index of indexes.values()) index.expire();
}
