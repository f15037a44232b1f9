import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

/** The rows that a sweep in bench/gpu recorded. */
export function readRecording(name: string) {
  const text = gunzipSync(readFileSync(`test/fixtures/kernels/${name}.jsonl.gz`)).toString();
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}
