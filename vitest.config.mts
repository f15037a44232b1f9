import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

// A JavaScript exception inside the interpreter then fails the test, in child processes too.
process.env.VRAMLENS_STRICT = "1";

const setupFiles = ["test/support/setup.ts"];
const quick = { setupFiles, testTimeout: 60_000 };
const slow = { setupFiles, testTimeout: 300_000, hookTimeout: 300_000 };
/** These start an editor or package the extension, which takes the whole of a small machine. */
const RUN_ALONE = ["test/**/{*browser,panel,install}.slow.test.ts", "test/editor/host.slow.test.ts"];
const SLOW = "test/**/*.slow.test.ts";
/** Files that mock or stub something get a process each. The others share two, which spares loading the server anew. */
const MOCKING = readdirSync("test", { recursive: true, encoding: "utf8" })
  .map((name) => `test/${name.replaceAll("\\", "/")}`)
  .filter((path) => path.endsWith(".test.ts") && /\bvi\./.test(readFileSync(path, "utf8")));

// *.slow.test.ts need the Python environment, a browser or a build; the other tests need only Node.
export default defineConfig({
  test: {
    maxWorkers: "100%",
    projects: [
      {
        test: { name: "quick", include: ["test/**/*.test.ts"], exclude: [SLOW, ...MOCKING], isolate: false, ...quick },
      },
      { test: { name: "quick-mocking", include: MOCKING, exclude: [SLOW], ...quick } },
      { test: { name: "slow", include: [SLOW], exclude: [...RUN_ALONE, ...MOCKING], isolate: false, ...slow } },
      { test: { name: "slow-mocking", include: MOCKING.filter((path) => path.includes(".slow.")), ...slow } },
      { test: { name: "alone", include: RUN_ALONE, maxWorkers: 1, sequence: { groupOrder: 1 }, ...slow } },
    ],
  },
});
