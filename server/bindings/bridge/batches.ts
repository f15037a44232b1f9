// An array that could not be read, with what the source says of its shape, and the batch that it is part of.
import { touch } from "../../memory/lifetimes";
import { builtinClass, native, PyTuple, types, Unknown, type Value } from "../../python";
import { asWidth } from "../../python/runtime/counts";
import { type Axis, Outline } from "./outline";
import type { TensorValue } from "./value";

/** One member of a loader's batches. */
export interface Field {
  readonly id: string;
  readonly outline: Outline;
  dtype: string | undefined;
  /** Something has shown what shape it must have. */
  isSolved: boolean;
  /** What a layer needed of something that was made from it by steps that are not followed. */
  hint: Axis["size"][] | undefined;
  /** A field that it was joined with, and so must be like. */
  twin?: Field;
  /** It may be a tuple or a dict of fields, and this gives them. */
  member: ((key: string | number) => Value) | undefined;
}

export const unreadClass = builtinClass("unknown", types.unknown);

export class UnreadArray extends Unknown {
  /** Undefined after a step that is not followed. */
  outline: Outline | undefined = undefined;
  dtype: string | undefined = undefined;
  /** Set once it is known to be a batch, or made from one. */
  batchSize: number | undefined = undefined;
  field: Field | undefined = undefined;
  /** The tensor that the first layer to see it has made of it. */
  standIn: TensorValue | undefined = undefined;

  constructor(cause: Unknown) {
    super(cause.reason, cause.place);
    this.cls = unreadClass;
    this.remedy = cause.remedy;
    this.isData = cause.isData;
    if (!(cause instanceof UnreadArray)) return;
    this.batchSize = cause.batchSize;
    this.field = cause.field;
  }

  static like(cause: Unknown, outline: Outline | undefined, dtype?: string): UnreadArray {
    const own = cause instanceof UnreadArray ? cause.dtype : undefined;
    return Object.assign(new UnreadArray(cause), { outline, dtype: dtype ?? own });
  }

  override derive(guess?: Value): Unknown {
    return this.batchSize === undefined || guess !== undefined ? super.derive(guess) : new UnreadArray(this);
  }

  /** A slice may be cut short by the end of the data, which samples that are stacked cannot be. */
  sizeOf(axis: number): Value {
    const position = this.outline?.positionOf(axis);
    const size = position === undefined ? undefined : this.outline?.axes[position]?.size;
    if (this.batchSize !== undefined && (typeof size === "number" || axis === 0)) {
      return typeof size === "number" ? size : this.batchSize;
    }
    const count = Object.assign(super.derive(typeof size === "number" ? size : undefined), { isCount: true });
    return axis === 0 ? count : asWidth(count);
  }

  override knownAttribute(name: string): Value | undefined {
    switch (name) {
      case "__len__":
        return native("__len__()", () => this.sizeOf(0));
      case "shape":
        return new UnreadShape(this);
      case "size":
        return native("size(dim?)", (dim) => (typeof dim === "number" ? this.sizeOf(dim) : new UnreadShape(this)));
      case "data":
      case "values":
        return this.field?.member ? undefined : UnreadArray.like(this, this.outline);
      default:
        return undefined;
    }
  }

  override unpack(count: number): Value[] | undefined {
    const member = this.fieldMember;
    return member && Array.from({ length: count }, (_, index) => member(index));
  }

  /** Only until something has treated it as one array. */
  get fieldMember(): Field["member"] {
    return this.field && this.field.outline.axes.length === 1 && !this.field.isSolved ? this.field.member : undefined;
  }

  override noteAlive(): void {
    touch(this.standIn);
  }

  override trace(visit: (reference: unknown) => void): void {
    visit(this.standIn);
  }
}

export class UnreadShape extends Unknown {
  constructor(readonly array: UnreadArray) {
    super(array.reason, array.place);
    this.isCount = true;
  }

  override unpack(count: number): Value[] {
    this.array.outline?.close(count);
    return Array.from({ length: count }, (_, axis) => this.array.sizeOf(axis));
  }

  /** The sizes before `stop`, as in `x.shape[:2]`. */
  leading(stop: number): Value {
    this.array.outline?.reach(stop);
    return new PyTuple(Array.from({ length: stop }, (_, axis) => this.array.sizeOf(axis)));
  }
}

/** A batch of `size` samples like `sample`. */
export function stacked(sample: Unknown, size: number): UnreadArray {
  const own = (sample instanceof UnreadArray && sample.outline) || new Outline();
  const outline = own.changing(0, () => [{ size }]);
  return Object.assign(UnreadArray.like(sample, outline), { batchSize: size });
}

/** `data` as a batch of as many rows as the source says that it has, or else of `guessRows()`. */
export function asRows(data: Unknown, guessRows: () => number | undefined): UnreadArray | undefined {
  const own = (data instanceof UnreadArray && data.outline) || new Outline();
  const stated = own.axes[0]?.size;
  const size = typeof stated === "number" ? stated : guessRows();
  if (size === undefined) return undefined;
  const outline = own.changing(1, () => [{ size }]);
  return Object.assign(UnreadArray.like(data, outline), { batchSize: size, namedAt: data.namedAt });
}

/** Tells an unread array the one shape that it can have here. */
export function learnShape(value: Unknown, sizes: readonly Axis["size"][], dtype: string): void {
  if (!(value instanceof UnreadArray)) return;
  const { outline, field } = value;
  const fits = outline?.close(sizes.length) ?? false;
  if (fits) outline?.axes.forEach((axis, position) => (axis.size ??= sizes[position]));
  if (!field) return;
  field.dtype ??= dtype;
  field.isSolved = true;
  if (!fits) field.hint ??= [...sizes];
}
