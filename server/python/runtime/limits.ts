// The work limits of one estimate. Raising one admits larger programs, and makes a hopeless one take longer to end.

/** In steps, which are statements and passes of loops. */
export const MAX_WORK = 24_000_000;
/** An operator with its backward pass and its place in the allocator takes about as long as this many statements. */
export const STEPS_PER_ALLOCATION = 6;
/** Nested Python calls. Each takes about ten JavaScript frames. */
export const MAX_CALL_DEPTH = 300;
/** Items in one container, and characters in one string. */
export const MAX_ITEMS = 4_000_000;
export const MAX_INTEGER_BITS = 1 << 16;

/**
 * `except Exception` is taken to expect an error only this many steps into its `try`, and before any device work. A
 * later one more likely comes from a gap in our models, and letting it unwind a whole training run would hide that run.
 */
export const BROAD_HANDLER_STEPS = 2_000;

/** For building one dataset. With more, a slow one is followed further before the rest of it is left unknown. */
export const DATASET_STEPS = 1_500_000;
