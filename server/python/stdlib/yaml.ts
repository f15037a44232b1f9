// YAML text as Python values. The library gives the structure; plain scalars are typed here, by PyYAML's rules.
import { type Document, isAlias, isMap, isScalar, isSeq, type ParsedNode, parseAllDocuments } from "yaml";
import { call } from "../runtime/calls";
import { isTruthy } from "../runtime/comparison";
import { PyDict } from "../runtime/dicts";
import { raise } from "../runtime/errors";
import { asString, natives, strictNative } from "../runtime/natives";
import { intFrom } from "../runtime/numbers";
import { PyFloat, PyList, type Value } from "../runtime/objects";
import { run } from "../runtime/run";

/** Nodes in a document once its aliases are expanded, as code that walks it would. */
const MAX_EXPANDED_NODES = 200_000;
/** Parsing is slow and configuration files seldom change between estimates. */
const MAX_CACHED_TEXTS = 200;
const STANDARD_TAG = "tag:yaml.org,2002:";

const cache = new Map<string, Document.Parsed[]>();

function resolveScalar(text: string, allowsBareExponent: boolean): Value {
  if (/^(?:~|null|Null|NULL|)$/.test(text)) return null;
  if (/^(?:yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return true;
  if (/^(?:no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text)) return false;
  const digits = text.replace(/^[-+]/, "").replaceAll("_", "");
  const sign = text.startsWith("-") ? -1 : 1;
  if (/^[-+]?(?:0|[1-9][\d_]*|0x[\da-fA-F][\da-fA-F_]*|0b[01][01_]*|0[0-7_]+)$/.test(text)) {
    return intFrom(BigInt(sign) * BigInt(digits.replace(/^0(?=\d)/, "0o")));
  }
  if (/^[-+]?[1-9][\d_]*(?::[0-5]?\d)+$/.test(text)) {
    return sign * digits.split(":").reduce((total, part) => total * 60 + Number(part), 0);
  }
  const isFloat =
    /^(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?$/.test(text) ||
    (allowsBareExponent && /^[-+]?\d[\d_]*(?:\.[\d_]*)?[eE][-+]?\d+$/.test(text));
  if (isFloat) return new PyFloat(sign * Number(digits));
  if (/^[-+]?\.(?:inf|Inf|INF)$/.test(text)) return new PyFloat(sign * Infinity);
  return /^\.(?:nan|NaN|NAN)$/.test(text) ? new PyFloat(NaN) : text;
}

class DocumentReader {
  private readonly anchors = new Map<string, { value: Value; size: number }>();
  private size = 0;

  constructor(
    private readonly allowsBareExponent: boolean,
    /** Called with the tag and the plain value of a node whose tag is not standard. */
    private readonly construct: Value,
  ) {}

  read(node: ParsedNode | null): Value {
    if (!node) return null;
    const before = this.size;
    const anchored = isAlias(node) ? this.anchors.get(node.source) : undefined;
    this.size += anchored?.size ?? 1;
    run.spend();
    if (this.size > MAX_EXPANDED_NODES)
      raise("ValueError", `the YAML expands to more than ${MAX_EXPANDED_NODES} values`);
    if (isAlias(node)) return anchored ? anchored.value : raise("ValueError", `found undefined alias ${node.source}`);
    const value = this.applyTag(node.tag, this.readContent(node));
    if (node.anchor) this.anchors.set(node.anchor, { value, size: this.size - before });
    return value;
  }

  private readContent(node: ParsedNode): Value {
    if (isSeq(node)) return new PyList(node.items.map((item) => this.read(item as ParsedNode)));
    if (isMap(node)) return this.readMapping(node.items.map(({ key, value }) => [this.read(key), this.read(value)]));
    const text = isScalar(node) ? node.source : "";
    return isScalar(node) && node.type === "PLAIN" && !node.tag ? resolveScalar(text, this.allowsBareExponent) : text;
  }

  private readMapping(pairs: [Value, Value][]): PyDict {
    const merged = pairs
      .filter(([key]) => key === "<<")
      .flatMap(([, value]) => (value instanceof PyList ? value.items.toReversed() : [value]))
      .flatMap((base) => (base instanceof PyDict ? base.entries() : []));
    return PyDict.of([...merged, ...pairs.filter(([key]) => key !== "<<")]);
  }

  private applyTag(tag: string | undefined, value: Value): Value {
    const name = tag?.replace(STANDARD_TAG, "");
    if (!tag || name === "str" || name === "map" || name === "seq") return value;
    if (name === "float") return new PyFloat(Number(asString(value).replaceAll("_", "")));
    if (name === "int" || name === "bool" || name === "null") return resolveScalar(asString(value), false);
    return this.construct === null ? value : call(this.construct, [tag, value]);
  }
}

function parseYaml(source: Value, allowsBareExponent: Value, construct: Value): Value {
  const text = asString(source);
  const documents = cache.get(text) ?? parseAllDocuments(text, { schema: "failsafe", uniqueKeys: false });
  if (cache.size >= MAX_CACHED_TEXTS) cache.clear();
  cache.set(text, documents);
  const [error] = documents.flatMap((document) => document.errors);
  if (error) raise("ValueError", `invalid YAML: ${error.message.split("\n")[0].replace(/:$/, "")}`);
  const read = ({ contents }: Document.Parsed): Value =>
    new DocumentReader(isTruthy(allowsBareExponent), construct).read(contents);
  return new PyList(documents.map(read));
}

export function yamlNatives(): Record<string, Value> {
  return natives({ "parse_yaml(text, bare_exponents, construct)": parseYaml }, strictNative);
}
