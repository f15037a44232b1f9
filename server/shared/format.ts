// Figures as people read them.

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

/** "9.9 GiB", "512 MiB" or "1.5 MiB". */
export function formatBytes(bytes: number): string {
  let unit = 0;
  while (Math.abs(bytes) >= 999.5 * 1024 ** unit && unit < UNITS.length - 1) unit++;
  const amount = bytes / 1024 ** unit;
  const hasDecimal = unit > 0 && Math.abs(amount) < (unit >= 3 ? 99.95 : 9.95);
  return `${amount.toFixed(hasDecimal ? 1 : 0)} ${UNITS[unit]}`;
}

/** "124M", "7.2B" or "950". */
export function formatCount(count: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(count, 1) * 1.0005) / 3));
  return `${Number((count / 1000 ** power).toPrecision(3))}${["", "K", "M", "B", "T"][power]}`;
}

/** "`a`, `b` and `c`". */
export const listNames = (names: readonly string[]): string =>
  new Intl.ListFormat("en-GB").format(names.map((name) => `\`${name}\``));
