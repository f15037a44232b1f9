// Packages that are never read from the user's environment. A shipped model of one takes precedence.

function names(text: string): ReadonlySet<string> {
  return new Set(text.trim().split(/\s+/));
}

/** Logging, plotting, tracking, clocks and the shell: nothing in them can affect device memory. */
export const INERT_PACKAGES = names(`
  aim alive_progress atexit cProfile clearml codecarbon colorama coloredlogs colorlog comet_ml deprecated dvclive
  faulthandler fcntl gc getpass humanize icecream ipdb IPython locale logging loguru matplotlib mlflow mpl_toolkits neptune
  nvidia_smi nvtx pdb plotly pprint prettytable progress progressbar pstats psutil pylab pynvml resource rich seaborn
  sentry_sdk setproctitle shutil signal socket structlog subprocess swanlab tabulate tensorboard tensorboardX termcolor
  tensorboard_logger thop torchinfo torchsummary traceback tracemalloc trackio uuid visdom visualdl wandb warnings webbrowser
  datetime dateutil pytz tempfile time
`);

/** Compiled or data-bound libraries, whose source tells nothing about sizes. */
export const OPAQUE_PACKAGES = names(`
  albumentations attr boto3 botocore cv2 Cython datasets evaluate filelock fsspec google gym gymnasium h5py httpx
  huggingface_hub imageio imgaug jax jinja2 joblib librosa lmdb networkx nltk numba onnx onnxruntime pandas PIL
  pkg_resources polars pyarrow pycocotools pydantic regex requests safetensors scipy sentencepiece setuptools shapely skimage
  sklearn soundfile spacy sympy tensorflow tiktoken tokenizers torchtext triton urllib3
`);

/** Small and pure enough to be read from the user's own standard library. */
export const READ_STANDARD_PACKAGES = names("colorsys getopt keyword optparse shlex");

/** Parts of the frameworks that are plain Python on top of the operators. A model of one is for where it is not installed. */
export const READ_FRAMEWORK_MODULES = names(`
  torch.autograd.functional torch.distributions torch.nn.modules.adaptive torch.nn.utils.fusion torch.nn.utils.prune
`);

/** They reach deep into argparse, so they get the installed one in place of the model. */
export const NEED_INSTALLED_ARGPARSE = names("jsonargparse");

/** Importing one of these never fails, even if no model of it ships. */
export const STANDARD_PACKAGES = names(`
  array asyncio base64 binascii bz2 calendar cmath colorsys ctypes decimal difflib dis distutils
  email errno fileinput fractions ftplib getopt gettext gzip hashlib hmac html http imghdr keyword linecache lzma marshal
  mimetypes mmap optparse secrets select shelve shlex site sqlite3 ssl stat struct sysconfig tarfile timeit token tokenize
  unicodedata unittest urllib xml zipfile zlib zoneinfo
`);
