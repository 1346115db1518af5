"""Each program here acts only on files, sockets and processes that the test itself makes."""

import errno
import json
import os
import signal
import socket
import struct
import subprocess

import pytest
from support import SAFE, UNSAFE, cli

import verijury
from verijury import Reason, Verdict
from verijury.c.toolchain import compiler_for
from verijury.cli.main import main
from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.verdict import Undecided
from verijury.process import sandbox
from verijury.process.run import Command, run
from verijury.process.sandbox import Confinement, Support, support

HEADERS = "#define _GNU_SOURCE\n" + "".join(
    f"#include <{name}.h>\n"
    for name in ("errno", "fcntl", "stdio", "stdlib", "unistd", "sys/socket", "sys/stat", "sys/syscall")
)
FORBIDDEN = {
    "create": 'open("new", O_WRONLY | O_CREAT, 0600)',
    "overwrite": 'write(open("kept", O_RDWR), "x", 1)',
    "truncate": 'open("kept", O_RDONLY | O_TRUNC)',
    "remove": 'unlink("kept")',
    "rename": 'rename("kept", "new")',
    "folder": 'mkdir("new", 0700)',
    "socket": "socket(AF_UNIX, SOCK_STREAM, 0)",
    "program": 'execl("/bin/sh", "sh", "-c", ": > new", (char *)0)',
}


def context():
    return Context.of(Budget(wall=60))


def built(folder, text, data_model="LP64"):
    compiler = compiler_for(data_model)
    ended = compiler.run(
        ["t.c", *compiler.link_flags, "-o", "t"], folder, context(), {"t.c": (HEADERS + text).encode()}
    )
    assert ended.code == 0, ended.text
    return str(folder / "t")


def confined(folder, data_model, text, confinement=Confinement.PROGRAM):
    (folder / "kept").write_text("precious")
    libraries = compiler_for(data_model).library_folders
    command = Command([built(folder, text, data_model)], folder, confinement=confinement, readable=libraries)
    return run(command, context())


@pytest.fixture
def folder(tmp_path):
    """A command's own folder. Beside it lies the user's file `secret`."""
    (tmp_path / "secret").write_text("precious")
    (tmp_path / "own folder").mkdir()
    return tmp_path / "own folder"


@pytest.fixture
def machine(monkeypatch):
    """Use no more of the kernel than an older one offers."""

    def limit(seccomp=True, landlock=99):
        offered = Support(seccomp, min(landlock, support().landlock))
        monkeypatch.setattr(sandbox, "support", lambda: offered)

    return limit


@pytest.mark.parametrize("data_model", ["LP64", "ILP32"])
@pytest.mark.parametrize("action", FORBIDDEN)
def test_forbidden_even_before_main(tmp_path, data_model, action):
    text = f"__attribute__((constructor)) void early(void) {{ {FORBIDDEN[action]}; }} int main(void) {{}}"
    assert confined(tmp_path, data_model, text).code == -signal.SIGSYS
    assert (tmp_path / "kept").read_text() == "precious"
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("data_model", ["LP64", "ILP32"])
def test_computing_is_allowed_and_the_environment_is_hidden(tmp_path, data_model):
    result = confined(tmp_path, data_model, 'int main(void) { printf("%d", !getenv("PATH") + !!malloc(9)); }')
    assert (result.code, result.stdout) == (0, b"2")


def test_verifying_has_no_side_effects(program, tmp_path):
    target = tmp_path / "written"
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        path = program(f"""{HEADERS}#include <netinet/in.h>
int main(void) {{
  struct sockaddr_in address = {{AF_INET, htons({server.getsockname()[1]}), {{htonl(INADDR_LOOPBACK)}}}};
  long result;
  switch (__VERIFIER_nondet_int()) {{
  case 0: fopen("{target}", "w"); break;
  case 1: system(": > {target}"); break;
  case 2: connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, sizeof address); break;
  default: __asm__ volatile("syscall" : "=a"(result) : "a"(SYS_creat), "D"("{target}"), "S"(0600) : "rcx", "r11");
  }}
  reach_error();
}}""")
        assert not verijury.verify(path, use="search,cbmc", strategy="ensemble").confirmed
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not target.exists()


@pytest.mark.parametrize("abi", [1, 99])
@pytest.mark.parametrize("data_model", ["LP64", "ILP32"])
def test_the_program_reads_no_file_of_the_user_even_before_main(folder, machine, data_model, abi):
    machine(landlock=abi)
    secret = folder.parent / "secret"
    (folder / "link").symlink_to(secret)
    hidden = [secret, secret.parent, "../secret", "link", f"/proc/self/root{secret}", "/proc/self/cwd/../secret"]
    with secret.open() as held:
        hidden += [f"/proc/{os.getpid()}/{name}" for name in ("environ", "cmdline", "mem", f"fd/{held.fileno()}")]
        tries = "".join(f'if (open("{path}", O_RDONLY) >= 0) puts("{path}");' for path in [*hidden, "kept"])
        text = f"__attribute__((constructor)) void early(void) {{ {tries} }} int main(void) {{}}"
        assert confined(folder, data_model, text)[:2] == (0, b"kept\n")


def test_a_search_cannot_depend_on_a_file_of_the_user(program, tmp_path):
    """The program gets ahead of the runtime, and makes the system call itself."""
    (tmp_path / "secret").write_text("precious")
    path = program(f"""long opened;
__attribute__((no_sanitize("address", "undefined"), no_sanitize_coverage, no_instrument_function))
static void early(void) {{
  __asm__ volatile("syscall" : "=a"(opened) : "a"(2), "D"("{tmp_path}/secret"), "S"(0) : "rcx", "r11");
}}
__attribute__((section(".preinit_array"), used)) static void (*first)(void) = early;
int main(void) {{ if (opened == -{errno.EACCES}) reach_error(); }}""")
    assert verijury.verify(path, use="search").verdict is Verdict.FALSE


def test_a_call_that_is_newer_than_the_filter_fails_as_on_an_old_kernel(folder):
    mseal = 462
    assert (
        confined(folder, "LP64", f"int main(void) {{ syscall({mseal}, 0, 0, 0); return errno; }}").code == errno.ENOSYS
    )


#: The expressions fail with -1. `argv` has a port, a named socket for datagrams and a process, all the test's own.
DENIED_TO_TOOLS = {
    "create": 'open("../new", O_WRONLY | O_CREAT, 0600)',
    "overwrite": 'open("../secret", O_WRONLY)',
    "through /proc": 'open("/proc/self/cwd/../secret", O_WRONLY)',
    "creat": 'creat("../secret", 0600)',
    "truncate": 'truncate("../secret", 0)',
    "open to truncate": 'open("../secret", O_RDONLY | O_TRUNC)',
    "open for nothing": 'syscall(SYS_open, "../secret", O_ACCMODE | O_TRUNC)',
    "openat2": 'syscall(437, AT_FDCWD, "../secret", (long[]){O_TRUNC, 0, 0}, 24)',
    "remove": 'unlink("../secret")',
    "move in": 'rename("../secret", "taken")',
    "move out": 'rename("t.c", "../secret")',
    "hard link": 'link("../secret", "hard")',
    "symbolic link": 'symlink("../secret", "soft")',
    "pipe": 'mkfifo("pipe", 0600)',
    "folder": 'mkdir("../new", 0700)',
    "chmod": 'chmod("../secret", 0777)',
    "fchmod": 'fchmod(open("../secret", O_RDONLY), 0777)',
    "fchmodat2": 'syscall(452, AT_FDCWD, "../secret", 0777, 0)',
    "chown": 'chown("../secret", getuid(), getgid())',
    "times": 'utimensat(AT_FDCWD, "../secret", 0, 0)',
    "attribute": 'syscall(SYS_setxattr, "../secret", "user.a", "b", 1, 0)',
    "flags": 'ioctl(open("../secret", O_RDONLY), FS_IOC_SETFLAGS, &(long){FS_NODUMP_FL})',
    "tcp": "connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&port, sizeof port)",
    "udp": "socket(AF_INET, SOCK_DGRAM, 0)",
    "unix": "connect(socket(AF_UNIX, SOCK_DGRAM, 0), (void *)&named, sizeof named)",
    "pair for datagrams": "socketpair(AF_UNIX, SOCK_DGRAM, 0, (int[2]){0})",
    "io_uring": "syscall(425, 1, (char[120]){0})",
    "x32": "syscall(1 << 30 | SYS_socket, AF_INET, SOCK_STREAM, 0)",
    "ptrace": "ptrace(PTRACE_SEIZE, other, 0, 0)",
    "memory": "open(argv[4], O_RDONLY)",
    "limits": "prlimit(other, RLIMIT_CORE, &(struct rlimit){0, 0}, 0)",
    "namespace": "unshare(CLONE_NEWUSER)",
}


@pytest.fixture(scope="module")
def prying_tool(tmp_path_factory):
    """It prints the name of each action that succeeds."""
    headers = (
        "sched",
        "signal",
        "string",
        "linux/fs",
        "netinet/in",
        "sys/ioctl",
        "sys/ptrace",
        "sys/resource",
        "sys/un",
    )
    actions = {**DENIED_TO_TOOLS, "signal": "kill(other, SIGCONT)"}
    text = "".join(f"#include <{name}.h>\n" for name in headers)
    text += """int main(int argc, char **argv) {
  struct sockaddr_in port = {AF_INET, htons(atoi(argv[1])), {htonl(INADDR_LOOPBACK)}};
  struct sockaddr_un named = {AF_UNIX};
  strcpy(named.sun_path, argv[2]);
  pid_t other = atoi(argv[3]);
"""
    text += "".join(f'  if ({action} != -1) puts("{name}");\n' for name, action in actions.items()) + "}"
    os.chmod(path := built(tmp_path_factory.mktemp("tool"), text), 0o700)
    return path


@pytest.mark.parametrize("abi", [1, 2, 3, 4, 5, 6, 99])
def test_a_tool_changes_nothing_outside_its_folder(folder, prying_tool, machine, monkeypatch, abi):
    machine(landlock=abi)
    secret = folder.parent / "secret"
    before = secret.stat()
    monkeypatch.chdir(folder)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as named,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other,
    ):
        named.bind("socket")
        argv = [prying_tool, str(server.getsockname()[1]), "socket", str(other.pid), f"/proc/{other.pid}/environ"]
        ended = run(Command(argv, folder, files={"t.c": b""}), context())
    can_signal = any("signals" in gap for gap in sandbox.support().gaps)
    assert (ended.code, ended.stdout.decode().splitlines()) == (0, ["signal"] if can_signal else [])
    assert (secret.read_text(), secret.stat().st_ctime_ns) == ("precious", before.st_ctime_ns)
    assert sorted(os.listdir(folder.parent)) == ["own folder", "secret"]


def test_a_tool_cannot_use_the_i386_entry_point(folder):
    text = 'int main(void) { long pid; __asm__ volatile("int $0x80" : "=a"(pid) : "a"(20)); }'
    assert confined(folder, "LP64", text, Confinement.TOOL).code == -signal.SIGSYS


@pytest.mark.parametrize("abi", [1, 2, 3, 99])
def test_a_tool_works_in_its_folder(folder, machine, abi):
    machine(landlock=abi)
    script = """set -e; echo old > a; cat ../secret > a; mv a b; mkdir c; cp b c/d; rm b; echo > /dev/null
        sleep 600 & kill $!; rm "$(mktemp)"; cat c/d; rm -r c"""
    assert run(Command(["/bin/sh", "-c", script], folder), context()) == (0, b"precious", b"")
    assert os.listdir(folder) == []


@pytest.mark.parametrize("text", ['__asm__(".incbin \\"{}\\"");', 'int\n#include "{}"\n;'], ids=["incbin", "include"])
def test_a_compiler_can_be_kept_from_the_files_of_the_user(folder, text):
    gcc, secret = compiler_for("LP64").gcc, folder.parent / "secret"
    prefix = folder.joinpath(os.path.realpath(gcc)).parent.parent
    command = Command([gcc, "-c", "t.c"], folder, files={"t.c": text.format(secret).encode()})
    assert run(command._replace(readable=[prefix, secret]), context()).code == 0
    denied = run(command._replace(readable=[prefix]), context())
    assert (denied.code, "secret" in denied.text) == (1, True)


def test_a_prover_is_confined_without_being_asked(program, fake_tool, tmp_path):
    fake_tool("cbmc", f"touch {tmp_path}/written")
    (only,) = verijury.verify(program(SAFE), use="cbmc").runs
    assert "Permission denied" in only.detail
    assert not (tmp_path / "written").exists()


def test_a_scratch_folder_with_spaces(program, folder):
    ended = cli("verify", program(UNSAFE), "--use", "cbmc", "--no-cache", env={**os.environ, "TMPDIR": str(folder)})
    assert (ended.returncode, "confirmed by running" in ended.stdout) == (1, True)


@pytest.mark.parametrize(
    ("offered", "lacking"),
    [({"seccomp": False}, "seccomp"), ({"landlock": 0}, "Landlock"), ({"seccomp": False, "landlock": 0}, "and")],
)
def test_without_a_sandbox_provers_run_and_the_program_only_if_the_user_opts_in(program, machine, offered, lacking):
    machine(**offered)
    assert "--allow-unsandboxed" in sandbox.support().gaps[0]
    path = program(UNSAFE)
    searched = verijury.verify(path, use="search")
    assert searched.runs[0].reason is Reason.UNSUPPORTED
    assert lacking in searched.runs[0].detail
    assert "--allow-unsandboxed" in searched.advice[0]
    alarmed = verijury.verify(path, use="cbmc")
    assert (alarmed.verdict, "its alarm could not be replayed" in alarmed.runs[0].detail) == (Verdict.UNKNOWN, True)
    assert verijury.verify(path, use="search", allow_unsandboxed=True).confirmed


@pytest.mark.parametrize("text", [SAFE, UNSAFE], ids=["safe", "unsafe"])
def test_without_a_sandbox_the_alarm_of_an_outside_tool_is_unknown(program, machine, text):
    machine(landlock=0)
    tool = verijury.CommandVerifier("alarmist", ["echo", "UNSAFE"], false=verijury.Rule("UNSAFE"))
    result = verijury.verify(program(text), use=tool)
    assert (result.verdict, "its alarm could not be replayed" in result.runs[0].detail) == (Verdict.UNKNOWN, True)
    assert "--allow-unsandboxed" in result.advice[0]


@pytest.mark.needs("spin")
def test_without_a_sandbox_a_promela_model_is_searched_only_if_the_user_opts_in(tmp_path, machine):
    machine(landlock=0)
    (path := tmp_path / "m.pml").write_text("init { skip }")
    result = verijury.verify(path)
    assert (result.verdict, "--allow-unsandboxed" in result.advice[0]) == (Verdict.UNKNOWN, True)
    assert verijury.verify(path, allow_unsandboxed=True).verdict is Verdict.TRUE


def test_the_list_of_tools_says_what_the_sandbox_lacks(machine, capsys):
    machine(seccomp=False, landlock=1)
    gaps = sandbox.support().gaps
    assert main(["tools", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["sandbox"] == {"seccomp": False, "landlock": 1, "gaps": gaps}
    assert main(["tools"]) == 0
    assert capsys.readouterr().out.endswith(f"Sandbox (no seccomp, Landlock ABI 1): {'; '.join(gaps)}\n")


@pytest.mark.parametrize("offered", [{"seccomp": False}, {"landlock": 0}])
def test_a_trusted_program_keeps_the_part_of_the_sandbox_that_there_is(folder, machine, offered):
    machine(**offered)
    confined(folder, "LP64", 'int main(void) { creat("kept", 0600); }', Confinement.TRUSTED_PROGRAM)
    assert (folder / "kept").read_text() == "precious"


def test_a_command_does_not_start_if_the_kernel_refuses_its_sandbox(folder, monkeypatch):
    monkeypatch.setattr(sandbox, "tool_filter", lambda: struct.pack("<HBBI", 0xFFFF, 0, 0, 0))
    with pytest.raises(Undecided, match="cannot confine /bin/sh"):
        run(Command(["/bin/sh", "-c", ": > ran"], folder), context())
    assert os.listdir(folder) == []
