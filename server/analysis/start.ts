// Every other function of the analysis needs this one to have finished.
export { loadParser as startAnalysis } from "../syntax/parser";
export { keepResults } from "../estimate/recall";
