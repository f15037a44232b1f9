/** The environment variables that torchrun gives the first of `processes` on one machine. */
export function launcherVariables(processes: number): Map<string, string> {
  return new Map([
    ["RANK", "0"],
    ["LOCAL_RANK", "0"],
    ["GROUP_RANK", "0"],
    ["WORLD_SIZE", String(processes)],
    ["LOCAL_WORLD_SIZE", String(processes)],
    ["MASTER_ADDR", "127.0.0.1"],
    ["MASTER_PORT", "29500"],
    ["TORCHELASTIC_RUN_ID", "none"],
  ]);
}
