// The tensor layer's core. Operators are imported from their families in ops/ and kernels/.
export * from "./autocast";
export * from "./autograd/node";
export * from "./autograd/record";
export * from "./device";
export * from "./dtype";
export * from "./session";
export * from "./shape";
export * from "./tensor";
