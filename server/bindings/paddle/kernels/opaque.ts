// The kernels whose result Python sizes.
import { asString, Native, toArray } from "../../../python";
import { fresh } from "../../../tensor/kernels/support";
import { asShape, asTensor, operator, type Operator, optionalTensor } from "../../bridge";
import { kernel } from "../kernel";

const sizedByCaller: Operator = (name, inputs, shape, saves) =>
  kernel({ name: asString(name), saves: asString(saves) }, toArray(inputs).map(optionalTensor), (first) =>
    fresh(first ?? asTensor(null), asShape(shape)),
  );

/** `opaque(name, inputs, shape, saves)` is any kernel whose result Python has sized. Notes call it by that name. */
export const opaque = new Native("opaque", (args) =>
  operator(`${asString(args[0])}(name, inputs, shape, saves)`, sizedByCaller).invoke(args),
);
