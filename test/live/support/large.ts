import { appendFileSync, writeFileSync } from "node:fs";

export const SPIKE = { index: 777_777, bytes: 9e9 };

/** A million samples at 20 a second, with one spike. */
export function writeMillionSamples(path) {
  writeFileSync(path, '{"type":"header","schemaVersion":1,"time":1}\n');
  for (let first = 0; first < 1e6; first += 1e5) {
    const lines = Array.from({ length: 1e5 }, (_, offset) => {
      const index = first + offset;
      const bytes = index === SPIKE.index ? SPIKE.bytes : 2e9 + (index % 7) * 3e8;
      return `{"type":"sample","time":${1 + index / 20},"pid":1,"device":"cuda:0","allocatedBytes":${bytes},"reservedBytes":${5e9 + index * 5e3}}\n`;
    });
    appendFileSync(path, lines.join(""));
  }
}
