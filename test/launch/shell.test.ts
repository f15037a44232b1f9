import { execFileSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { applyEdits } from "../../server/fixes/edits";
import { diskFiles } from "../../server/workspace/files";
import { findLaunchEntry } from "../../server/workspace/launch";
import { argsOf, launchesIn } from "../../server/workspace/launchers";
import { editLaunch } from "../../server/workspace/launchers/editing";
import { temporaryProject } from "../support/project";

const FILES = {
  "train.py": "",
  "ranked.py": 'parser.add_argument("--local_rank")',
  "package/__init__.py": "",
  "package/tune.py": "",
  "common.sh": "export SHARED=7\n",
  "fsdp.yaml": `distributed_type: FSDP
num_processes: 8
mixed_precision: bf16
fsdp_config: {fsdp_version: 2, fsdp_transformer_layer_cls_to_wrap: Block, activation_checkpointing: true}`,
  "zero.yaml": "distributed_type: DEEPSPEED\nnum_processes: 4\ndeepspeed_config: {zero_stage: 3}",
};
const cwd = temporaryProject(FILES);
const read = (text, args: string[] = []) =>
  launchesIn(diskFiles, text, { file: join(cwd, "run.sh"), cwd, args, env: {} });

describe("arguments are those that bash passes", () => {
  const bashArguments = (text) => {
    const stub = `python() { shift; printf '%s\\0' "$@"; }\n`;
    const printed = execFileSync("bash", ["-c", stub + text, join(cwd, "run.sh"), "first", "two words"], { cwd });
    return printed.toString().split("\0").slice(0, -1);
  };

  test.each([
    `A=4; B="x $A"; python train.py --a $A --b "$B" $B '$A' a\\ b ""`,
    'A=dir; B=sub; python train.py $A/$B/c "$A/${B}_x" --out=$A/$B.txt',
    'python train.py ${1:-8} ${3:-9} ${MISSING:+no} "$@" $#',
    'shift; python train.py "$@"',
    'OPTIONS="--a 1 \\\n  --b 2"\nOPTIONS+=" --c"\npython train.py $OPTIONS',
    'OPTIONS=(--a "1 2" # why\n --b)\nOPTIONS+=(3)\npython train.py "${OPTIONS[@]}" ${OPTIONS[0]} ${#OPTIONS[@]}',
    "N=4; python train.py $((128 / N / (1 + 1))) $(expr $N \\* 2)",
    "M=org/model.v1.bin; python train.py ${M##*/} ${M#*.} ${M%.*} ${M%%.*} ${M/./_} ${M//./_} $(basename $M)",
    'cd "$(dirname "$0")"; ROOT=$(cd package && pwd); python train.py $ROOT',
    'if [ -z "$UNSET" ]; then A=1; else A=2; fi; if [[ $1 == f* && $A -gt 1 ]]; then B=1; elif [ $A = 1 ]; then B=2; fi; python train.py $A $B',
    "case $1 in second) A=1;; fir*|x) A=2;; *) A=3;; esac; [ $A -eq 3 ] && A=4; python train.py $A",
    "N=2; read -r -d '' OPTIONS <<EOF\n  --a $N \\\n  --b ${N}x\nEOF\npython train.py $OPTIONS",
    "OPTIONS=$(cat <<'EOF'\n--a $N\n--b\nEOF\n)\npython train.py $OPTIONS",
    'go() { python train.py --size "$1"; }; go 16',
    'source common.sh; COMMAND="python train.py --shared $SHARED"; eval $COMMAND',
  ])("%s", (text) => {
    const reached = read(text, ["first", "two words"]).filter(({ isReached }) => isReached);
    expect(reached.map(argsOf)).toEqual([bashArguments(text)]);
    expect(reached[0].unread).toEqual([]);
  });

  test("with Windows line ends too", () => {
    expect(read("A=1\r\npython train.py \\\r\n  --a $A\r\n").map(argsOf)).toEqual([["--a", "1"]]);
  });
});

test("a console program is the script in the environment's bin, unless a script is started beside it", () => {
  const shim =
    "#!/env/bin/python\nimport sys\nfrom tuner import main\nif __name__ == '__main__':\n    sys.exit(main())\n";
  const installed = {
    "bin/python": "",
    "bin/tune": shim,
    "bin/pip": shim,
    "lib/python3.12/site-packages/tuner.py": "",
  };
  const python = join(temporaryProject(installed), "bin/python");
  const started = (text) => launchesIn(diskFiles, text, { cwd, args: [], env: {}, python });
  const launches = started("pip install x\nA=1 tune run --size 2\nls");
  expect(launches).toMatchObject([{ script: join(python, "../tune"), env: { A: "1" } }]);
  expect(argsOf(launches[0])).toEqual(["run", "--size", "2"]);
  expect(started("tune login; python train.py")).toMatchObject([{ script: join(cwd, "train.py") }]);
});

test("runs nothing, and names what it could not read", () => {
  const [launch] = read("touch ran; python train.py --out $(touch ran; date) --size $SIZE $MORE > log --last ~/x &");
  expect(argsOf(launch)).toEqual(["--out", "$(touch ran; date)", "--size", "$SIZE", "--last", `${homedir()}/x`]);
  expect(launch.unread.join()).toMatch(/date\) is not run; \$SIZE is not set; \$MORE is not set/);
  expect(diskFiles.kind(join(cwd, "ran"))).toBeUndefined();
});

test.each(["f() { f; f; }; f", "source run.sh", "python train.py 'open", "if then fi done ) ${", "$(".repeat(500)])(
  "ends on hopeless script %#",
  (text) => expect(read(text).length).toBeLessThanOrEqual(1),
);

test.each([
  ["nohup python3.11 -u train.py", "train.py", undefined, {}],
  ["A=1 env B=2 python -m package.tune", "package/tune.py", undefined, { A: "1", B: "2", PYTHONPATH: cwd }],
  ["torchrun --standalone --nnodes 2 --nproc-per-node=4 train.py", "train.py", 8, {}],
  ["torchrun --nproc_per_node 1 -m package.tune", "package/tune.py", 1, { LOCAL_RANK: "0" }],
  ["CUDA_VISIBLE_DEVICES=0,1,2 torchrun --nproc_per_node gpu train.py", "train.py", 3, {}],
  ["deepspeed --include localhost:0,1 train.py", "train.py", 2, {}],
  ['python -m paddle.distributed.launch --gpus "0,1,2,3" train.py', "train.py", 4, {}],
  [
    "accelerate launch --mixed_precision fp16 --multi_gpu --num_processes 2 train.py",
    "train.py",
    2,
    { ACCELERATE_MIXED_PRECISION: "fp16" },
  ],
  [
    "accelerate launch --config_file fsdp.yaml train.py",
    "train.py",
    8,
    { ACCELERATE_USE_FSDP: "true", FSDP_TRANSFORMER_CLS_TO_WRAP: "Block", FSDP_ACTIVATION_CHECKPOINTING: "true" },
  ],
  [
    "accelerate launch --config_file=zero.yaml --num_processes=2 train.py",
    "train.py",
    2,
    { ACCELERATE_DEEPSPEED_ZERO_STAGE: "3" },
  ],
  [
    "#SBATCH -N 2\n#SBATCH --gres=gpu:a100:4\nsrun torchrun --nnodes $SLURM_NNODES --nproc_per_node $SLURM_GPUS_ON_NODE train.py",
    "train.py",
    8,
    {},
  ],
  ["#SBATCH --nodes=2 --ntasks-per-node=8\nsrun bash -c 'python train.py'", "train.py", 16, {}],
])("%s", (text, script, gpuCount, env) => {
  expect(read(text)).toMatchObject([{ script: join(cwd, script), gpuCount, env, unread: [] }]);
});

test("an older launcher passes the rank, and a missing configuration is named", () => {
  expect(read("python -m torch.distributed.launch --nproc_per_node=2 ranked.py -a").map(argsOf)).toEqual([
    ["--local_rank=0", "-a"],
  ]);
  expect(read("accelerate launch --config_file absent.yaml train.py")[0].unread.join()).toMatch(
    /absent.yaml is left out/,
  );
});

describe("new arguments are written", () => {
  const edited = (text, args, gpuCount?) => {
    const folder = temporaryProject({ ...FILES, "run.sh": text });
    const edits = editLaunch(diskFiles, { file: join(folder, "run.sh"), cwd: folder, args: [], env: {} }, 0, {
      args,
      gpuCount,
    });
    return edits && applyEdits(text, edits);
  };

  test("where the value is defined, with a new option on a line of its own", () => {
    const text = "BS=${1:-8}\ntorchrun --nproc_per_node=1 train.py \\\n    --batch=$BS \\\n    --lr 1 > log\n";
    expect(edited(text, ["--batch=2", "--lr", "1", "--fsdp", "full_shard auto_wrap"], 4)).toBe(
      "BS=${1:-2}\ntorchrun --nproc_per_node=4 train.py \\\n    --batch=$BS \\\n    --lr 1 \\\n    --fsdp 'full_shard auto_wrap' > log\n",
    );
  });

  test("in the command, when the variable has another use", () => {
    expect(edited("N=8\npython train.py --batch $N --workers $N", ["--batch", "2", "--workers", "8"])).toBe(
      "N=8\npython train.py --batch 2 --workers $N",
    );
  });

  test("nowhere, when no edit gives just those", () => {
    expect(edited("bash -c 'python train.py --batch 8'", ["--batch", "2"])).toBeUndefined();
  });
});

describe("launch.json", () => {
  const entryOf = (entry, inputs: object[] = []) => {
    const configurations = [{ name: "t", type: "debugpy", request: "launch", ...entry }];
    const folder = temporaryProject({
      ...FILES,
      "vars.env": "BS=512",
      ".vscode/launch.json": JSON.stringify({ configurations, inputs }),
    });
    return findLaunchEntry(diskFiles, folder, join(folder, "train.py"));
  };

  test("follows a launcher's module", () => {
    const entry = entryOf({
      module: "torch.distributed.run",
      args: ["--nproc_per_node=2", "train.py", "--batch-size", "512"],
    });
    expect(entry).toMatchObject({ args: ["--batch-size", "512"], gpuCount: 2, unread: [] });
  });

  test("reads envFile, and names one that is missing", () => {
    expect(entryOf({ program: "train.py", envFile: "${workspaceFolder}/vars.env" })?.env).toEqual({ BS: "512" });
    expect(entryOf({ program: "train.py", envFile: "absent" })?.unread.join()).toMatch(/envFile is left out/);
  });

  test("takes an input's default, and keeps the other arguments beside one without", () => {
    const entry = entryOf({ program: "train.py", args: ["--size", "${input:size}", "--name", "${input:name}"] }, [
      { id: "size", default: "512" },
    ]);
    expect(entry).toMatchObject({
      args: ["--size", "512", "--name", "${input:name}"],
      unread: [expect.stringContaining("input:name")],
    });
  });
});
