"""The seccomp filter for the program under test, for x86-64 and i386.

It is a list of what is allowed. A program can compute, use memory and threads, read the files that Landlock leaves it
and write to the descriptors that it was given. Any other system call kills it. The filter is in force before the
program's first instruction: the one `execve` that starts it carries a secret in arguments that `execve` does not use.
"""

import errno
import os
from collections.abc import Mapping
from functools import cache

from verijury.process import seccomp
from verijury.process.seccomp import ALLOW, KILL, Code, if_among, if_any_bit, if_at_least, if_equal, load_argument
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
_REFUSED = {"ioctl": (16, 54), "setrlimit": (160, 75), "personality": (135, 136)}
#: `clone3`. The C library runs on kernels that lack it and all later calls, such as `faccessat2` and `mseal`, so it
#: has a way round each. Refusing them all keeps the filter right for a C library that is newer than this list.
_FIRST_OPTIONAL_CALL = 435
# These are allowed or not, depending on their arguments.
_OPEN = (2, 5)
_OPENAT = (257, 295)
_CLONE = (56, 120)
_PRLIMIT = (302, 340)
_PRCTL = (157, 172)
#: Only for x86-64, as the warden makes the one call that is allowed.
_EXECVE = 59
#: The index of an entry point's number in each of the pairs above.
_X86_64_COLUMN = 0
_I386_COLUMN = 1

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_PR_SET_PDEATHSIG = 1
_PR_SET_SECCOMP = 22
_REFUSE = seccomp.fail_with(errno.ENOSYS)


def _numbers(table: Mapping[str, tuple[int | None, int]], column: int) -> list[int]:
    return [number for numbers in table.values() if (number := numbers[column]) is not None]


def _without_flags(argument: int, forbidden: int) -> Code:
    return load_argument(argument) + if_any_bit(forbidden, KILL) + ALLOW


def _only_reading_limits() -> Code:
    """`prlimit` sets nothing if its third argument is a null pointer."""
    if_high_half_is_zero = load_argument(2, high=True) + if_equal(0, ALLOW)
    return load_argument(2) + if_equal(0, if_high_half_is_zero) + _REFUSE


def _only_restricting_itself() -> Code:
    return load_argument(0) + if_among([_PR_SET_SECCOMP, _PR_SET_PDEATHSIG], ALLOW) + _REFUSE


def _only_with_the_secret() -> Code:
    """`execve` has three arguments of its own. The secret is in the next three."""
    code = ALLOW
    for argument, word in enumerate(COOKIE, 3):
        code = load_argument(argument) + if_equal(word, code)
    return code + KILL


def _rules(column: int) -> Code:
    code = seccomp.LOAD_NUMBER + if_at_least(seccomp.X32_BIT, KILL)
    code += if_at_least(_FIRST_OPTIONAL_CALL, _REFUSE)
    code += if_equal(_OPEN[column], _without_flags(argument=1, forbidden=_WRITING))
    code += if_equal(_OPENAT[column], _without_flags(argument=2, forbidden=_WRITING))
    code += if_equal(_CLONE[column], _without_flags(argument=0, forbidden=seccomp.NEW_NAMESPACE_OR_PARENT))
    code += if_equal(_PRLIMIT[column], _only_reading_limits())
    code += if_equal(_PRCTL[column], _only_restricting_itself())
    if column == _X86_64_COLUMN:
        code += if_equal(_EXECVE, _only_with_the_secret())
    code += if_among(_numbers(_ALLOWED, column), ALLOW)
    code += if_among(_numbers(_REFUSED, column), _REFUSE)
    return code + KILL


@cache
def program_filter() -> bytes:
    code = seccomp.LOAD_ARCHITECTURE + if_equal(seccomp.X86_64, _rules(_X86_64_COLUMN))
    code += if_equal(seccomp.I386, _rules(_I386_COLUMN))
    program = seccomp.assemble(code + KILL)
    # The warden puts the secret in by replacing these bytes, wherever they stand.
    assert all(program.count(word.to_bytes(4, "little")) == 1 for word in COOKIE)
    return program
