"""The features of files, which GCC preprocesses, and `verijury features`."""

import json
import re

from support import HEAD, SAFE, cli
from support.benching import task
from support.texts import RICH

import verijury


def test_names_paths_layout_and_unused_headers_change_nothing(program, tmp_path):
    plain = verijury.features(program(RICH.replace("void *malloc(unsigned long); ", "")))
    renamed = re.sub(r"\b(head|node|even|odd|check|run|again|word)\b", r"unsafe_\1_false", RICH)
    headers = (
        "#include <stdio.h>\n#include <stdlib.h>\n#include <signal.h>\nint unused(int x) { while (x); return x; }\n"
    )
    other = tmp_path / "array loops" / "true-unreach.c"
    other.parent.mkdir()
    text = "/* caf\xe9 */" + HEAD + headers + renamed.replace("void *malloc(unsigned long); ", "").replace("; ", ";\n")
    other.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode("latin-1"))
    assert verijury.features(other) == plain


def test_the_command_gives_what_a_verification_uses(program):
    from verijury.c.language import C
    from verijury.jury.question import loaded
    from verijury.jury.session import session

    file = program(
        "#include <assert.h>\n#include <stdlib.h>\nint main(void) { int *p = malloc(4); assert(p); free(p); }", head=""
    )
    with session(verijury.Options(), file, lambda event: None) as context:
        used = loaded(C().ask_all(file, verijury.Options())[0], context).description().features()
    printed = json.loads(cli("features", file, "--json").stdout)
    assert printed["features"] == used
    assert (used["property.valid-memsafety"], used["property.unreach-call"], used["calls.free"]) == (1, 0, 1)
    assert used["property.check_sites"] == 1


def test_a_file_without_main_or_with_bad_syntax_is_still_counted(program):
    library = verijury.features(program("#include <stdio.h>\nint f(int n) { while (n) n--; return n; }", head=""))
    broken = verijury.features(program("int main(void) { int x = ; while (x) { x-- @ } return }"))
    assert (library["loops.while"], broken["loops.while"]) == (1, 1)


def test_a_folder_becomes_a_table_and_a_bad_task_loses_no_other(tmp_path):
    task(tmp_path / "tasks", "=one")
    task(tmp_path / "tasks", "two", "#include <none.h>\n" + SAFE)
    ended = cli("features", ".", "--csv", "../features.csv", cwd=tmp_path / "tasks")
    assert (ended.returncode, "none.h" in ended.stderr) == (2, True)
    titles, row = (tmp_path / "features.csv").read_text().splitlines()
    assert titles.startswith("task,property,feature_set,feature_cost,")
    assert row.startswith("'=one.yml,unreach-call,c/1,")
