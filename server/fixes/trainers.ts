// The libraries that run the training loop themselves, and the calls that configure them.
import type { FileFlow } from "../flow/file";
import type { Project } from "../flow/project";
import { argumentOf } from "../flow/tree";
import type { Call } from "../syntax/ast";
import { coversLine } from "./editing/queries";

export const TRAINING_ARGUMENTS =
  /^(transformers(\.\w+)*\.(Seq2Seq)?TrainingArguments|trl\.(SFT|DPO|GRPO|Reward|KTO|ORPO)Config)$/;
export const PADDLE_TRAINING_ARGUMENTS = /^paddlenlp(\.\w+)*\.(Seq2Seq)?TrainingArguments$/;
export const LIGHTNING_TRAINER = /^(lightning(\.pytorch)?|pytorch_lightning)(\.trainer)*\.Trainer$/;
export const FABRIC = /^lightning(\.fabric|_fabric)?\.Fabric$/;
export const ACCELERATOR = /^accelerate\.Accelerator$/;
export const PADDLE_MODEL_PREPARE = /^paddle(\.hapi)?\.Model\(\)\.prepare$/;

export function hasCallAt(project: Project, file: FileFlow, line: number, patterns: readonly RegExp[]): boolean {
  return file.calls.some(
    (call) => coversLine(call, line) && patterns.some((pattern) => project.isCallTo(call, pattern)),
  );
}

export function isTrue(project: Project, call: Call, keyword: string): boolean {
  return project.constantOf(argumentOf(call, keyword)) === true;
}

/** Whether a keyword is absent or a literal, so that setting it overrides none of the script's own logic. */
export function isFreeToSet(call: Call, keyword: string): boolean {
  const value = argumentOf(call, keyword);
  return !value || ["Bool", "Str", "Int", "None"].includes(value.kind);
}
