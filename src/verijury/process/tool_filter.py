"""The seccomp filter for compilers, provers and Verijury's own workers, for x86-64.

It is a list of what is allowed, and closes what Landlock leaves open. Any other system call fails with ENOSYS, as on
an older kernel, so a library falls back from `clone3`, `openat2` or io_uring to calls whose arguments a filter can
see. No x32 call is on the list, and a call through the i386 entry point kills the process.
"""

import errno
import os
from functools import cache

from verijury.process import seccomp
from verijury.process.seccomp import ALLOW, KILL, Code, fail_with, if_among, if_any_bit, if_equal, load_argument

# The numbers are from the kernel's syscall_64.tbl.
_ALLOWED = {
    # Descriptors that it has
    "read": 0, "write": 1, "pread64": 17, "pwrite64": 18, "readv": 19, "writev": 20, "preadv": 295, "pwritev": 296,
    "lseek": 8, "close": 3, "close_range": 436, "dup": 32, "dup2": 33, "dup3": 292, "fcntl": 72, "flock": 73,
    "fsync": 74, "fdatasync": 75, "ftruncate": 77, "fallocate": 285, "fadvise64": 221, "sendfile": 40,
    "splice": 275, "copy_file_range": 326, "pipe": 22, "pipe2": 293, "memfd_create": 319, "eventfd2": 290,
    "poll": 7, "ppoll": 271, "select": 23, "pselect6": 270, "epoll_create": 213, "epoll_create1": 291,
    "epoll_ctl": 233, "epoll_wait": 232, "epoll_pwait": 281, "sendto": 44, "recvfrom": 45, "shutdown": 48,
    # Looking at files
    "stat": 4, "fstat": 5, "lstat": 6, "newfstatat": 262, "statx": 332, "statfs": 137, "fstatfs": 138, "access": 21,
    "faccessat": 269, "faccessat2": 439, "readlink": 89, "readlinkat": 267, "getdents": 78, "getdents64": 217,
    "getcwd": 79, "chdir": 80, "fchdir": 81, "umask": 95,
    # Changing files, which Landlock limits to its folder
    "creat": 85, "mkdir": 83, "mkdirat": 258, "rmdir": 84, "unlink": 87, "unlinkat": 263, "rename": 82,
    "renameat": 264, "renameat2": 316,
    # Memory
    "brk": 12, "mmap": 9, "munmap": 11, "mremap": 25, "mprotect": 10, "madvise": 28, "msync": 26, "mincore": 27,
    "mlock": 149, "munlock": 150, "membarrier": 324, "get_mempolicy": 239,
    # Threads and children
    "fork": 57, "vfork": 58, "execve": 59, "exit": 60, "exit_group": 231, "wait4": 61, "waitid": 247, "setsid": 112,
    "setpgid": 109, "futex": 202, "set_tid_address": 218, "set_robust_list": 273, "rseq": 334, "arch_prctl": 158,
    "prctl": 157, "sched_yield": 24,
    # Signals, which Landlock limits to its own processes
    "kill": 62, "tkill": 200, "tgkill": 234, "rt_sigaction": 13, "rt_sigprocmask": 14, "rt_sigreturn": 15,
    "rt_sigpending": 127, "rt_sigsuspend": 130, "rt_sigtimedwait": 128, "sigaltstack": 131, "pause": 34,
    "restart_syscall": 219,
    # Time
    "time": 201, "times": 100, "gettimeofday": 96, "clock_gettime": 228, "clock_getres": 229, "nanosleep": 35,
    "clock_nanosleep": 230, "alarm": 37, "getitimer": 36, "setitimer": 38, "timer_create": 222,
    "timer_settime": 223, "timer_gettime": 224, "timer_delete": 226,
    # Facts about itself and the machine, and its own limits
    "getpid": 39, "getppid": 110, "gettid": 186, "getpgrp": 111, "getpgid": 121, "getsid": 124, "getuid": 102,
    "geteuid": 107, "getgid": 104, "getegid": 108, "getresuid": 118, "getresgid": 120, "getgroups": 115,
    "getrlimit": 97, "setrlimit": 160, "getrusage": 98, "getpriority": 140, "getcpu": 309, "sched_getaffinity": 204,
    "sched_getparam": 143, "sched_getscheduler": 145, "sched_get_priority_max": 146, "sched_get_priority_min": 147,
    "uname": 63, "sysinfo": 99, "getrandom": 318,
}  # fmt: skip
#: These fail with EPERM, which says more than ENOSYS in a tool's message.
_DENIED = {
    # The network, and servers on this machine
    "socket": 41,
    # Changes to a file that Landlock does not see. It sees `truncate` from ABI 3 only.
    "chmod": 90, "fchmod": 91, "fchmodat": 268, "chown": 92, "fchown": 93, "lchown": 94, "fchownat": 260,
    "utime": 132, "utimes": 235, "utimensat": 280, "setxattr": 188, "lsetxattr": 189, "fsetxattr": 190,
    "truncate": 76,
    # Verijury reads and writes in the folder later, and must not be led out of it or made to wait on a pipe.
    "symlink": 88, "symlinkat": 266, "link": 86, "linkat": 265, "mknod": 133, "mknodat": 259,
    # Other processes
    "ptrace": 101, "setpriority": 141, "sched_setparam": 142, "sched_setscheduler": 144,
}  # fmt: skip
# These are allowed or not, depending on their arguments.
_OPEN = 2
_OPENAT = 257
_CLONE = 56
_IOCTL = 16
_SOCKETPAIR = 53
_PRLIMIT = 302
_SCHED_SETAFFINITY = 203

#: Others can change a file's flags, or type into a terminal.
_HARMLESS_IOCTLS = {"TCGETS": 0x5401, "FIONREAD": 0x541B, "FIONBIO": 0x5421, "FIONCLEX": 0x5450, "FIOCLEX": 0x5451}
_AF_UNIX = 1
_SOCK_STREAM = 1
_SOCKET_TYPE_BITS = 0xF
_DENY = fail_with(errno.EPERM)


def _opening(flags_argument: int) -> Code:
    """O_TRUNC empties even a file that is opened for reading, and Landlock sees that from ABI 3 only."""
    is_writing = seccomp.keep_bits(os.O_ACCMODE) + if_among([os.O_WRONLY, os.O_RDWR], ALLOW)
    return load_argument(flags_argument) + if_any_bit(os.O_TRUNC, is_writing + _DENY) + ALLOW


def _socket_pair() -> Code:
    """The JVM makes one. A pair for datagrams could also send to any named socket."""
    is_stream = load_argument(1) + seccomp.keep_bits(_SOCKET_TYPE_BITS) + if_equal(_SOCK_STREAM, ALLOW)
    return load_argument(0) + if_equal(_AF_UNIX, is_stream) + _DENY


@cache
def tool_filter() -> bytes:
    # The list of allowed calls is tried first, so a call on it would pass by its own rule.
    restricted = {*_DENIED.values(), _OPEN, _OPENAT, _CLONE, _IOCTL, _SOCKETPAIR, _PRLIMIT, _SCHED_SETAFFINITY}
    assert restricted.isdisjoint(_ALLOWED.values())
    harmless_ioctl = load_argument(1) + if_among(list(_HARMLESS_IOCTLS.values()), ALLOW) + fail_with(errno.ENOTTY)
    on_itself = load_argument(0) + if_equal(0, ALLOW) + _DENY
    code = seccomp.LOAD_ARCHITECTURE + seccomp.unless_equal(seccomp.X86_64, KILL) + seccomp.LOAD_NUMBER
    code += if_among(list(_ALLOWED.values()), ALLOW)
    code += if_among(list(_DENIED.values()), _DENY)
    code += if_equal(_OPEN, _opening(flags_argument=1))
    code += if_equal(_OPENAT, _opening(flags_argument=2))
    code += if_equal(_CLONE, load_argument(0) + if_any_bit(seccomp.NEW_NAMESPACE_OR_PARENT, _DENY) + ALLOW)
    code += if_equal(_IOCTL, harmless_ioctl)
    code += if_equal(_SOCKETPAIR, _socket_pair())
    code += if_among([_PRLIMIT, _SCHED_SETAFFINITY], on_itself)
    return seccomp.assemble(code + fail_with(errno.ENOSYS))
