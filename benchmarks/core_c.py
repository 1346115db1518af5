"""The two halves of a proof, tested apart: the passes to core C, and the provers on core C.

python benchmarks/core_c.py passes --torture gcc/testsuite/gcc.c-torture/execute
python benchmarks/core_c.py passes --csmith 200
python benchmarks/core_c.py provers --torture gcc/testsuite/gcc.c-torture/execute --every 4

`passes` compiles each program and its core C, and compares what they print and how they end. `provers` asks of each
program whether it can fail, which it cannot, and whether it can get to its end, which it can. GCC's torture tests are
in Debian's package gcc-12-source, and Csmith is in csmith and libcsmith-dev.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import verijury
from verijury import Reason, Verdict

CSMITH_HEADERS = "/usr/include/csmith"
#: In these programs a call of `abort` is the failure.
AS_FAILURE = "#define abort reach_error\n#define __builtin_abort reach_error\nvoid reach_error(void);\n"
#: One input in 2^32 passes this, so that no random search finds the end in a prover's place.
TO_THE_END = """void reach_error(void); unsigned __VERIFIER_nondet_uint(void);
static void the_end(int status) {{ reach_error(); }}
#define exit the_end_of_the_run
#define __builtin_exit the_end_of_the_run
#define main original_main
#include "{file}"
#undef main
void the_end_of_the_run(int status) {{ the_end(status); }}
int main(void) {{
  unsigned key = __VERIFIER_nondet_uint();
  key = (key ^ key >> 15) * 2654435761u;
  if ((key ^ key >> 13) != 0xe70d8b8u) return 0;
  original_main({arguments});
  the_end(0);
}}
"""
#: In the place of Csmith's header, whose table for the checksum would take a prover all its time.
CHECKSUM = """#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#define STATIC static
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#define FUNC_NAME(name) (safe_##name)
#define assert(condition)
#include <safe_math.h>
int printf(const char *, ...); void abort(void);
static uint64_t crc32_context;
#define platform_main_begin()
#define crc32_gentab()
#define transparent_crc(value, name, flag) (crc32_context = (crc32_context << 5 | crc32_context >> 59) ^ (value))
#define platform_main_end(sum, flag) {end}
"""
#: A prover finishes few programs of Csmith's usual size in seconds.
SMALL = ("--max-funcs", "3", "--max-block-depth", "3", "--max-array-dim", "2", "--max-array-len-per-dim", "4")
#: What core C leaves to its reader. A gap and a failure each end the run with a status of their own.
PRIMITIVES = """#include <stdlib.h>
void __vj_error(void) { _Exit(66); } void __vj_stop(void) { _Exit(67); } void __vj_end(void) { exit(0); }
void __vj_size(unsigned long long size) {} int __VERIFIER_nondet_choice(void) { return 0; }
"""
#: The status with which a run ends at a gap.
GAP = 68
#: Core C has its own `va_list`, so these cannot be linked with it. No proof passes a call of one of them.
NOT_LINKED = re.compile(r"\b_*v\w*printf|setjmp|__builtin_apply")
FLAGS = ("-w", "-O0", "-fno-strict-aliasing", f"-I{CSMITH_HEADERS}")
#: A file of the torture tests, or a seed for Csmith.
Subject = Path | int


class Ending(NamedTuple):
    code: int
    output: bytes


def run(sources: list[Path], folder: Path, *flags: str) -> Ending | None:
    """None if it is not built, or does not end."""
    program = folder / "program"
    if subprocess.run(["gcc", *FLAGS, *flags, *sources, "-lm", "-o", program], capture_output=True).returncode:
        return None
    try:
        ended = subprocess.run([program], capture_output=True, stdin=subprocess.DEVNULL, timeout=5, cwd=folder)
    except subprocess.TimeoutExpired:
        return None
    return Ending(ended.returncode, ended.stdout)


def clean_ending(file: Path, folder: Path) -> Ending | None:
    """How it ends, if it is usable: it needs no flags, and is clean under the sanitizers."""
    if re.search(rb"dg-(?:additional-)?options|dg-require", file.read_bytes()):
        return None
    ending = run([file], folder, "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
    return ending if ending and ending.code == 0 else None


def source_of(program: Subject, folder: Path, *flags: str) -> Path:
    if isinstance(program, Path):
        return program.absolute()
    file = folder / f"csmith-{program}.c"
    subprocess.run(["csmith", "--seed", str(program), "--no-argc", *flags, "-o", file], check=True, cwd=folder)
    return file


def self_checking(program: Subject, folder: Path) -> Path | None:
    """None if it is not usable. A program of Csmith's aborts unless its checksum is the one that GCC computes."""
    file = source_of(program, folder, *SMALL)
    if isinstance(program, Path):
        return file if clean_ending(file, folder) else None
    header = folder / "csmith.h"
    header.write_text(CHECKSUM.format(end='printf("%lu", sum)'))
    ending = clean_ending(file, folder)
    if ending is None:
        return None
    header.write_text(CHECKSUM.format(end=f"if ((sum) != {ending.output.decode()}ul) abort()"))
    return file


def failing_by_abort(file: Path, folder: Path) -> Path:
    (folder / "fails.c").write_text(f'{AS_FAILURE}#include "{file}"\n')
    return folder / "fails.c"


def compare(program: Subject) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        file = source_of(program, folder)
        original = clean_ending(file, folder)
        if original is None:
            return "not usable"
        try:
            core = verijury.to_core(failing_by_abort(file, folder), property="unreach-call", include=CSMITH_HEADERS)
        except verijury.InputError:
            return "no core C"
        (folder / "core.c").write_text("#define exit own_exit\n#define alloca __builtin_alloca\n" + core)
        (folder / "primitives.c").write_text(PRIMITIVES + gap_functions(core))
        lowered = run([folder / "core.c", folder / "primitives.c"], folder, "-fno-builtin")
        if lowered == original:
            return "the same"
        starts_at_a_gap = "__vj_main" in core and re.search(r"int main\(.*\n  __vj_gap", core)
        ends_at_a_gap = lowered is not None and lowered.code == GAP
        return "a gap" if starts_at_a_gap or ends_at_a_gap or NOT_LINKED.search(core) else "DIFFERENT"


def gap_functions(core: str) -> str:
    """A body for each function that marks a gap."""
    functions = []
    for name, open_order in re.findall(r"(__vj_gap\d+)\(\); /\* (operands whose order)?", core):
        # Where Verijury cannot show that the order of evaluation does not matter, core C should still be right.
        body = "" if open_order else f"_Exit({GAP});"
        functions.append(f"void {name}(void) {{ {body} }}\n")
    return "".join(functions)


def failing_at_the_end(file: Path, folder: Path) -> Path:
    takes_arguments = re.search(rb"\bmain\s*\(\s*+(?!void|\))", file.read_bytes())
    arguments = '1, (char *[]){"", 0}' if takes_arguments else ""
    (folder / "ends.c").write_text(TO_THE_END.format(file=file, arguments=arguments))
    return folder / "ends.c"


def ask(program: Subject, options: verijury.Options) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        file = self_checking(program, folder)
        if file is None:
            return "not usable"
        if re.search(rb"__FUNCTION__|__func__", file.read_bytes()):
            # Its `main` gets another name here, which such a program can tell.
            return "not usable"
        try:
            fails = verijury.verify(failing_by_abort(file, folder), options)
            ends = verijury.verify(failing_at_the_end(file, folder), options)
        except verijury.InputError:
            return "refused"
        if fails.verdict in (Verdict.FALSE, Verdict.CONFLICT) or ends.verdict is Verdict.TRUE:
            return "WRONG"
        if mistaken := [run.verifier for run in ends.runs if run.proof]:
            return f"overruled proof of {mistaken[0]}"
        if (fails.verdict, ends.verdict) != (Verdict.TRUE, Verdict.FALSE):
            return "not both answered"
        refuted = [run.verifier for run in fails.runs if run.reason is Reason.REFUTED]
        return f"both answered, with a false alarm of {refuted[0]}" if refuted else "both answered"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("half", choices=("passes", "provers"))
    parser.add_argument("--torture", type=Path, metavar="FOLDER")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth torture test")
    parser.add_argument("--csmith", type=int, default=0, metavar="N", help="take the programs of the seeds 1 to N")
    parser.add_argument("--use", metavar="NAME,...", help="ask each of these (default: the usual jury)")
    parser.add_argument("--cpu-time", type=float, default=5)
    arguments = parser.parse_args()
    files = sorted(arguments.torture.glob("*.c"))[:: arguments.every] if arguments.torture else []
    programs: list[Subject] = [*files, *range(1, arguments.csmith + 1)]
    options = verijury.Options(property="unreach-call", include=CSMITH_HEADERS, cpu_time=arguments.cpu_time, cores=1)
    if arguments.use:
        options = replace(options, use=arguments.use, strategy="ensemble")
    judge = compare if arguments.half == "passes" else partial(ask, options=options)
    counts: Counter[str] = Counter()
    with ProcessPoolExecutor() as pool:
        for program, outcome in zip(programs, pool.map(judge, programs), strict=True):
            counts[outcome] += 1
            print(f"{program.name if isinstance(program, Path) else program}: {outcome}", flush=True)
    print(", ".join(f"{outcome}: {count}" for outcome, count in counts.most_common()))


if __name__ == "__main__":
    main()
