"""The seccomp filter for untrusted programs, for x86-64 and i386.

It is a list of what is allowed. A program can compute, use memory and threads, read files and write to the
descriptors that it was given. Any other system call kills it. The filter is in force before the program's
first instruction: the one `execve` that starts it carries a secret in arguments that `execve` does not use.
"""

import errno
import os
import struct
from functools import cache

from verijury.process.warden import COOKIE

# Numbers for (x86-64, i386), from the kernel's syscall_64.tbl and syscall_32.tbl.
_ALLOWED = {
    "read": (0, 3), "write": (1, 4), "close": (3, 6), "lseek": (8, 19), "_llseek": (None, 140),
    "pread64": (17, 180), "readv": (19, 145), "writev": (20, 146), "dup": (32, 41), "dup2": (33, 63),
    "stat": (4, 106), "fstat": (5, 108), "lstat": (6, 107), "stat64": (None, 195), "lstat64": (None, 196),
    "fstat64": (None, 197), "fstatat": (262, 300), "statx": (332, 383), "access": (21, 33),
    "readlink": (89, 85), "readlinkat": (267, 305), "getcwd": (79, 183),
    "mmap": (9, 90), "mmap2": (None, 192), "mprotect": (10, 125), "munmap": (11, 91), "brk": (12, 45),
    "mremap": (25, 163), "madvise": (28, 219),
    "rt_sigaction": (13, 174), "rt_sigprocmask": (14, 175), "rt_sigreturn": (15, 173),
    "sigreturn": (None, 119), "sigaltstack": (131, 186),
    "clone": (56, 120), "wait4": (61, 114), "waitpid": (None, 7), "exit": (60, 1), "exit_group": (231, 252),
    "futex": (202, 240), "futex_time64": (None, 422), "sched_yield": (24, 158),
    "sched_getaffinity": (204, 242), "set_tid_address": (218, 258), "set_robust_list": (273, 311),
    "rseq": (334, 386), "arch_prctl": (158, 384), "set_thread_area": (None, 243),
    "getpid": (39, 20), "gettid": (186, 224), "uname": (63, 122), "getrandom": (318, 355),
    "getrlimit": (97, 76), "ugetrlimit": (None, 191), "sysinfo": (99, 116),
    "clock_gettime": (228, 265), "clock_gettime64": (None, 403), "gettimeofday": (96, 78), "time": (201, 13),
    "restart_syscall": (219, 0), "setitimer": (38, 104),
}  # fmt: skip
# The C library and the sanitizer try these and do without.
_REFUSED = {"ioctl": (16, 54), "clone3": (435, 435), "setrlimit": (160, 75), "personality": (135, 136)}
_OPEN, _OPENAT, _PRLIMIT, _PRCTL, _CLONE, _EXECVE = (2, 5), (257, 295), (302, 340), (157, 172), (56, 120), 59
_ARCHITECTURES = (0xC000003E, 0x40000003)

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_NEW_NAMESPACE_OR_PARENT = 0x7E028000
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP = 1, 22
_LOAD, _EQUAL, _ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_Code = list[tuple[int, int, int, int]]
_ALLOW: _Code = [(_RETURN, 0, 0, 0x7FFF0000)]
_KILL: _Code = [(_RETURN, 0, 0, 0x80000000)]
_REFUSE: _Code = [(_RETURN, 0, 0, 0x00050000 | errno.ENOSYS)]


def _when(test: int, value: int, then: _Code) -> _Code:
    return [(test, 0, len(then), value), *then]


def _argument(index: int, high: bool = False) -> _Code:
    return [(_LOAD, 0, 0, 16 + 8 * index + 4 * high)]


def _rules(column: int) -> _Code:
    code: _Code = [(_LOAD, 0, 0, 0)]
    flagged = ((_OPEN, 1, _WRITING), (_OPENAT, 2, _WRITING), (_CLONE, 0, _NEW_NAMESPACE_OR_PARENT))
    for call, index, forbidden in flagged:
        code += _when(_EQUAL, call[column], _argument(index) + _when(_ANY_BIT, forbidden, _KILL) + _ALLOW)
    only_reads = _argument(2) + _when(_EQUAL, 0, _argument(2, high=True) + _when(_EQUAL, 0, _ALLOW))
    code += _when(_EQUAL, _PRLIMIT[column], only_reads + _REFUSE)
    restricts = _when(_EQUAL, _PR_SET_SECCOMP, _ALLOW) + _when(_EQUAL, _PR_SET_PDEATHSIG, _ALLOW)
    code += _when(_EQUAL, _PRCTL[column], _argument(0) + restricts + _REFUSE)
    if column == 0:
        with_secret = _ALLOW
        for index, word in enumerate(COOKIE):
            with_secret = _argument(3 + index) + _when(_EQUAL, word, with_secret)
        code += _when(_EQUAL, _EXECVE, with_secret + _KILL)
    for table, action in ((_ALLOWED, _ALLOW), (_REFUSED, _REFUSE)):
        for numbers in table.values():
            if (number := numbers[column]) is not None:
                code += _when(_EQUAL, number, action)
    return code + _KILL


@cache
def seccomp_filter() -> bytes | None:
    """The filter as BPF instructions, or None on a machine that it was not written for."""
    if os.uname().machine != "x86_64" or struct.calcsize("P") != 8:
        return None
    code: _Code = [(_LOAD, 0, 0, 4)]
    for column, architecture in enumerate(_ARCHITECTURES):
        code += _when(_EQUAL, architecture, _rules(column))
    return b"".join(struct.pack("<HBBI", *instruction) for instruction in code + _KILL)
