"""A small project of several files, and the flags that a compilation database gives one of them."""

import json
from pathlib import Path

from verijury.c.project.database import Database

FILES = {
    "my include/shared.h": "#include <stddef.h>\nstruct box { int size; };\nint limit(void);\nstatic inline int over(int x) { return 100 / (x - TOP); }\n",
    "src/main.c": '#include "shared.h"\nstatic int size = 1;\nint main(void) { struct box b = {limit()}; return over(b.size + size); }\n',
    "src/limit.c": '#include <assert.h>\n#include "shared.h"\nstatic int size = 6;\nint limit(void) { assert(size == 6); return size; }\n',
}


def write_project(folder):
    """Make the folder a repository with the `FILES`."""
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        # The folder's name keeps each test's answers apart in the cache.
        (folder / name).write_text(text + f'#pragma message "{folder}"\n')
    (folder / ".git").mkdir()


def flags_of(file, entries, database="compile_commands.json"):
    """Write a database with these entries. The flags have `.` for the working folder."""
    Path(database).parent.mkdir(exist_ok=True)
    Path(database).write_text(json.dumps(entries))
    entry = Database(Path(database), Path(file)).entry(Path(file), Path(file).read_bytes())
    return entry and " ".join(entry.flags).replace(str(Path.cwd()), ".")
