// Where a storage lives. Devices are interned, so they compare by identity.

export interface Device {
  readonly kind: "host" | "gpu" | "meta";
  readonly index: number;
}

export const HOST: Device = { kind: "host", index: 0 };
export const META: Device = { kind: "meta", index: 0 };

const gpus: Device[] = [];

export function gpu(index = 0): Device {
  return (gpus[index] ??= { kind: "gpu", index });
}
