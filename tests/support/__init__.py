"""What the tests of both tiers import. Helpers for any subject are here, and each module has those of one subject."""

import os
import subprocess
import sys
import time
from pathlib import Path

import verijury

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"
PROVERS = ("cbmc", "esbmc", "esbmc-kind", "eva")
VERIJURY = (sys.executable, "-m", "verijury")
#: One line, so that a test's program keeps easy line numbers.
HEAD = (
    "void reach_error(void) {} extern int __VERIFIER_nondet_int(void); extern unsigned __VERIFIER_nondet_uint(void); "
    "extern void abort(void);\n"
)
SAFE = "int main(void) { int x = __VERIFIER_nondet_int(); if (x > 5 && x < 3) reach_error(); return 0; }"
UNSAFE = "int main(void) { if (__VERIFIER_nondet_int() == 1234) reach_error(); return 0; }"
#: No member decides this: it is true, but only by an argument about products and remainders.
HARD = """int main(void) {
  unsigned long long n = 0, power = 1;
  while (__VERIFIER_nondet_int()) { n++; power = power * 4 % 1000000007; }
  if (power == 5) reach_error();
}"""


def cli(*arguments, **options):
    """Run the command in a process of its own. `options` go to `subprocess.run`."""
    return subprocess.run([*VERIJURY, *map(str, arguments)], capture_output=True, text=True, **options)


class Credulous(verijury.Outsider):
    """An external tool that proves every program."""

    name = "credulous"

    def ask(self, job, context):
        return verijury.Reply(True)


def bare_esbmc(*flags):
    """ESBMC as an external tool, which reads the original text."""
    words = ["esbmc", "{program}", "--{bits}", "--no-standard-checks", *flags]
    statements = {"fail": '__ESBMC_assert(0, "error");', "stop": "__ESBMC_assume(0);"}
    return verijury.CommandVerifier("mine", words, true=verijury.Rule("^VERIFICATION SUCCESSFUL$"), **statements)


def processes_with(marker):
    """The live processes whose command line or environment has the marker."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if os.fsencode(marker) in (entry / "cmdline").read_bytes() + (entry / "environ").read_bytes():
                found.append(int(entry.name))
        except OSError:
            continue
    return [pid for pid in found if pid != os.getpid()]


def eventually(condition, seconds=30):
    """Whether the condition comes to hold within that time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
