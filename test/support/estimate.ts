import { estimate } from "../../server/estimate";
import { diskFiles, withOverlay } from "../../server/workspace/files";

export const REQUEST = {
  file: "/project/train.py",
  cwd: "/project",
  args: [],
  env: {},
  gpu: "h100",
  gpuCount: 1,
  device: "gpu",
};

/** `texts` maps paths under /project to their text. */
export const projectFiles = (texts) =>
  withOverlay(diskFiles, new Map(Object.entries(texts).map(([name, text]) => [`/project/${name}`, text])));

/** Estimates `text` as /project/train.py, beside `others`. */
export function estimateText(text, others = {}, overrides = {}) {
  return estimate({ ...REQUEST, ...overrides }, projectFiles({ "train.py": text, ...others }));
}

/** The shape of the largest tensor that `name` held in `text`. */
export function shapeOf(name, text, { tensors }) {
  const facts = tensors.filter(({ start, end }) => text.slice(start, end) === name);
  return facts.sort((a, b) => b.bytes - a.bytes)[0]?.shape;
}
