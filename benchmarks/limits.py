"""How far Verijury passes its time and memory limits on inputs that are small to write and huge to read.

    python benchmarks/limits.py --time 1 3 20 --memory 500
    python benchmarks/limits.py --inputs statements functions --commands verify cbmc validate

Each run is a process of its own. Its times are those of the whole process, less what the same command takes to start,
which is measured with a limit of a millisecond on a tiny input. Its memory is the growth of Verijury's own process, or
the reported peak with the tools, whichever is more.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

HEAD = "extern int __VERIFIER_nondet_int(void); extern void reach_error(void);\n"
MANY = 100_000
WITNESS = """- entry_type: violation_sequence
  content:
  - segment:
    - waypoint: {type: target, action: follow, location: {file_name: input.c, line: 1}}
"""


def repeated(code: str, zeros: int) -> str:
    """Defines the macro ALL as so many powers of ten of the code."""
    levels = "".join(f"#define A{level + 1} {f'A{level} ' * 10}\n" for level in range(zeros))
    return f"#define A0 {code}\n{levels}#define ALL A{zeros}\n"


def numbered(template: str, count: int = MANY) -> str:
    """The template `count` times, with the number of each copy for `@`, and the next number for a backtick."""
    return "".join(template.replace("@", str(number)).replace("`", str(number + 1)) for number in range(count))


def program(before: str, body: str) -> str:
    """It has a function for `--function`, and a `main` for the other commands."""
    work = f"unsigned work(unsigned x) {{ {body} return x; }}\n"
    return f"{HEAD}{before}\n{work}int main(void) {{ if (work(__VERIFIER_nondet_int()) == 777777) reach_error(); }}\n"


def spec(declarations: str) -> str:
    return f"monitored x : 0..9 = 0\nterm y : 0..9 = 0\n{declarations}"


def promela(before: str, body: str) -> str:
    return f"int x;\n{before}\nactive proctype p() {{ {body} assert(x != 777777) }}\n"


def inlines(levels: int) -> str:
    """The last of them, `all`, stands for so many powers of ten of a statement. SPIN expands them, and not GCC."""
    calls = "".join(f"inline i{level + 1}() {{ {f'i{level}(); ' * 10} }}\n" for level in range(levels))
    return f"inline i0() {{ x++ }}\n{calls}inline all() {{ i{levels}() }}\n"


def pvl(members: str) -> str:
    return f"class C {{\n{members}\n}}\n"


#: A name without a suffix is that of a C program.
INPUTS: dict[str, Callable[[], str]] = {
    "statements": lambda: program(repeated("x^=1;", 6), "ALL"),
    "statements-25MB": lambda: program(repeated("x^=1;", 6), "ALL ALL ALL ALL"),
    "functions": lambda: program(numbered("int f@(int x) { return x + @; }\n"), numbered("x = f@(x);\n")),
    "chain": lambda: program(
        numbered("int f`(int); int f@(int x) { return f`(x); }\n") + f"int f{MANY}(int x) {{ return x; }}", "x = f0(x);"
    ),
    "globals": lambda: program(numbered("int g@;\n"), numbered("g@ = x;\n")),
    "inputs": lambda: program(repeated("x += __VERIFIER_nondet_int();", 5), "ALL"),
    "assertions": lambda: program("#include <assert.h>\n", numbered("assert(x + @ != x - 1);\n")),
    "loops": lambda: program(repeated("while (x > 5) x--;", 5), "ALL"),
    "initialiser": lambda: program(repeated("1,2,3,", 6) + "int a[] = { ALL };", "x = a[x % 9];"),
    "expression": lambda: program(repeated("+x", 5), "x = x ALL ALL;"),
    "string": lambda: program(repeated('"0123456789abcdef"', 6) + "char s[] = ALL;", "x = s[x % 9];"),
    "long-string": lambda: program('char s[] = "' + "a" * 25_000_000 + '";', "x = s[x % 9];"),
    "long-name": lambda: program(f"int {'a' * 1_000_000};", f"{'a' * 1_000_000} = x;"),
    "long-number": lambda: program("", f"x += 0.{'1' * 1_000_000};"),
    "blank-lines": lambda: program("\n" * 1_000_000 + " " * 1_000_000, " " * 1_000_000),
    "parentheses": lambda: program(repeated(f"x = {'(' * 2000}x{')' * 2000};", 3), "ALL"),
    "cases": lambda: program("int v(int n, ...);", "switch (x) {" + numbered("case @: x++;\n") + "}"),
    "enums": lambda: program(numbered("enum e@ { c@ };\n"), numbered("x += c@;\n")),
    "blocks": lambda: program("", "{" * 20_000 + "x++;" + "}" * 20_000),
    "else-ifs": lambda: program("", numbered("if (x == @) x++; else ", 20_000) + "x--;"),
    "annotations": lambda: program("", numbered("/*@ assert x != @; */ x++; ")),
    "comments": lambda: program("#if 0\n/*@ */ " + "define /* " * MANY + "*/ reach_error NDEBUG\n#endif", ""),
    "open-string": lambda: program('#if 0\n/*@ */ "' + '\\"' * MANY + "\n#endif", ""),
    "rows.scr": lambda: spec("conditions y\ncondition | value\n" + numbered("x + @ = 3 | 1\n", 40_000)),
    "claims.scr": lambda: spec("conditions y\ncondition | value\ntrue | 0\n" + numbered("assert a@ : x < `\n", 30_000)),
    "terms.scr": lambda: spec(
        "conditions y\ncondition | value\ntrue | t0\n"
        + numbered("term t@ : 0..9 = 0\nconditions t@\ncondition | value\ntrue | t`\n", 1900)
        + "monitored t1900 : 0..9 = 0\n"
    ),
    "macros.pml": lambda: promela(repeated("x++;", 6), "ALL"),
    "inlines.pml": lambda: promela(inlines(7), "all();"),
    "atomics.pml": lambda: promela(repeated("atomic { x++ };", 5), "ALL"),
    "string.pml": lambda: promela("", f'printf("{"a" * 1_900_000}");'),
    "definitions.smv": lambda: (
        "MODULE main\nVAR x : 0..9;\nDEFINE d0 := x;\n"
        + numbered("d` := d@ + d@;\n", 50_000)
        + "INVARSPEC d50000 != 7\n"
    ),
    "statements.pvl": lambda: pvl("void m(int x) {\n" + "x = x + 1;\n" * 150_000 + "}"),
    "methods.pvl": lambda: pvl(numbered("ensures \\result > x; int m@(int x) { return x + 1; }\n", 30_000)),
    "quantifiers.vpr": lambda: (
        "function f(i: Int): Int\nmethod m() {\n"
        + numbered("inhale forall i: Int :: f(i) > f(i + @)\n", 40_000)
        + "}\n"
    ),
}
COMMANDS = {
    "verify": ["verify", "--no-cache", "--json"],
    **{
        name: ["verify", "--no-cache", "--json", "--use", name]
        for name in ("search", "cbmc", "eva", "esbmc", "esbmc-kind", "invariants")
    },
    "function": ["verify", "--no-cache", "--json", "--function", "work"],
    "memory-safety": ["verify", "--no-cache", "--json", "--property", "valid-memsafety"],
    "validate": ["validate", "--json", "--witness", "witness.yml"],
    "features": ["features", "--json"],
}
#: The other commands are for C only.
FOR_EVERY_LANGUAGE = ("verify", "features")


class Cost(NamedTuple):
    wall: float
    cpu: float
    own_memory: int
    answer: dict[str, Any]


def measure(command: str, file: Path, seconds: float, megabytes: int) -> Cost:
    limits = ["--time", str(seconds), "--memory", f"{megabytes}MB"]
    argv = [sys.executable, "-m", "verijury", *COMMANDS[command], file.name, *limits]
    with tempfile.TemporaryFile() as output:
        started = time.monotonic()
        child = subprocess.Popen(argv, cwd=file.parent, stdout=output, stderr=subprocess.DEVNULL)
        killer = threading.Timer(2 * seconds + 20, child.kill)
        killer.start()
        # The child is left unreaped, so that /proc still has its CPU time apart from that of its tools.
        peak = 0
        while not os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
            peak = max(peak, peak_memory(child.pid))
            time.sleep(0.01)
        wall = time.monotonic() - started
        cpu = own_cpu_time(child.pid)
        killer.cancel()
        child.wait()
        output.seek(0)
        answer = json.loads(output.read() or "{}") or {"verdict": f"exit code {child.returncode}"}
    return Cost(wall, cpu, peak, answer)


def peak_memory(pid: int) -> int:
    """In bytes, or 0 once the process has ended."""
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes[1]) * 1024 if kilobytes else 0


def own_cpu_time(pid: int) -> float:
    _, _, after_the_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")
    utime, stime = after_the_name.split()[11:13]
    return (int(utime) + int(stime)) / os.sysconf("SC_CLK_TCK")


def summary(answer: dict[str, Any]) -> str:
    reasons = sorted({run["reason"] for run in answer.get("runs", ()) if run.get("reason")})
    return " ".join([answer.get("verdict") or answer.get("result", "counted"), *reasons])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--time", type=float, nargs="+", default=[1, 3])
    parser.add_argument("--memory", type=int, default=500, help="in MB")
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=list(INPUTS))
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=["verify"])
    options = parser.parse_args()
    print("| Input | Command | Limit | Seconds over | Own CPU seconds | Memory, MB | Answer |\n" + "|---" * 7 + "|")
    worst_time = 0.0
    worst_memory = 0.0
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "witness.yml").write_text(WITNESS)
        tiny = Path(folder, "tiny.c")
        tiny.write_text(program("", ""))
        starts = {command: measure(command, tiny, 0.001, options.memory) for command in options.commands}
        for name in options.inputs:
            is_c = "." not in name
            file = Path(folder, "input.c" if is_c else name)
            file.write_text(INPUTS[name]())
            commands = [command for command in options.commands if is_c or command in FOR_EVERY_LANGUAGE]
            for command in commands:
                for seconds in options.time:
                    cost = measure(command, file, seconds, options.memory)
                    start = starts[command]
                    over = cost.wall - start.wall - seconds
                    memory = max(cost.own_memory - start.own_memory, cost.answer.get("memory", 0)) / 1e6
                    worst_time = max(worst_time, over)
                    worst_memory = max(worst_memory, memory)
                    cells = f"{over:.2f} | {cost.cpu - start.cpu:.2f} | {memory:.0f} | {summary(cost.answer)}"
                    print(f"| {name} | {command} | {seconds:g} s | {cells} |", flush=True)
    print(f"\nAt worst {worst_time:.2f} s over the time limit, and {worst_memory:.0f} MB of {options.memory} MB.")


if __name__ == "__main__":
    main()
