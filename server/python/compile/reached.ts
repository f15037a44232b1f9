// Which of the user's functions any run has looked into. Compiled code outlives a run, so no single run could tell.

const reached = new Map<string, Set<string>>();

export function noteReached(file: string, qualifiedName: string): void {
  reached.set(file, (reached.get(file) ?? new Set<string>()).add(qualifiedName));
}

export function hasBeenReached(file: string, qualifiedName: string): boolean {
  return reached.get(file)?.has(qualifiedName) ?? false;
}
