// Reading and writing variables.
import { touch } from "../../memory/lifetimes";
import { noteWrite } from "../loops/locations";
import { exceptions, isExpected, raise } from "../runtime/errors";
import type { Evaluate, Frame } from "../runtime/frames";
import { unknown } from "../runtime/guesses";
import type { Cell, PyModule, Value } from "../runtime/objects";
import { run } from "../runtime/run";
import { type CompileScope, interned } from "./scope";

/** Storing undefined deletes the variable. */
export type Store = (frame: Frame, value: Value | undefined) => void;

function undefinedName(name: string): Value {
  const message = `name '${name}' is not defined`;
  if (isExpected(exceptions.UnboundLocalError)) raise("UnboundLocalError", message);
  return Object.assign(unknown(message), { path: name });
}

function loadGlobal(module: PyModule, name: string): Value {
  let value = module.attrs.get(name);
  if (value === undefined && module.usedBuiltins?.has(name)) value = run.builtins.get(name);
  return value === undefined ? searchGlobal(module, name) : value;
}

function searchGlobal(module: PyModule, name: string): Value {
  const own = module.resolve?.(name, true);
  if (own !== undefined) return own;
  const builtin = run.builtins.get(name);
  if (builtin !== undefined) {
    (module.usedBuiltins ??= new Set()).add(name);
    return builtin;
  }
  const imported = module.resolve?.(name, false);
  return imported === undefined ? undefinedName(name) : imported;
}

export function compileLoad(scope: CompileScope, written: string): Evaluate {
  const name = interned(written);
  const home = scope.homeOf(name);
  switch (home.kind) {
    case "slot": {
      const { index } = home;
      return (frame) => {
        const value = frame.slots[index] as Value | undefined;
        return value === undefined ? undefinedName(name) : value;
      };
    }
    case "cell": {
      const { index } = home;
      return (frame) => {
        const { value } = frame.slots[index] as Cell;
        return value === undefined ? undefinedName(name) : value;
      };
    }
    case "global":
      return (frame) => loadGlobal(frame.module, name);
    case "namespace": {
      const [key, { index }] = [scope.mangle(name), home];
      return (frame) => {
        let value = frame.namespace?.get(key);
        if (value === undefined && index !== undefined) value = (frame.slots[index] as Cell).value;
        return value === undefined ? loadGlobal(frame.module, name) : value;
      };
    }
  }
}

export function compileStore(scope: CompileScope, written: string): Store {
  const name = interned(written);
  const home = scope.homeOf(name);
  switch (home.kind) {
    case "slot": {
      const { index } = home;
      return (frame, value) => {
        const { slots } = frame;
        noteWrite(frame, index);
        touch(slots[index]);
        slots[index] = value;
      };
    }
    case "cell": {
      const { index } = home;
      return (frame, value) => {
        const cell = frame.slots[index] as Cell;
        noteWrite(cell, null);
        touch(cell.value);
        cell.value = value;
      };
    }
    case "global":
      return ({ module }, value) => {
        const { attrs } = module;
        noteWrite(module, name);
        touch(attrs.get(name));
        if (value === undefined) attrs.delete(name);
        else attrs.set(name, value);
      };
    case "namespace": {
      const key = scope.mangle(name);
      return ({ namespace }, value) => (value === undefined ? namespace?.delete(key) : namespace?.set(key, value));
    }
  }
}
