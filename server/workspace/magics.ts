// Hides IPython's syntax from the Python parser, keeping every offset.

/** Cell magics whose body is still Python. */
const PYTHON_CELL_MAGIC = /^%%(time|timeit|capture|prun|debug|memit|wandb)\b/;
const TIMED_STATEMENT = /^%(?:time|timeit|prun|memit)[ \t]+(?![-\s]|(?:for|while|with|if)\b)/;
const CAPTURED_OUTPUT = /^([\w.]+(?:[ \t]*,[ \t]*[\w.]+)*[ \t]*=[ \t]*)[!%]\S/;
// IPython also accepts a few shell commands without a prefix.
const COMMAND = /^(?:[%!?].|[\w.]+\?\??\s*$|(?:pip|conda|cd|ls|cat|mkdir|rm|cp|mv) +(?![=(,.[+*]|[-/]=|if |in ))/;
const TOKENS = /#.*|"""|'''|\\.?|["'()[\]{}]/g;

/** Follows strings and brackets, inside which a line that starts with % or ! is ordinary Python. */
class Continuation {
  private quote = "";
  private depth = 0;
  private endsInBackslash = false;

  get isOpen(): boolean {
    return this.quote !== "" || this.depth > 0 || this.endsInBackslash;
  }

  read(line: string): void {
    this.endsInBackslash = false;
    TOKENS.lastIndex = 0;
    for (let match = TOKENS.exec(line); match; match = TOKENS.exec(line)) {
      const [token] = match;
      if (token === "\\") this.endsInBackslash = true;
      else if (this.quote) {
        if (token[0] === "#") TOKENS.lastIndex = match.index + 1;
        else if (token.startsWith(this.quote)) {
          TOKENS.lastIndex = match.index + this.quote.length;
          this.quote = "";
        }
      } else if (/^["']/.test(token)) this.quote = token;
      else if ("([{".includes(token)) this.depth++;
      else if (")]}".includes(token)) this.depth = Math.max(0, this.depth - 1);
    }
    if (this.quote.length === 1 && !this.endsInBackslash) this.quote = "";
  }
}

const overwrite = (text: string, start: string): string => start + text.slice(start.length);
const commentOut = (line: string): string => line.replace(/[^\r]/, "#");

/** `0` keeps a block from being empty, and `_` stands for output that is not known. */
function maskStatement(statement: string): string {
  const timed = TIMED_STATEMENT.exec(statement);
  if (timed) return overwrite(statement, "0;".padEnd(timed[0].length));
  const captured = CAPTURED_OUTPUT.exec(statement);
  if (captured) return overwrite(statement, `${captured[1]}_#`);
  return COMMAND.test(statement) ? overwrite(statement, "0#") : statement;
}

/** One cell's text, of the same length, with magics and shell commands turned into harmless Python. */
export function maskMagics(cell: string): string {
  const lines = cell.split("\n");
  const head = cell.trimStart();
  if (head.startsWith("%%") && !PYTHON_CELL_MAGIC.test(head)) return lines.map(commentOut).join("\n");
  const continuation = new Continuation();
  let isInCommand = false;
  const masked = lines.map((line) => {
    const statement = line.trimStart();
    const indent = line.slice(0, line.length - statement.length);
    const result = isInCommand ? commentOut(line) : continuation.isOpen ? line : indent + maskStatement(statement);
    isInCommand = result !== line && /#.*\\\r?$/.test(result);
    continuation.read(result);
    return result;
  });
  return masked.join("\n");
}
