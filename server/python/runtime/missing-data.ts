// Tells what is unknown for want of data from what is unknown for want of a model or a setting.
import { run } from "./run";

/** Starts the id of each guess at a size that only data can tell. */
export const DATA_GUESS = "data:";

const MISSING = /is not here|no such file|no data yet/;
const UNREAD =
  /\bthe data\b|data file|'s data\b|(depends on|from) data\b|not counted|a pickle|loaded from a file|from a table|images vary|larger than \d|a binary file/;
const UNREAD_MODULE = /\.py: /;
const DATA_LIBRARIES =
  /^(av|decord|imgaug|librosa|lmdb|nibabel|nltk|pandas|pyarrow|pydicom|scipy|SimpleITK|sklearn|skimage|spacy|tiktoken|torchtext|webdataset|cv2|PIL)\b/;

export const isAboutMissingFile = (reason: string): boolean => MISSING.test(reason);

export const isAboutData = (reason: string): boolean =>
  MISSING.test(reason) || (UNREAD.test(reason) && !UNREAD_MODULE.test(reason)) || DATA_LIBRARIES.test(reason);

const newAbsences = () => ({ count: 0, latest: "" });

/** The paths that the script has looked for in vain. */
export const absences = (): ReturnType<typeof newAbsences> => run.state(newAbsences);
