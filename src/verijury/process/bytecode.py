"""Python's compiled modules, for workers that cannot write them."""

import importlib.util
import os
import sys
from functools import cache


@cache
def compile_ahead(package: str) -> None:
    """Store the package's bytecode if it is missing, as after `uv pip install` or in a checkout.

    A confined worker cannot store it, and would compile the package again at each start.
    """
    if sys.dont_write_bytecode:
        return
    spec = importlib.util.find_spec(package)
    if spec is None:
        return
    import compileall

    for folder in spec.submodule_search_locations or ():
        if os.access(folder, os.W_OK):
            compileall.compile_dir(folder, quiet=2)
