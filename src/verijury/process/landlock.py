"""Landlock rulesets for each ABI, after the kernel's include/uapi/linux/landlock.h.

A ruleset denies the rights that it *handles*, except where a rule grants them. A kernel rejects a right that its ABI
does not know, and the seccomp filters make up for most of those.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_EXECUTE = 1 << 0
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_READ_DIR = 1 << 3
_REMOVE_DIR = 1 << 4
_REMOVE_FILE = 1 << 5
_MAKE_DIR = 1 << 7
_MAKE_REG = 1 << 8
_REFER = 1 << 13
_TRUNCATE = 1 << 14
_IOCTL_DEV = 1 << 15
#: The rights to files that each ABI added. ABI 1 has all below `_REFER`, so no file can move between folders there.
_ADDED_RIGHTS = {1: _REFER - 1, 2: _REFER, 3: _TRUNCATE, 5: _IOCTL_DEV}
_TCP_ABI = 4
_BIND_AND_CONNECT_TCP = 0b11
SIGNALS_ABI = 6
_SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11

_READING = _EXECUTE | _READ_FILE | _READ_DIR
#: Symbolic links, pipes, sockets and devices cannot be made anywhere.
_WRITING = _WRITE_FILE | _TRUNCATE | _MAKE_REG | _MAKE_DIR | _REMOVE_FILE | _REMOVE_DIR | _REFER
#: A rule for a file, and not for a folder, may grant only these.
_OF_A_FILE = _EXECUTE | _READ_FILE | _WRITE_FILE | _TRUNCATE


class Ruleset(NamedTuple):
    #: The fields of `landlock_ruleset_attr`: rights to files, rights to the network, and scopes.
    handled: tuple[int, int, int]
    #: Each path, with its rights if it is a folder and if it is a file.
    grants: list[tuple[bytes, int, int]]


def ruleset(abi: int, readable: Iterable[str | Path] | None, writable: Iterable[str | Path]) -> Ruleset:
    """With None for `readable`, reading is not restricted. Any ruleset keeps a process from tracing others outside."""
    files = sum(rights for since, rights in _ADDED_RIGHTS.items() if abi >= since)
    if readable is None:
        files &= ~_READING
    network = _BIND_AND_CONNECT_TCP if abi >= _TCP_ABI else 0
    scopes = _SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS if abi >= SIGNALS_ABI else 0
    wanted = [(path, _READING) for path in readable or ()]
    wanted += [(path, _READING | _WRITING) for path in writable]
    grants = [(os.fsencode(path), rights & files, rights & files & _OF_A_FILE) for path, rights in wanted]
    return Ruleset((files, network, scopes), grants)
