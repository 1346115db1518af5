"""The process that stands between Verijury and each program that it runs.

It is a subreaper in a session of its own: every descendant stays below it whatever the descendant does, and
it outlives a SIGKILL of Verijury or of Verijury's process group. When its socket closes it kills them all.

It runs as a script under `python -IS`, one job at a time, and imports little so that it starts fast.
Messages on the socket are marshalled tuples:

    ("run", job), with the job's stdout and stderr attached;  ("kill",)
    ("started", pid);  ("usage", cpu, memory);  ("ended", wait status, cpu, memory);  ("failed", step, errno)
"""

import _signal  # type: ignore[import-not-found]
import _socket
import ctypes
import errno
import marshal
import os
import resource
import select
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SAMPLE_SECONDS = 0.025
MESSAGE_BYTES = 1 << 20
#: Stands in a seccomp filter for the secret that permits the one `execve`.
COOKIE = (0xC00C1E01, 0xC00C1E02, 0xC00C1E03)

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 22, 36, 38
_SYS_EXECVE, _ADDR_NO_RANDOMIZE = 59, 0x40000
_SYS_LANDLOCK_CREATE_RULESET, _SYS_LANDLOCK_ADD_RULE, _SYS_LANDLOCK_RESTRICT_SELF = 444, 445, 446
_CREATE_RULESET_VERSION, _RULE_PATH_BENEATH = 1, 1
_CAPABILITY_VERSION_3, _CAP_DAC_OVERRIDE = 0x20080522, 1 << 1
_libc = ctypes.CDLL(None, use_errno=True)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), "a system call failed")
    return result


def _syscall(*words: object) -> int:
    return _checked(_libc.syscall(*(ctypes.c_ulong(word) if isinstance(word, int) else word for word in words)))


def _prctl(option: int, first: int, second: int = 0) -> None:
    _checked(_libc.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))))


def landlock_abi() -> int:
    """0 if the kernel lacks Landlock, has it switched off, or a container hides it."""
    try:
        return _syscall(_SYS_LANDLOCK_CREATE_RULESET, None, 0, _CREATE_RULESET_VERSION)
    except OSError:
        return 0


def has_seccomp() -> bool:
    """Offers a filter at address 0. Only a kernel that takes filters gets as far as reading it."""
    try:
        _prctl(_PR_SET_SECCOMP, 2, 0)
    except OSError as error:
        return error.errno == errno.EFAULT
    return False


def _pids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


class _Family:
    """The descendants of this process."""

    def __init__(self) -> None:
        self._strangers = _pids()
        self.reaped_cpu = 0.0
        self.largest = 0

    def scan(self) -> dict[int, list[bytes]]:
        """The fields of /proc/PID/stat after the name, for each descendant."""
        pids = _pids()
        self._strangers &= pids
        stats = {}
        for pid in pids - self._strangers:
            try:
                with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
                    stats[pid] = file.read(2048).rpartition(b")")[2].split()
            except OSError:
                continue
        ours = {os.getpid()}
        while found := {pid for pid, stat in stats.items() if stat and int(stat[1]) in ours} - ours:
            ours |= found
        strangers = self._strangers - ours
        self._strangers |= {p for p, s in stats.items() if s and p not in ours and int(s[1]) in strangers}
        return {pid: stat for pid, stat in stats.items() if pid in ours}

    def usage(self) -> tuple[float, int]:
        stats = self.scan().values()
        ticks = sum(int(field) for stat in stats for field in stat[11:15])
        pages = sum(int(stat[21]) for stat in stats)
        return self.reaped_cpu + ticks / os.sysconf("SC_CLK_TCK"), pages * resource.getpagesize()

    def reap(self, statuses: dict[int, int]) -> bool:
        """Collect the children that have ended, and say whether any is left."""
        while True:
            try:
                pid, status, used = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            statuses[pid] = status
            self.reaped_cpu += used.ru_utime + used.ru_stime
            self.largest = max(self.largest, used.ru_maxrss * 1024)

    def ask_to_end(self, pid: int, seconds: float, statuses: dict[int, int]) -> None:
        """The signal is repeated, as one that comes before the child has started its own work is lost."""
        deadline = time.monotonic() + seconds
        while pid not in statuses and time.monotonic() < deadline:
            os.kill(pid, _signal.SIGTERM)
            time.sleep(0.02)
            self.reap(statuses)

    def kill(self, statuses: dict[int, int]) -> None:
        while self.reap(statuses):
            stats = self.scan()
            groups = {int(stat[2]) for stat in stats.values()} - {os.getpgrp()}
            for target in [-group for group in groups] + list(stats):
                try:
                    os.kill(target, _signal.SIGKILL)
                except OSError:
                    continue
            time.sleep(0.001)


def _drop_capabilities() -> None:
    """Root keeps its access to other users' files. More would let it read the memory of any process."""
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    _checked(_libc.capget(header, sets))
    _checked(_libc.capset(header, (ctypes.c_uint32 * 6)(*(bits & _CAP_DAC_OVERRIDE for bits in sets[:2]))))


def _enter_landlock(handled: tuple[int, int, int], grants: list[tuple[bytes, int, int]]) -> None:
    """Takes a `landlock.Ruleset`. A path that this machine lacks gets no rule."""
    ruleset = _syscall(_SYS_LANDLOCK_CREATE_RULESET, (ctypes.c_uint64 * 3)(*handled), 24, 0)
    for path, as_folder, as_file in grants:
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue
        rights = as_folder if os.path.isdir(descriptor) else as_file
        rule = rights.to_bytes(8, sys.byteorder) + descriptor.to_bytes(4, sys.byteorder)
        _syscall(_SYS_LANDLOCK_ADD_RULE, ruleset, _RULE_PATH_BENEATH, rule, 0)
        # A rule is tied to an inode, and /proc makes a new one for a file that nothing has kept open.
        os.set_inheritable(descriptor, path.startswith(b"/proc/"))
    _syscall(_SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0)


def _enter_seccomp(program: bytes) -> list[int]:
    """Gives the secret that the filter may ask of `execve`."""
    secrets = [os.urandom(4) for _ in COOKIE]
    for placeholder, secret in zip(COOKIE, secrets, strict=True):
        program = program.replace(placeholder.to_bytes(4, "little"), secret)
    instructions = ctypes.create_string_buffer(program)
    header = (ctypes.c_ulong * 2)(len(program) // 8, ctypes.addressof(instructions))
    _prctl(_PR_SET_SECCOMP, 2, ctypes.addressof(header))
    return [int.from_bytes(secret, "little") for secret in secrets]


def _exec_confined(job: "dict[str, Any]", report: int) -> None:
    """A part of the sandbox that the job asks for and does not get stops the job."""
    lists = (job["argv"], [b"%s=%s" % pair for pair in job["environment"].items()])
    argv, environment = ((ctypes.c_char_p * (len(items) + 1))(*items, None) for items in lists)
    try:
        _prctl(_PR_SET_NO_NEW_PRIVS, 1)
        if job["landlock"]:
            _enter_landlock(*job["landlock"])
        _drop_capabilities()
        secret = _enter_seccomp(job["seccomp"]) if job["seccomp"] else None
    except OSError as error:
        os.write(report, marshal.dumps(("failed", "sandbox", error.errno)))
        return
    if secret:
        _syscall(_SYS_EXECVE, job["argv"][0], argv, environment, *secret)
    else:
        _checked(_libc.execve(job["argv"][0], argv, environment))


def become(job: "dict[str, Any]", outputs: list[int], report: int) -> None:
    """In the forked child: turn into the job's program, or write to `report` why not."""
    try:
        if os.getpgrp() != os.getpid():
            os.setsid()
        _prctl(_PR_SET_PDEATHSIG, _signal.SIGKILL)
        for number in (_signal.SIGPIPE, _signal.SIGXFSZ, _signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP):
            _signal.signal(number, _signal.SIG_DFL)
        _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
        for target, source in enumerate([os.open(os.devnull, os.O_RDWR), *outputs]):
            os.dup2(source, target)
        os.chdir(job["folder"])
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if job["stack"]:
            hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
            soft = job["stack"] if hard == resource.RLIM_INFINITY else min(hard, job["stack"])
            resource.setrlimit(resource.RLIMIT_STACK, (soft, hard))
        if job["cpus"]:
            os.sched_setaffinity(0, job["cpus"])
        if job["fixed_addresses"]:
            _libc.personality(_ADDR_NO_RANDOMIZE)
        if job["seccomp"] or job["landlock"]:
            _exec_confined(job, report)
        else:
            os.execve(job["argv"][0], job["argv"], job["environment"])
    except OSError as error:
        os.write(report, marshal.dumps(("failed", "exec", error.errno)))
    finally:
        os._exit(127)


def _supervise(channel: _socket.socket, wakeup: int, job: "dict[str, Any]", outputs: list[int]) -> None:
    family = _Family()
    statuses: dict[int, int] = {}
    failures, report = os.pipe()
    pid = os.fork()
    if not pid:
        become(job, outputs, report)
    for descriptor in (report, *outputs):
        os.close(descriptor)
    # A backstop for when Verijury is suspended and cannot ask for the kill.
    deadline = time.monotonic() + job["seconds"] + 2
    try:
        channel.send(marshal.dumps(("started", pid)))
        while pid not in statuses and time.monotonic() < deadline:
            ready = select.select([channel.fileno(), wakeup], [], [], SAMPLE_SECONDS)[0]
            if channel.fileno() in ready:
                break
            if ready:
                os.read(wakeup, 4096)
                family.reap(statuses)
            elif select.select([], [channel], [], 0)[1]:
                channel.send(marshal.dumps(("usage", *family.usage())))
    finally:
        if job["grace"] and pid not in statuses:
            family.ask_to_end(pid, job["grace"], statuses)
        family.kill(statuses)
    failure = os.read(failures, 4096)
    os.close(failures)
    channel.send(failure or marshal.dumps(("ended", statuses[pid], family.reaped_cpu, family.largest)))


def main(scratch: str) -> None:
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    wakeup, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    _signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    _signal.signal(_signal.SIGCHLD, lambda *_: None)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
    # A signal meant for Verijury may be sent by name. This process ends when Verijury does.
    for number in (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP):
        _signal.signal(number, _signal.SIG_IGN)
    channel = _socket.socket(fileno=0)
    try:
        while True:
            data, attached, _, _ = channel.recvmsg(MESSAGE_BYTES, 64, _socket.MSG_CMSG_CLOEXEC)
            if not data:
                break
            message = marshal.loads(data)
            if message[0] == "run":
                _supervise(channel, wakeup, message[1], list(memoryview(attached[0][2]).cast("i")))
    except ConnectionError:
        pass
    if os.path.exists(scratch):
        import shutil

        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
    os._exit(0)
