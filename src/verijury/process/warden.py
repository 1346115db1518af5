"""The process that stands between Verijury and each program that it runs.

It is a subreaper in a session of its own: every descendant stays below it whatever the descendant does, and
it outlives a SIGKILL of Verijury or of Verijury's process group. When its socket closes it kills them all.

It runs as a script under `python -IS`, one job at a time, and imports little so that it starts fast.
Messages on the socket are marshalled tuples. Verijury sends:

    ("run", job)                         with the descriptors for the job's stdout and stderr attached
    ("kill",)                            which is ignored if it comes after the job's end

The warden answers with:

    ("started", pid)
    ("usage", cpu, memory)               again and again, for all descendants together
    ("ended", wait status, cpu, memory)  once no descendant is left
    ("failed", step, errno)              in the place of "ended", if the program could not be confined or started
    ("fault", traceback)                 just before the warden dies of a bug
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
    from verijury.process.watch import Job

SAMPLE_SECONDS = 0.025
MESSAGE_BYTES = 1 << 20
#: Stands in a seccomp filter for the secret that permits the one `execve`.
COOKIE = (0xC00C1E01, 0xC00C1E02, 0xC00C1E03)

#: The warden kills a job so long after its time is up. That is for when Verijury is suspended and cannot ask for it.
_BACKSTOP_SECONDS = 2
#: The end of a traceback that fits into one message to Verijury.
_TRACEBACK_BYTES = 4000

# The fields of /proc/PID/stat, counted from the one after the name. See proc(5).
_PARENT = 1
_PROCESS_GROUP = 2
#: utime, stime, cutime and cstime.
_CPU_TICKS = slice(11, 15)
_RESIDENT_PAGES = 21

# The kernel's constants.
_PR_SET_PDEATHSIG = 1
_PR_SET_SECCOMP = 22
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38
_SECCOMP_MODE_FILTER = 2
_ADDR_NO_RANDOMIZE = 0x40000
_SYS_EXECVE = 59
_SYS_LANDLOCK_CREATE_RULESET = 444
_SYS_LANDLOCK_ADD_RULE = 445
_SYS_LANDLOCK_RESTRICT_SELF = 446
_CREATE_RULESET_VERSION = 1
_RULE_PATH_BENEATH = 1
_CAPABILITY_VERSION_3 = 0x20080522
_CAP_DAC_OVERRIDE = 1 << 1
_BPF_INSTRUCTION_BYTES = 8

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
        _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, 0)
    except OSError as error:
        return error.errno == errno.EFAULT
    return False


def _pids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def _stat(pid: int) -> list[bytes]:
    """The fields of /proc/PID/stat after the name, which may itself hold spaces and parentheses."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            _, _, fields = file.read(2048).rpartition(b")")
    except OSError:
        # The process has ended.
        return []
    return fields.split()


class _Family:
    """The descendants of this process."""

    def __init__(self) -> None:
        #: The processes that are known not to be descendants, so that a scan need not read them.
        self._strangers = _pids()
        #: The wait status of each child that has been reaped.
        self.statuses: dict[int, int] = {}
        #: The CPU time of all reaped children, and the peak memory of the largest.
        self.reaped_cpu = 0.0
        self.reaped_peak = 0

    def scan(self) -> dict[int, list[bytes]]:
        """The `_stat` of each descendant."""
        pids = _pids()
        self._strangers &= pids
        stats = {pid: stat for pid in pids - self._strangers if (stat := _stat(pid))}
        parents = {pid: int(stat[_PARENT]) for pid, stat in stats.items()}
        ours = {os.getpid()}
        while next_generation := {pid for pid, parent in parents.items() if parent in ours} - ours:
            ours |= next_generation
        # A process whose parent was not seen may yet be ours, so only the child of a stranger becomes a stranger.
        strangers = self._strangers - ours
        self._strangers |= {pid for pid, parent in parents.items() if pid not in ours and parent in strangers}
        return {pid: stat for pid, stat in stats.items() if pid in ours}

    def usage(self) -> tuple[float, int]:
        """The CPU time so far, and the bytes that are resident now."""
        stats = self.scan().values()
        ticks = sum(int(field) for stat in stats for field in stat[_CPU_TICKS])
        pages = sum(int(stat[_RESIDENT_PAGES]) for stat in stats)
        return self.reaped_cpu + ticks / os.sysconf("SC_CLK_TCK"), pages * resource.getpagesize()

    def reap(self) -> bool:
        """Collect the children that have ended, and say whether any is left."""
        while True:
            try:
                pid, status, used = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            self.statuses[pid] = status
            self.reaped_cpu += used.ru_utime + used.ru_stime
            self.reaped_peak = max(self.reaped_peak, used.ru_maxrss * 1024)

    def ask_to_end(self, pid: int, seconds: float) -> None:
        """The signal is repeated, as one that comes before the child has started its own work is lost."""
        deadline = time.monotonic() + seconds
        while pid not in self.statuses and time.monotonic() < deadline:
            os.kill(pid, _signal.SIGTERM)
            time.sleep(0.02)
            self.reap()

    def kill(self) -> None:
        """Returns only when no descendant is left. Killing groups also gets what was forked since the scan."""
        while self.reap():
            stats = self.scan()
            groups = {int(stat[_PROCESS_GROUP]) for stat in stats.values()} - {os.getpgrp()}
            # To kill(2), a negative number is a process group.
            for target in [-group for group in groups] + list(stats):
                try:
                    os.kill(target, _signal.SIGKILL)
                except OSError:
                    continue
            time.sleep(0.001)


def _drop_capabilities() -> None:
    """Root keeps its access to other users' files. More would let it read the memory of any process."""
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    # The effective, permitted and inheritable sets of the first 32 capabilities, and then of the next 32.
    sets = ctypes.c_uint32 * 6
    current = sets()
    _checked(_libc.capget(header, current))
    effective, permitted = current[:2]
    _checked(_libc.capset(header, sets(effective & _CAP_DAC_OVERRIDE, permitted & _CAP_DAC_OVERRIDE)))


def _enter_landlock(handled: tuple[int, int, int], grants: list[tuple[bytes, int, int]]) -> None:
    """Takes a `landlock.Ruleset`. A path that this machine lacks gets no rule."""
    attributes = (ctypes.c_uint64 * 3)(*handled)
    ruleset = _syscall(_SYS_LANDLOCK_CREATE_RULESET, attributes, ctypes.sizeof(attributes), 0)
    for path, as_folder, as_file in grants:
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue
        rights = as_folder if os.path.isdir(descriptor) else as_file
        # A `struct landlock_path_beneath_attr`, which is packed.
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
    # A `struct sock_fprog`.
    header = (ctypes.c_ulong * 2)(len(program) // _BPF_INSTRUCTION_BYTES, ctypes.addressof(instructions))
    _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(header))
    return [int.from_bytes(secret, "little") for secret in secrets]


def _c_strings(strings: list[bytes]) -> "ctypes.Array[ctypes.c_char_p]":
    """An array that ends in a null pointer."""
    return (ctypes.c_char_p * (len(strings) + 1))(*strings, None)


def _exec_confined(job: "Job", report: int) -> None:
    """A part of the sandbox that the job asks for and does not get stops the job."""
    argv = _c_strings(job["argv"])
    environment = _c_strings([name + b"=" + value for name, value in job["environment"].items()])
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


def become(job: "Job", outputs: list[int], report: int) -> None:
    """In the forked child: turn into the job's program, or write to `report` why not."""
    try:
        if os.getpgrp() != os.getpid():
            os.setsid()
        _prctl(_PR_SET_PDEATHSIG, _signal.SIGKILL)
        # Python and `main` have these ignored, and `execve` would pass that on.
        for number in (_signal.SIGPIPE, _signal.SIGXFSZ, _signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP):
            _signal.signal(number, _signal.SIG_DFL)
        _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
        stdin = os.open(os.devnull, os.O_RDWR)
        for target, source in enumerate([stdin, *outputs]):
            os.dup2(source, target)
        os.chdir(job["folder"])
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if job["stack"]:
            _, hard = resource.getrlimit(resource.RLIMIT_STACK)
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


def _supervise(channel: _socket.socket, wakeup: int, job: "Job", outputs: list[int]) -> None:
    """Run one job, and leave none of its processes behind."""
    family = _Family()
    failures, report = os.pipe()
    pid = os.fork()
    if not pid:
        become(job, outputs, report)
    for descriptor in (report, *outputs):
        os.close(descriptor)
    deadline = time.monotonic() + job["seconds"] + _BACKSTOP_SECONDS
    try:
        channel.send(marshal.dumps(("started", pid)))
        while pid not in family.statuses and time.monotonic() < deadline:
            readable, _, _ = select.select([channel.fileno(), wakeup], [], [], SAMPLE_SECONDS)
            if channel.fileno() in readable:
                # Verijury asks for the kill, or is gone.
                break
            if wakeup in readable:
                os.read(wakeup, 4096)
                family.reap()
            elif _has_room(channel):
                channel.send(marshal.dumps(("usage", *family.usage())))
    finally:
        if job["grace"]:
            family.ask_to_end(pid, job["grace"])
        family.kill()
    assert pid in family.statuses
    failure = os.read(failures, 4096)
    os.close(failures)
    channel.send(failure or marshal.dumps(("ended", family.statuses[pid], family.reaped_cpu, family.reaped_peak)))


def _has_room(channel: _socket.socket) -> bool:
    """A suspended Verijury reads nothing, and the warden must not block then."""
    _, writable, _ = select.select([], [channel], [], 0)
    return bool(writable)


def _serve(channel: _socket.socket, wakeup: int) -> None:
    """Until Verijury closes the socket."""
    while True:
        data, attached, _, _ = channel.recvmsg(MESSAGE_BYTES, 64, _socket.MSG_CMSG_CLOEXEC)
        if not data:
            return
        match marshal.loads(data):
            case ("run", job):
                ((_, _, descriptors),) = attached
                _supervise(channel, wakeup, job, outputs=list(memoryview(descriptors).cast("i")))


def main(scratch: str) -> None:
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    # The end of a child writes a byte to this pipe, so that `select` returns at once.
    wakeup, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    _signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    _signal.signal(_signal.SIGCHLD, lambda *_: None)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
    # A signal meant for Verijury may be sent by name. This process ends when Verijury does.
    for number in (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP):
        _signal.signal(number, _signal.SIG_IGN)
    channel = _socket.socket(fileno=0)
    try:
        _serve(channel, wakeup)
    except ConnectionError:
        pass
    except OSError:
        # The machine has refused something, such as a fork. That is no bug, and Verijury sees the socket close.
        raise
    except Exception:
        import traceback

        channel.send(marshal.dumps(("fault", traceback.format_exc().encode()[-_TRACEBACK_BYTES:])))
        raise
    if os.path.exists(scratch):
        import shutil

        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
    os._exit(0)
