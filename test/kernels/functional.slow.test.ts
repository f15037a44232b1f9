import { compareWithCpu } from "../tensor/differential";

compareWithCpu("test/fixtures/kernels/functional.py");
