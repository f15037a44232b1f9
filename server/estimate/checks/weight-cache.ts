// Autocast keeps its 16-bit copy of a weight for the whole region. One that was made under `no_grad` has no history, so a
// later pass in the same region would leave that weight without a gradient. Nor does it follow a change to the weight.
import { session, type Storage, type Tensor } from "../../tensor";

interface Copy {
  weight: Tensor;
  storage: Storage;
  version: number;
  hasHistory: boolean;
}

const isStale = ({ weight, storage, version, hasHistory }: Copy): boolean =>
  weight.storage !== storage || storage.version !== version || (session.gradEnabled && !hasHistory);

/** The function tells whether such a copy has been used. */
export function watchWeightCache(): () => boolean {
  const copies = new WeakMap<Storage, Copy>();
  let isReused = false;
  session.watchers.push(({ name, inputs, outputs: [output] }) => {
    if (!session.autocast.gpu.enabled) return;
    const used = inputs.flatMap((input) => (input && copies.get(input.storage)) ?? []);
    isReused ||= session.backwardDepth === 0 && used.some(isStale);
    const [weight] = inputs;
    if (name !== "ToCopy" || !output || !weight?.parameterId || !weight.requiresGrad) return;
    const { storage } = weight;
    copies.set(output.storage, { weight, storage, version: storage.version, hasHistory: session.gradEnabled });
  });
  return () => isReused;
}
