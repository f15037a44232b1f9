export interface DecodedText {
  /** Without a byte order mark. */
  text: string;
  /** A WHATWG encoding name. */
  encoding: string;
  hasBom: boolean;
}

const CODING_LINE = /^(?:[ \t\f]*(?:#.*)?(?:\r\n?|\n))??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)/;

// Python's spellings that the WHATWG list lacks.
const ENCODING_ALIASES = new Map([
  ["latin-1", "latin1"],
  ["cp936", "gbk"],
  ["cp932", "shift_jis"],
  ["shift-jis", "shift_jis"],
  ["cp949", "euc-kr"],
  ["cp950", "big5"],
]);

/** Decodes by the byte order mark, else by a PEP 263 coding line, else as UTF-8. */
export function decodeText(bytes: Uint8Array): DecodedText {
  const marked = encodingOfBom(bytes);
  const decoder = decoderFor(marked ?? declaredEncoding(bytes));
  return { text: decoder.decode(bytes), encoding: decoder.encoding, hasBom: marked !== undefined };
}

function encodingOfBom([first, second, third]: Uint8Array): string | undefined {
  if (first === 0xef && second === 0xbb && third === 0xbf) return "utf-8";
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : undefined;
}

function declaredEncoding(bytes: Uint8Array): string {
  const head = Buffer.from(bytes.subarray(0, 1024)).toString("latin1");
  const name = CODING_LINE.exec(head)?.[1].toLowerCase().replaceAll("_", "-") ?? "utf-8";
  return ENCODING_ALIASES.get(name) ?? name;
}

function decoderFor(encoding: string): InstanceType<typeof TextDecoder> {
  try {
    return new TextDecoder(encoding);
  } catch {
    return new TextDecoder();
  }
}
