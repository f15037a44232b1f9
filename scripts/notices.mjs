// The licences of the packages that the bundles contain.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./tools.mjs";

function noticeOf(packageFolder) {
  const folder = join(root, packageFolder);
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} has no licence file, so it cannot be shipped`);
  return `${name} ${version} (${license})\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
}

/** Takes the paths of all shipped inputs, relative to the project's root. */
export function thirdPartyNotices(inputs) {
  const folders = inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const notices = [...new Set([...new Set(folders)].map(noticeOf))].sort((a, b) => a.localeCompare(b));
  return ["VRAM Lens contains the following third-party software.\n", ...notices].join(`\n${"-".repeat(79)}\n\n`);
}
