"""Reading an address of the web, through the proxies that the environment names."""

import base64
import http.client
import re
import urllib.request
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from verijury.core.errors import InstallError
from verijury.core.version import __version__

#: The seconds for which a server may be silent.
_PATIENCE = 60
_BLOCK_BYTES = 1 << 20


def get(address: str, limit: int) -> Iterator[bytes]:
    """The content in blocks. Raises `InstallError`, also if it has more than `limit` bytes."""
    shown = without_password(address)
    if not address.startswith(("https://", "http://")):
        raise InstallError(f"{shown!r} is not an address of the web")
    received = 0
    try:
        with urllib.request.urlopen(_request(address), timeout=_PATIENCE) as response:
            promised = response.length or 0
            while max(promised, received) <= limit and (block := response.read(_BLOCK_BYTES)):
                received += len(block)
                yield block
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InstallError(f"cannot get {shown}: {getattr(error, 'reason', error)}") from None
    if max(promised, received) > limit:
        raise InstallError(f"{shown} is over the limit of {limit:,} bytes")
    if received < promised:
        raise InstallError(f"the download of {shown} broke off")


def _request(address: str) -> urllib.request.Request:
    """A login in the address goes into a header, which a redirection does not pass on."""
    request = urllib.request.Request(without_password(address), headers={"User-Agent": f"Verijury/{__version__}"})
    parts = urlsplit(address)
    if parts.username:
        login = base64.b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode())
        request.add_unredirected_header("Authorization", f"Basic {login.decode()}")
    return request


def without_password(address: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", address, count=1)
