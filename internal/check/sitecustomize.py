"""Redirects editable installs from the live worktree to Ward's scratch copy."""

import importlib.machinery
import importlib.util
import os
import sys


def redirect_path(path):
    live, copy = os.environ.get("WARD_LIVE_DIR"), os.environ.get("WARD_COPY_DIR")
    if live and copy and isinstance(path, str) and (os.path.realpath(path) + "/").startswith(live + "/"):
        return copy + os.path.realpath(path)[len(live):]
    return path


sys.path[:] = map(redirect_path, sys.path)
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):  # a finder of setuptools
        for package, path in getattr(module, "MAPPING", {}).items():
            module.MAPPING[package] = redirect_path(path)
        for paths in getattr(module, "NAMESPACES", {}).values():
            paths[:] = map(redirect_path, paths)

# Run the sitecustomize that this one shadows.
own_directory = os.path.dirname(__file__)
spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != own_directory])
if spec:
    spec.loader.exec_module(importlib.util.module_from_spec(spec))
