import { expect, test } from "vitest";
import { touch, Traced } from "../../server/memory/lifetimes";
import { AllocationLog } from "../../server/memory/log";

class Holder extends Traced {
  constructor(public held) {
    super();
  }

  trace(visit) {
    visit(this.held);
  }
}

/** `script` is given a way to allocate and a way to survey. Returns how many later allocations its result outlived. */
function outlived(script) {
  const log = new AllocationLog(() => ({ file: "train.py", line: 1 }));
  const roots = [];
  const allocate = () => log.allocate(512, 0);
  const allocation = script(allocate, () => log.survey(roots, () => {}), roots);
  log.close(roots);
  return allocation.freedAt - allocation.allocatedAt;
}

test("a survey leaves the time of death of what has died", () => {
  const script = (allocate, survey) => {
    const holder = new Holder(allocate());
    allocate();
    touch(holder);
    allocate();
    survey();
    allocate();
    return holder.held;
  };
  expect([outlived(script), outlived((allocate) => script(allocate, () => {}))]).toEqual([1, 1]);
});

test("what only running code holds during a survey lives until its last use", () => {
  const script = (allocate, survey) => {
    const holder = new Holder(allocate());
    touch(holder);
    survey();
    allocate();
    allocate();
    touch(holder);
    survey();
    allocate();
    return holder.held;
  };
  expect(outlived(script)).toBe(2);
});

test("and for good if it is then kept", () => {
  const script = (allocate, survey, roots) => {
    const allocation = allocate();
    survey();
    roots.push(new Holder(allocation));
    return allocation;
  };
  expect(outlived(script)).toBe(Infinity);
});
