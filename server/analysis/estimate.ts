// The memory that a script will take, from its source alone.
export { estimate } from "../estimate";
export { releaseRun } from "../estimate/with-run";
