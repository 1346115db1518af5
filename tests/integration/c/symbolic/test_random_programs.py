"""Random programs are both run under the sanitizers and proved. What a run does, no proof may rule out.

A run that fails must leave a check open. For a run that ends, the program gets the assertion that its final state is
another, and that assertion must stay open.
"""

import os
import subprocess

import pytest
from support.pointer_programs import HEAD, OBSERVED, function_body

from verijury.c.properties import ASSERTIONS, MEMORY, OVERFLOW, SHIFTS
from verijury.c.symbolic.protocol import GAP

SEEDS = range(24)
INPUTS = [(0, 0), (1, 3), (-3, 7), (97, 5)]
DRIVER = """#include <stdio.h>
static char **inputs;
int __VERIFIER_nondet_int(void) { return atoi(*++inputs); }
void __VERIFIER_assume(int condition) { assert(condition); }
int main(int count, char **arguments) { inputs = arguments + 1; functions[atoi(*inputs)](); }
"""


def compiled(seeds, folder):
    """Its arguments are the index of a seed and the inputs. It prints the final state."""
    printing = "".join(f'printf("%lld ", (long long) ({value}));' for value in OBSERVED)
    functions = "".join(f"void f{seed}(void) {{ {function_body(seed)} {printing} }}\n" for seed in seeds)
    table = f"void (*functions[])(void) = {{{', '.join(f'f{seed}' for seed in seeds)}}};\n"
    (folder / "all.c").write_text("#include <stdio.h>\n" + HEAD + functions + table + DRIVER)
    flags = ["-w", "-fno-builtin", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    subprocess.run(["gcc", *flags, "all.c", "-o", "all"], cwd=folder, check=True)
    return folder / "all"


def expectations(binary, index):
    """Pairs of a last statement, and the properties of which one must then stay open."""
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0:symbolize=0"}
    found = {}
    for inputs in INPUTS:
        run = subprocess.run([binary, *map(str, (index, *inputs))], capture_output=True, text=True, env=environment)
        if run.returncode:
            # The sanitizers miss an access that strays into another member, so the first failure may be an earlier one.
            found["fails"] = "", {MEMORY, OVERFLOW, SHIFTS}
        else:
            state = " & ".join(
                f"(({value}) == {shown})" for value, shown in zip(OBSERVED, run.stdout.split(), strict=True)
            )
            found["ends"] = f"assert(!({state}));", {ASSERTIONS, MEMORY}
    return list(found.values())


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    return compiled(SEEDS, tmp_path_factory.mktemp("programs"))


@pytest.mark.parametrize("seed", SEEDS)
def test_no_run_is_ruled_out(analyse, program, binary, seed):
    for index, (last, properties) in enumerate(expectations(binary, SEEDS.index(seed))):
        path = program(f"int main(void) {{ {function_body(seed)} {last} }}", name=f"program_{index}.c", head=HEAD)
        analysis = analyse(path, seconds=1.5)
        assert not analysis.is_complete or {check.property_name for check in analysis.unproved} & {*properties, GAP}
