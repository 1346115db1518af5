"""A toolchain that is absent or broken is named, replaced if possible, and never leaves a verdict unchecked."""

import shutil
import subprocess

import pytest
from support import CASES, ROOT, SAFE, UNSAFE, cli

import verijury
from verijury import Reason, Verdict
from verijury.c.toolchain import toolchain_status
from verijury.tools.cache import tool_folder

#: CBMC's model of `fesetround` accepts any mode, and only the native run shows the failure.
MISREAD = CASES / "machines" / "wrong_with_new_gcc.c"
GCC = shutil.which("gcc")
#: Each is the start of a script that stands in for GCC, with what `verijury tools` then says.
FAULTS = {
    "no libasan": ('case "$*" in *=libasan.so*) echo libasan.so; exit;; esac', "it has no libasan"),
    "no linker": ('case "$*" in *-lm*) echo "ld: cannot find crt1.o" >&2; exit 1;; esac', "cannot find crt1.o"),
    "no run": ('case "$*" in *-lm*) set -- "$@" -Wl,-e,0;; esac', "the native program did not run"),
    "no checks": ('case "$*" in *native.i*) set -- "$@" -fno-sanitize=all;; esac', "no failure in"),
    "another char": ('set -- "$@" -funsigned-char', "char is unsigned"),
    "no headers": ('set -- "$@" -nostdinc', "pthread.h: No such file"),
}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A machine with CBMC in its cache. Gives a function that makes its one GCC from the start of a script."""
    tools, folder = tmp_path / "a cache" / "tools" / "v1", tmp_path / "bin"
    tools.mkdir(parents=True)
    folder.mkdir()
    if cbmc := shutil.which("cbmc"):
        (folder / "cbmc").symlink_to(cbmc)
    (tools / "cbmc").symlink_to(tool_folder("cbmc"))
    for name in ("as", "ld", "addr2line", "objcopy", "readelf"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("VERIJURY_CACHE", str(tmp_path / "a cache"))
    monkeypatch.setenv("PATH", str(folder))

    def make_gcc(script):
        (folder / "gcc").write_text(f'#!/bin/sh\n{script}\nexec {GCC} "$@"\n')
        (folder / "gcc").chmod(0o755)

    return make_gcc


def test_a_native_run_overrules_the_misreading():
    result = verijury.verify(MISREAD, use="cbmc")
    assert (result.verdict, result.counterexample.confirmed) == (Verdict.FALSE, True)


def test_a_function_that_glibc_renames_is_run_natively(program, monkeypatch):
    """The private GCC comes with a glibc in which `strtol` is `__isoc23_strtol`."""
    monkeypatch.setenv("PATH", "")
    text = (CASES / "machines" / "renamed_strtol.c").read_text().replace("== 12", "== 13")
    assert verijury.verify(program(text, head=""), use="search").counterexample.confirmed


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_gcc_is_named_and_gives_no_verdict(machine, program, fault):
    script, said = FAULTS[fault]
    machine(script)
    status = toolchain_status("LP64")
    assert (status.state, said in status.problem) == ("broken", True), status
    assert "verijury tools install gcc" in status.advice
    for task in (MISREAD, program(UNSAFE)):
        result = verijury.verify(task, install=False)
        assert result.verdict is Verdict.UNKNOWN
        assert any(said in run.detail for run in result.runs)
        assert status.advice in result.advice


@pytest.mark.parametrize("part", ["addr2line", "objcopy"])
def test_a_part_that_goes_after_the_probe_gives_no_proof_and_a_new_probe(machine, tmp_path, part):
    machine("")
    assert cli("verify", MISREAD, "--use", "cbmc", "--no-cache").returncode == 1
    (tmp_path / "bin" / part).unlink()
    ended = cli("verify", MISREAD, "--use", "cbmc", "--no-cache", "--no-install")
    assert (ended.returncode, f"{part} is not installed" in ended.stdout) == (3, True)
    assert "verijury tools install gcc" in cli("verify", MISREAD, "--no-cache", "--no-install").stdout


def test_a_toolchain_is_probed_once(machine, program, tmp_path):
    machine('case "$*" in *-print-file-name*) [ -e "${0%/*}/probed" ] && exit 1;; esac')
    assert cli("verify", program(UNSAFE), "--no-cache").returncode == 1
    (tmp_path / "bin" / "probed").touch()
    assert cli("verify", program(UNSAFE), "--no-cache", "--no-install").returncode == 1
    assert "broken" in cli("tools").stdout


def test_a_build_that_is_too_slow_gives_no_proof(machine, tmp_path):
    machine('case "$*" in *native.i*) [ -e "${0%/*}/slow" ] && while :; do :; done;; esac')
    assert toolchain_status("LP64").state == "ready"
    (tmp_path / "bin" / "slow").touch()
    result = verijury.verify(MISREAD, use="cbmc", cpu_time=3)
    assert (result.verdict, result.runs[0].reason) == (Verdict.UNKNOWN, Reason.TIMEOUT)


def test_a_proof_that_needs_no_native_run_stands(machine, program):
    machine(FAULTS["no libasan"][0])
    assert verijury.verify(program(SAFE), install=False).verdict is Verdict.TRUE


def test_without_any_gcc_the_answer_is_unknown(machine, program):
    result = verijury.verify(program(SAFE), install=False)
    assert {run.reason for run in result.runs} == {Reason.MISSING}
    assert any("verijury tools install gcc" in step for step in result.advice)


def test_a_gcc_that_is_too_old_is_not_used(machine):
    machine('[ "$1" = -dumpfullversion ] && echo 11.4.0 && exit')
    assert "version 12 or later" in toolchain_status("LP64").problem


def test_a_damaged_runtime_is_built_again_and_others_can_read_it(machine, program, tmp_path):
    machine("")
    assert cli("verify", program(UNSAFE), "--no-cache", umask=0o022).returncode == 1
    (entry,) = (tmp_path / "a cache" / "runtime" / "v1").iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(whole[: len(whole) // 2])
    assert cli("verify", program(UNSAFE), "--no-cache", umask=0o022).returncode == 1
    assert (len(entry.read_bytes()) > len(whole) * 0.9, entry.stat().st_mode & 0o777) == (True, 0o644)


def test_a_first_run_installs_a_private_gcc_that_needs_nothing_on_path(machine, program, tmp_path, monkeypatch):
    machine(FAULTS["no libasan"][0])
    ring = (ROOT / "examples/ring/ring.c", "--function", "ring_skip")
    ended = cli("verify", *ring, "--reproducer", tmp_path / "failure.c")
    assert "it has no libasan" in ended.stderr
    assert (ended.returncode, "confirmed by running" in ended.stdout) == (1, True)
    monkeypatch.setenv("PATH", "")
    command = ended.stdout.partition("To see the failure: ")[2]
    assert "signed integer overflow" in subprocess.run(command, shell=True, capture_output=True, text=True).stderr
    copying = program("#include <string.h>\nint main(void) { char a[2]; if (*strcpy(a, \"x\") != 'x') reach_error(); }")
    for data_model in ("LP64", "ILP32"):
        assert verijury.verify(copying, use="cbmc", data_model=data_model).verdict is Verdict.TRUE
        assert verijury.verify(MISREAD, data_model=data_model).counterexample.confirmed
