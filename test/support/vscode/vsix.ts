import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../../scripts/tools.mjs";

export const outputFolder = join(root, "test-output");

/** The .vsix of what is in dist/. It is packed again only after a new build. */
export function packagedExtension(): string {
  const vsix = join(outputFolder, "vramlens.vsix");
  const inputs = ["package.json", ...readdirSync(join(root, "dist")).map((name) => `dist/${name}`)];
  const builtAt = Math.max(
    ...inputs.map((path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0),
  );
  if (!existsSync(vsix) || statSync(vsix).mtimeMs < builtAt) {
    mkdirSync(outputFolder, { recursive: true });
    const temporary = join(outputFolder, `${process.pid}.vsix`);
    execFileSync(process.execPath, ["scripts/package.mjs", "--no-build", "--out", temporary], { cwd: root });
    renameSync(temporary, vsix);
  }
  return vsix;
}
