"""Each program here acts only on files and a socket that the test itself makes."""

import signal
import socket
import struct

import pytest
from support import UNSAFE

import verijury
from verijury import Reason, Verdict
from verijury.c.toolchain import compiler_for
from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.process import sandbox
from verijury.process.run import Command, run

HEADERS = "".join(
    f"#include <{name}.h>\n" for name in ("fcntl", "stdio", "stdlib", "unistd", "sys/socket", "sys/stat", "sys/syscall")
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


def confined(tmp_path, data_model, text):
    compiler, context = compiler_for(data_model), Context.of(Budget(wall=60))
    built = compiler.run(
        ["t.c", *compiler.link_flags, "-o", "t"], tmp_path, context, {"t.c": (HEADERS + text).encode()}
    )
    assert built.code == 0, built.text
    (tmp_path / "kept").write_text("precious")
    return run(Command([str(tmp_path / "t")], tmp_path, untrusted=True), context)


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


@pytest.mark.parametrize("broken", [None, struct.pack("<HBBI", 0xFFFF, 0, 0, 0)], ids=["no filter", "refused filter"])
def test_without_a_sandbox_nothing_runs_unless_the_user_opts_in(program, monkeypatch, broken):
    monkeypatch.setattr(sandbox, "seccomp_filter", lambda: broken)
    path = program(UNSAFE)
    searched = verijury.verify(path, use="search")
    assert searched.runs[0].reason is Reason.UNSUPPORTED
    assert "--allow-unsandboxed" in searched.advice[0]
    alarmed = verijury.verify(path, use="cbmc")
    assert (alarmed.verdict, alarmed.confirmed) == (Verdict.FALSE, False)
    assert verijury.verify(path, use="search", allow_unsandboxed=True).confirmed
