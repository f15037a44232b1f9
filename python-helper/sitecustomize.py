"""Starts the probe in any Python that has this folder on PYTHONPATH.

The run may start other interpreters of any age, so this file keeps to syntax that all of them accept.
"""

import os
import sys

if sys.version_info >= (3, 9):
    import importlib.machinery
    import importlib.util

    try:
        import vramlens_probe

        vramlens_probe.install_from_environment()
    except Exception as error:
        sys.stderr.write("vramlens: the memory probe did not start: %s\n" % error)

    # This file hides the environment's own sitecustomize, which must still run.
    _here = os.path.dirname(os.path.abspath(__file__))
    _rest = [entry for entry in sys.path if os.path.abspath(entry) != _here]
    _spec = importlib.machinery.PathFinder.find_spec("sitecustomize", _rest)
    if _spec is not None and _spec.loader is not None:
        _module = sys.modules["sitecustomize"] = importlib.util.module_from_spec(_spec)
        _spec.loader.exec_module(_module)
