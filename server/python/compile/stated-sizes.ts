// The sizes of a shape comment in the script's own words, so that the comment follows a change of the batch size.
import type { Place } from "../../shared/place";
import { dottedName, walk } from "../../syntax/walk";
import { readSource } from "../../workspace/sources";
import { run } from "../runtime/run";

const RESHAPES = /^(view|reshape)$/;

/** `shape`, with names for the sizes that the assignment at `place` gives by name, as in `x = ids.view(B, T)`. */
export function sizesAsStated({ file, line }: Place, shape: readonly number[]): (number | string)[] {
  const { body, lines } = readSource(run.options.files, file);
  let names: (string | undefined)[] = [];
  walk(body, (node) => {
    // It is asked for each batch, so only what spans the line is searched.
    if (lines.lineAt(node.start) > line || lines.lineAt(node.end) < line) return false;
    if (node.kind !== "Assign" || node.value.kind !== "Call" || lines.lineAt(node.start) !== line) return;
    const { func, args } = node.value;
    const isReshape = func.kind === "Attribute" && RESHAPES.test(func.attr);
    if (isReshape && args.length === shape.length && args.every(({ name, star }) => !name && !star))
      names = args.map(({ value }) => dottedName(value));
  });
  return shape.map((size, axis) => names[axis] ?? size);
}
