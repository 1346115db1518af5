"""Archives of stand-ins for competition tools, and a loopback server that plays Zenodo."""

import hashlib
import io
import json
import shlex
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from verijury.c.tools import CBMC
from verijury.tools.find import require

#: The mode of a symbolic link in a zip file.
LINK = 0o120777
#: It keeps its arguments in $RECORD, asks the real CBMC, and prints as the tool would.
_WRAPPER = """#!/bin/sh
case "$1" in --version-short) echo 9.9.9-dev; exit 0;; *-version|-help|version) echo 9.9.9; exit 0;; esac
[ -z "$RECORD" ] || echo "${{0##*/}} $*" > "$RECORD"
for word; do case "$word" in *.c|*.i) program="$word";; esac; done
sed 's/void reach_error(void) {{}}/void reach_error(void) {{ __CPROVER_assert(0, "error"); }}/' "$program" > input.c
{cbmc} input.c --no-standard-checks --unwind 5 --unwinding-assertions --graphml-witness witness.graphml > log 2>&1
if grep -q '^VERIFICATION SUCCESSFUL' log; then echo '{true}'; elif grep -q '^  error$' log; then echo '{false}'; fi
"""


def wrapper(true, false):
    """A script that asks CBMC, and prints these words for a proof and for an alarm."""
    return _WRAPPER.format(cbmc=shlex.join(require(CBMC).argv), true=true, false=false)


def zipped(files, top="tool/"):
    """A value is a script, or a pair of mode and content."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(top + name)
            mode, content = content if isinstance(content, tuple) else (0o100755, content)
            member.external_attr = mode << 16
            archive.writestr(member, content)
    return packed.getvalue()


class Zenodo(ThreadingHTTPServer):
    """It serves what has been published on it, on a free port of the loopback address."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages = {}
        self.address = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, record, archive, checked=None):
        file = {"key": "tool.zip", "checksum": f"md5:{hashlib.md5(checked or archive).hexdigest()}"}
        self.pages[f"/files/{record}"] = archive
        self.pages[f"/api/records/{record}"] = json.dumps(
            {"files": [file | {"links": {"self": f"{self.address}/files/{record}"}}]}
        ).encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.path)
        self.send_response(404 if page is None else 200)
        self.send_header("Content-Length", str(len(page or b"")))
        self.end_headers()
        self.wfile.write(page or b"")

    def log_message(self, *arguments):
        pass
