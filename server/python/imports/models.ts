import type { Module } from "../../syntax/ast";
import { parseModule } from "../../syntax/parser";
import { diskFiles } from "../../workspace/files";

const parsed = new Map<string, Module>();

/** The syntax tree of a shipped Python model. These never change, so each is read once. */
export function readModel(file: string): Module {
  let module = parsed.get(file);
  if (!module) parsed.set(file, (module = parseModule(diskFiles.readText(file))));
  return module;
}
