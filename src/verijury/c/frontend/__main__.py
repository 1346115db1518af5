"""The front end's process. It answers each line of JSON in the pipe `requests` with one in `replies`.

Clang may crash or run away on a program, and the passes recurse as deep as the program is nested, so neither runs in
the caller's process.
"""

import gc
import json
import sys
import threading
import traceback
from importlib import import_module
from typing import Any

from verijury.c.frontend.tree import NOWHERE, Unsupported

#: Clang and the passes recurse once or more for each level of nesting, and each `else if` of a chain is a level.
_STACK_BYTES = 512 << 20
_FRAMES = 200_000


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    try:
        module, _, name = request["function"].rpartition(".")
        return {"answer": getattr(import_module(f"verijury.c.{module}"), name)(*request["arguments"])}
    except Unsupported as refusal:
        return {"unsupported": (refusal.at, refusal.what)}
    except RecursionError:
        return {"unsupported": (NOWHERE, "code that is nested so deeply")}
    except Exception:
        # It is a bug, which `queries.py` raises as an internal fault.
        return {"fault": traceback.format_exc()}


def _serve() -> None:
    with open("requests") as requests, open("replies", "w") as replies:
        for line in requests:
            print(json.dumps(_answer(json.loads(line))), file=replies, flush=True)
            gc.collect()
            # Only modules are left. To scan them at each collection takes longer than to answer for a small file.
            gc.freeze()


if __name__ == "__main__":
    # A tree is garbage only as a whole, so to look for cycles while it grows is wasted.
    gc.disable()
    gc.freeze()
    sys.setrecursionlimit(_FRAMES)
    # The size of the stack can be set only for a new thread.
    threading.stack_size(_STACK_BYTES)
    threading.Thread(target=_serve).start()
