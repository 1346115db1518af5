"""How long a project of many small files takes, with all of them named and with a compile_commands.json.

    python benchmarks/projects.py [FILES]

Each file includes some standard headers and the project's own, and calls a function of the next file.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HEADER = """#ifndef PROJECT_H
#define PROJECT_H
#include <stddef.h>
#include <stdint.h>
enum mode { IDLE, BUSY };
typedef struct { uint32_t total; enum mode mode; } state;
static inline uint32_t mixed(uint32_t a, uint32_t b) { return (a ^ b) & 0xffu; }
%s
#endif
"""
SOURCE = """#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "project.h"

static const uint32_t key = %(number)d;

static void update(state *s) {
  s->total = mixed(s->total, key);
  s->mode = BUSY;
}

uint32_t step_%(number)d(state *s) {
  update(s);
  return %(result)s;
}
"""
MAIN = """#include <assert.h>
#include "project.h"

uint32_t nondet_total(void);

int main(void) {
  state s = {nondet_total(), IDLE};
  assert(step_1(&s) < 256);
  return 0;
}
"""


def write_project(folder: Path, count: int) -> list[str]:
    """The names of its sources."""
    steps = range(1, count)
    sources = {"main.c": MAIN}
    for number in steps:
        result = f"step_{number + 1}(s)" if number + 1 in steps else "s->total"
        sources[f"step_{number}.c"] = SOURCE % {"number": number, "result": result}
    for name, text in sources.items():
        (folder / name).write_text(text)
    (folder / "project.h").write_text(HEADER % "\n".join(f"uint32_t step_{number}(state *s);" for number in steps))
    commands = [{"directory": str(folder), "file": name, "command": f"cc -O2 -c {name}"} for name in sources]
    (folder / "compile_commands.json").write_text(json.dumps(commands))
    return list(sources)


def cpu_time_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measured(folder: Path, arguments: list[str]) -> str:
    command = [sys.executable, "-m", "verijury", "verify", *arguments, "--json", "--no-cache", "--time", "300"]
    start = time.perf_counter()
    cpu_before = cpu_time_of_children()
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    cpu_seconds = cpu_time_of_children() - cpu_before
    if not ended.stdout:
        return ended.stderr.strip()
    return f"{json.loads(ended.stdout)['verdict']} in {seconds:.1f} s, with {cpu_seconds:.1f} s of CPU time"


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 500
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sources = write_project(folder, count)
        print(f"{count} files, all named: {measured(folder, [*sources, '--no-compile-commands'])}", flush=True)
        print(f"{count} files, from compile_commands.json: {measured(folder, ['main.c'])}")


if __name__ == "__main__":
    main()
