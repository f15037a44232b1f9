// Batches whose data cannot be read. models/_support/_batches.pyi describes the natives.
import {
  absences,
  call,
  isAboutMissingFile,
  run,
  asIndex,
  asString,
  behindFirewall,
  iterate,
  unknown,
  expect,
  guessChoice,
  isTruthy,
  type NativeModules,
  natives,
  str,
  toArray,
  Unknown,
} from "../../python";
import { stacked, UnreadArray } from "../bridge";
import { batches, isLabel, loadBatch } from "./fields";
import { dataSize, namedBatchSize, peekSize, samplingRate } from "./sizes";

export {
  backwardWithoutLoss,
  enterLayer,
  forwardPasses,
  leaveLayer,
  noteReachedParameters,
  reachedShare,
} from "./lost-loss";
export { batches } from "./fields";
export { askAboutBatches } from "./questions";
export { settleInput } from "./stand-ins";
export { movesToDevice, resultOfUnknown } from "./unknown-calls";

const SAMPLER_STEPS = 600_000;

export const BATCH_NATIVES: NativeModules = {
  _batches: () =>
    natives({
      "load(produce, dataset, size)": (produce, dataset, size) => loadBatch(produce, dataset, asIndex(size)),
      "stacked(sample, size)": (sample, size) => stacked(expect(sample, Unknown), asIndex(size)),
      "first_of(sampler)": (sampler) =>
        behindFirewall(
          SAMPLER_STEPS,
          () => iterate(sampler).next() ?? unknown("the data is not here, so nothing is sampled"),
        ),
      "named_batch_size()": namedBatchSize,
      "latest_size()": () => batches().latestSize,
      "is_being_made()": () => run.isMakingBatch,
      "is_array(value)": (value) => value instanceof UnreadArray,
      "is_path(sample)": (sample) => expect(sample, Unknown).attrs?.has("_is_path") ?? false,
      "has_missed_data()": () => absences().count > 0 || [...run.reasons].some(isAboutMissingFile),
      "behind_firewall(action)": (action) => behindFirewall(SAMPLER_STEPS, () => call(action, [])),
      "is_label(sample)": (sample) => isLabel(expect(sample, Unknown)),
      "data_size(role, reason, listed?)": (role, reason, isListed = true) =>
        dataSize(asString(role), str(reason), isTruthy(isListed)),
      "peek_size(role)": (role) => peekSize(asString(role)),
      "sampling_rate()": samplingRate,
      "choose(name, reason, options)": (name, reason, options) =>
        guessChoice(asString(name), str(reason), toArray(options).map(asString)),
    }),
};
