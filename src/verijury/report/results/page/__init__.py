"""One HTML file that works offline: a fixed page, and the table as JSON that its scripts draw."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template

from verijury.bench.summary import Json
from verijury.bench.table import Table
from verijury.report.results.page.data import page_data

_SCRIPTS = ("parts", "charts", "summary", "plots", "relations", "comparison", "runs", "main")


def as_page(table: Table, comparison: Json | None = None, title: str | None = None) -> bytes:
    """Users' text is only ever in the JSON. The page may run its own script, and may fetch nothing."""
    folder = files(__name__)
    script = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    data = json.dumps(page_data(table, comparison, title), separators=(",", ":"), allow_nan=False)
    return (
        Template((folder / "page.html").read_text("utf-8"))
        .substitute(
            style=(folder / "page.css").read_text("utf-8"),
            script=script,
            digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            # A name with `</script>` in it must not end the element that holds the JSON.
            data=data.replace("<", "\\u003c"),
        )
        .encode()
    )


def is_own_page(start: bytes) -> bool:
    return b'<meta name="generator" content="Verijury">' in start
