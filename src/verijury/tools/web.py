"""Reading an address of the web, through the proxies that the environment names."""

import base64
import http.client
import re
import urllib.request
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from verijury.core.errors import InstallError
from verijury.core.version import __version__

_PATIENCE = 60


def get(address: str, limit: int) -> Iterator[bytes]:
    """The content in blocks. Raises `InstallError`, also if it has more than `limit` bytes."""
    shown = without_password(address)
    if not address.startswith(("https://", "http://")):
        raise InstallError(f"{shown!r} is not an address of the web")
    try:
        request = urllib.request.Request(shown, headers={"User-Agent": f"Verijury/{__version__}"})
        if (parts := urlsplit(address)).username:
            login = base64.b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode())
            request.add_unredirected_header("Authorization", f"Basic {login.decode()}")
        with urllib.request.urlopen(request, timeout=_PATIENCE) as response:
            promised, count = response.length or 0, 0
            while max(promised, count) <= limit and (block := response.read(1 << 20)):
                count += len(block)
                yield block
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InstallError(f"cannot get {shown}: {getattr(error, 'reason', error)}") from None
    if max(promised, count) > limit:
        raise InstallError(f"{shown} is over the limit of {limit:,} bytes")
    if count < promised:
        raise InstallError(f"the download of {shown} broke off")


def without_password(address: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", address, count=1)
