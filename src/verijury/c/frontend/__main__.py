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

_STACK_BYTES, _FRAMES = 512 << 20, 200_000


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    try:
        module, _, name = request["function"].rpartition(".")
        return {"answer": getattr(import_module(f"verijury.c.{module}"), name)(*request["arguments"])}
    except Unsupported as why:
        return {"unsupported": (why.at, why.what)}
    except RecursionError:
        return {"unsupported": (NOWHERE, "code that is nested so deeply")}
    except Exception:
        return {"fault": traceback.format_exc()}


def _serve() -> None:
    with open("requests") as requests, open("replies", "w") as replies:
        for line in requests:
            print(json.dumps(_answer(json.loads(line))), file=replies, flush=True)
            gc.collect()
            # What is left are modules. To look at those again takes longer than to answer for a small file.
            gc.freeze()


if __name__ == "__main__":
    # A tree is garbage only as a whole, so to look for cycles while it grows is wasted.
    gc.disable()
    gc.freeze()
    sys.setrecursionlimit(_FRAMES)
    threading.stack_size(_STACK_BYTES)
    threading.Thread(target=_serve).start()
