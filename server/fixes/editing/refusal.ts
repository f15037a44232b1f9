/** An edit cannot be made safely. The message tells the user why, and nothing is changed. */
export class Refusal extends Error {}

/** The code already does what the fix would make it do. */
export class AlreadyApplied extends Refusal {}

/** Undefined when the action is refused. */
export function unlessRefused<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
