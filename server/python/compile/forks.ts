// Which way to go when a condition is unknown. The look of the arms only picks the first to try, and spares trying the
// other where it plainly cannot matter. Whether it does matter is learnt from a second run: see estimate/explore.ts.
import type { Expression, If, Node, NodeOf, Statement } from "../../syntax/ast";
import { dottedName, walk } from "../../syntax/walk";
import { armAt, listBranch, mayBeSetting, noteBranch } from "../runtime/guesses";
import { isAboutMissingFile } from "../runtime/missing-data";
import type { Unknown } from "../runtime/objects";
import { run } from "../runtime/run";
import type { CompileScope } from "./scope";

const EXITS = /^(sys\.|os\._)?exit$|^quit$|\.error$/;
const BOOKKEEPING =
  /^(print|len|int|float|str|min|max|range|open|isinstance|_?log(ger|ging)?\..*|warnings\..*|os\..*|time\..*|.*\.(format|join|item|write|info|debug|warning|log|add_scalar|set_description|set_postfix|makedirs|mkdir))$/;
/** Calls that put results on disk. What they need of the device shows while they run. */
const SAVING = /(^|[._])(save|dump|copyfile|state_dict)(_\w+)?$/;

export interface Fork {
  id: string;
  takesBody: boolean;
  /** Nothing in the arms speaks for either. */
  isEven: boolean;
  /** The arm that is not usually taken stops the run, a loop or a pass, as on a NaN loss. It is no real alternative. */
  givesUp: boolean;
  /** By arm, the body last. */
  hasWork: [boolean, boolean];
  /** An arm may leave something behind that later code reads. */
  hasEffect: boolean;
  /** An arm gives a number or a flag to a name, or applies one of several pipelines. */
  choosesSetting: boolean;
  /** The body sets a flag and ends a search. */
  endsSearch: boolean;
  /** The body is `return True`, as in a test of whether a file is an image. */
  accepts: boolean;
  isRunning: boolean;
}

/** The names of an arm's calls, other than bookkeeping. */
function callsIn(nodes: readonly Node[]): string[] {
  const names: string[] = [];
  walk(nodes, (node) => {
    const name = node.kind === "Call" ? (dottedName(node.func) ?? "") : undefined;
    if (name !== undefined && !BOOKKEEPING.test(name)) names.push(name);
    return node.kind !== "Raise";
  });
  return names;
}

/** Whether the statement does no more than print or log, or check something that calls nothing else. */
export function onlyReports(node: If | NodeOf<"Assert"> | NodeOf<"For">): boolean {
  const reports = (statement: Statement): boolean =>
    statement.kind === "If"
      ? onlyReports(statement)
      : statement.kind === "Expr" && statement.value.kind === "Call" && !endsRun(statement);
  return (node.kind === "Assert" || [...node.body, ...node.orelse].every(reports)) && callsIn([node]).length === 0;
}

export function endsRun(statement: Statement | undefined): boolean {
  if (statement?.kind !== "Expr") return statement?.kind === "Raise";
  return statement.value.kind === "Call" && EXITS.test(dottedName(statement.value.func) ?? "");
}

function leaves(arm: Statement[], other: Statement[]): boolean {
  const last = arm.at(-1);
  if (last?.kind === "Return") return other.length === 0 || callsIn(arm).length === 0;
  return endsRun(last) || last?.kind === "Break" || last?.kind === "Continue";
}

function isSetting(node: Node): boolean {
  const value = node.kind === "Assign" ? node.value : node;
  return value.kind === "Int" || value.kind === "Bool";
}

/** `best = loss` under `loss < best` only moves the unknown along, and that is followed as it is. */
function assignsOrReturns(scope: CompileScope, test: Expression, arms: readonly Node[]): boolean {
  const tested = new Set<string>();
  const spelling = (node: Node): string => scope.textOf(node).replace(/#.*|\s/g, "");
  walk([test], (node) => void tested.add(spelling(node)));
  let found = false;
  walk(arms, (node) => {
    if (node.kind === "Assign" || node.kind === "Return") found ||= !node.value || !tested.has(spelling(node.value));
    found ||= node.kind === "AugAssign" || node.kind === "AnnAssign" || node.kind === "Delete";
  });
  return found;
}

function forkBetween(scope: CompileScope, node: Node, body: readonly Node[], orelse: readonly Node[]): Fork {
  const [bodyCalls, otherCalls] = [callsIn(body), callsIn(orelse)];
  return {
    id: `${scope.unit.file}:${scope.placeAt(node.start).line}@${node.start}`,
    takesBody: bodyCalls.length >= otherCalls.length,
    isEven: bodyCalls.length === otherCalls.length,
    givesUp: false,
    hasWork: [otherCalls.length > 0, bodyCalls.length > 0],
    hasEffect: [...bodyCalls, ...otherCalls].some((name) => !SAVING.test(name)),
    choosesSetting:
      [...body, ...orelse].some(isSetting) || bodyCalls.some((name) => /^self\.\w*transforms?\d*$/.test(name)),
    endsSearch: body.at(-1)?.kind === "Break" && body.some(isSetting),
    accepts: body.length === 1 && body[0].kind === "Return" && body[0].value?.kind === "Bool" && body[0].value.value,
    isRunning: false,
  };
}

export function forkOfExpression(scope: CompileScope, node: NodeOf<"IfExp">): Fork {
  return { ...forkBetween(scope, node, [node.body], [node.orelse]), hasEffect: true };
}

export function forkOfStatement(scope: CompileScope, node: If): Fork {
  const { test, body, orelse } = node;
  const fork = forkBetween(scope, node, body, orelse);
  fork.hasEffect ||= assignsOrReturns(scope, test, [...body, ...orelse]);
  const [bodyLeaves, otherLeaves] = [leaves(body, orelse), leaves(orelse, body)];
  if (bodyLeaves === otherLeaves) return fork;
  const last = (bodyLeaves ? body : orelse).at(-1);
  const hasResult = last?.kind === "Return" && (last.value !== undefined || fork.hasWork[Number(bodyLeaves)]);
  return { ...fork, takesBody: otherLeaves, isEven: false, givesUp: !hasResult };
}

/** Runs the guessed arm, and records the guess if it may bear on memory. */
export function followGuess<Result>(
  scope: CompileScope,
  fork: Fork,
  cause: Unknown,
  runArm: (takesBody: boolean) => Result,
): Result {
  const { place, host } = run;
  const { origin } = scope.unit;
  const [before, parametersBefore] = [host.progress(), host.parametersMade()];
  const id = scope.isUserCode ? fork.id : `${fork.id} ${cause.reason}`;
  // What a script looks for among its data is there, once the data is.
  const isSought = fork.endsSearch || (fork.accepts && run.isLoadingData);
  const finds = isSought && before.trainingCount === 0 && isAboutMissingFile(cause.reason);
  const chosen = armAt(id, finds || (fork.isEven ? (cause.likely ?? fork.takesBody) : fork.takesBody));
  const { isRunning } = fork;
  run.guessedBranches++;
  fork.isRunning = true;
  try {
    // A function that calls itself in the guessed arm would never reach its base case.
    return runArm(chosen !== isRunning);
  } finally {
    fork.isRunning = isRunning;
    const hasMattered =
      origin !== "model" && (host.progress() !== before || host.parametersMade() !== parametersBefore);
    const isOwnChoice = origin !== "model" && (before.isInsideLayer || scope.isUserCode);
    const isFollowed = isOwnChoice ? !cause.isInert : mayBeSetting(cause) && cause.namedAt !== undefined;
    if (isOwnChoice && before.isInsideLayer && !fork.givesUp) run.doubts.guessInLayer ??= place;
    // What the making of a sample chooses bears on memory only through its sizes.
    const mayMatter = !fork.givesUp && isFollowed && (run.isLoadingData ? fork.choosesSetting : fork.hasEffect);
    if (hasMattered || mayMatter) {
      const subject = scope.isUserCode ? "This condition" : "A condition inside this call";
      const branch = noteBranch(id, chosen, `${subject} is taken to be ${chosen}`, cause, place);
      if (hasMattered) listBranch(branch);
    }
  }
}
