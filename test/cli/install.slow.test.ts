// The three ways to install: the .vsix, a tarball from `npm pack`, and a git URL.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { root } from "../../scripts/tools.mjs";
import { temporaryProject } from "../support/project";
import { modelBytes, PROJECT } from "../support/scripts";
import { packagedExtension } from "../support/vscode/vsix";

const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });

function expectInstallToWork(spec) {
  const folder = temporaryProject(PROJECT);
  const prefix = temporaryProject({});
  run(
    folder,
    "npm",
    "install",
    "--global",
    "--install-links",
    "--prefix",
    prefix,
    "--prefer-offline",
    "--no-audit",
    "--no-fund",
    spec,
  );
  const result = JSON.parse(run(folder, join(prefix, "bin/vramlens"), "estimate", "train.py", "--json"));
  expect(result).toMatchObject({ status: "complete", parameterBytes: modelBytes() });
  const notices = readFileSync(join(prefix, "lib/node_modules/vramlens/dist/THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["web-tree-sitter", "tree-sitter-python", "vscode-languageclient", "uplot"])
    expect(notices).toContain(name);
  expect(existsSync(join(prefix, "lib/node_modules/vramlens/LICENSE"))).toBe(true);
}

// The browser tests install this same file.
test("the .vsix is under 3 MB", () => {
  expect(statSync(packagedExtension()).size).toBeLessThan(3_000_000);
});

test("the command works from a tarball", () => {
  const folder = temporaryProject({});
  const [{ filename }] = JSON.parse(
    run(root, "npm", "pack", "--ignore-scripts", "--json", "--pack-destination", folder),
  );
  expectInstallToWork(join(folder, filename));
});

// pre-commit installs its hook the same way.
test("the command works from a git URL, which builds it", () => {
  const repository = temporaryProject({});
  const paths = run(root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", ":!test", ":!bench");
  for (const path of paths.split("\0").filter((each) => each && existsSync(join(root, each)))) {
    cpSync(join(root, path), join(repository, path));
  }
  run(repository, "git", "init", "-q");
  run(repository, "git", "add", ".");
  run(repository, "git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-q", "-m", "Snapshot");
  expectInstallToWork(`git+${pathToFileURL(repository).href}`);
});
