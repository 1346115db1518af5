"""Task folders, stand-in verifiers and tables for the tests of benchmarks."""

import json
import sqlite3
import subprocess
from contextlib import closing

import verijury
from support import HEAD, SAFE, UNSAFE, VERIJURY, cli

UNREACH = "CHECK( init(main()), LTL(G ! call(reach_error())) )\n"


def task(folder, name, text=SAFE, expected="true", wanted="unreach-call"):
    """Write a C program with its task definition, and give the path of the definition."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "unreach-call.prp").write_text(UNREACH)
    (folder / "termination.prp").write_text("CHECK( init(main()), LTL(F end) )\n")
    (folder / f"{name}.c").write_text(HEAD + text + "\n")
    entry = {"property_file": f"{wanted}.prp", "expected_verdict": expected}
    about = {"format_version": "2.0", "input_files": f"{name}.c", "properties": [entry]}
    (folder / f"{name}.yml").write_text(json.dumps(about | {"options": {"language": "C", "data_model": "LP64"}}))
    return folder / f"{name}.yml"


def tasks(folder, count):
    """Each has its number in its text. Odd ones are false."""
    for n in range(count):
        task(folder, f"t{n:02}", f"int number_{n};\n" + (UNSAFE if n % 2 else SAFE), "false" if n % 2 else "true")
    return folder


class StandIn:
    """A verifier that notes each start, waits while `hold` names its task, and gives up."""

    def __init__(self, folder, script=""):
        folder.mkdir(exist_ok=True)
        self.marker, self.hold, self._calls = f"waiting in {folder}", folder / "hold", folder / "calls"
        self._calls.touch()
        self.file = folder / "standin.toml"
        waiting = f'while grep -qsx "$n" {self.hold}; do sleep 0.05; done'
        text = f"n=$(grep -o 'number_[0-9]*' \"$1\" | cut -c8-); echo $n >> {self._calls}; {waiting}; {script}"
        self.file.write_text(
            f"command = {json.dumps(['sh', '-c', text, self.marker, '{program}'])}\n[true]\noutput = 'PROVED'\n"
        )

    @property
    def calls(self):
        return sorted(map(int, self._calls.read_text().split()))


def started(*arguments, **options):
    """It takes Ctrl-C, even where the tests run in a shell's background and ignore that."""
    command = ["env", "--default-signal=INT", *VERIJURY, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def stored(store, columns="task, verifier, verdict"):
    """Nothing while the store is still being made."""
    try:
        with closing(sqlite3.connect(f"{store.as_uri()}?mode=rw", uri=True)) as connection:
            return connection.execute(f"SELECT {columns} FROM results ORDER BY task, verifier, repetition").fetchall()
    except sqlite3.OperationalError:
        return []


def answer(*arguments, code=0, **options):
    """The JSON that the command prints. It must exit with `code`."""
    ended = cli(*arguments, "--json", **options)
    assert ended.returncode == code, ended.stderr
    return json.loads(ended.stdout)


def table_of(folder, text, name="table.csv"):
    """Save the text as a CSV file, and read it as a table of results."""
    (folder / name).write_text("\n".join(line.strip() for line in text.strip().splitlines()) + "\n")
    return verijury.read_results(folder / name)


#: Its figures are small enough to be worked out on paper.
SMALL = """task,verifier,expected,verdict,cpu_time,wall_time,memory,cpu_limit
a,fast,true,true,1,1,1000000,10
b,fast,false,false,2,2,3000000,10
c,fast,true,timeout,10,10,1000000,10
d,fast,false,true,1,1,1000000,10
e,fast,true,timeout,10,10,1000000,10
a,slow,true,true,4,4,2000000,10
b,slow,false,timeout,10,10,1000000,10
c,slow,true,true,6,6,4000000,10
d,slow,false,false,5,5,9000000,10
e,slow,true,timeout,10,10,1000000,10
a,quitter,true,unknown,0.5,0.5,1000000,10
b,quitter,false,false,0.5,0.5,1000000,10
c,quitter,true,unknown,0.5,0.5,1000000,10
d,quitter,false,unknown,0.5,0.5,1000000,10
e,quitter,true,unknown,0.5,0.5,1000000,10
"""
