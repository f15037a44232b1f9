import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const folders: string[] = [];

export function removeTemporaryProjects(): void {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

/** Writes files, by relative path, into a new folder that lasts until the test file ends. */
export function temporaryProject(files: Record<string, string | Uint8Array>, name = "project"): string {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), "vramlens-")));
  folders.push(parent);
  const folder = join(parent, name);
  mkdirSync(folder);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}
