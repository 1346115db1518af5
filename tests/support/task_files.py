"""A task definition with its property files, and the ways in which people save a file."""

import codecs

from support import CASES

PROPERTY = "CHECK( init(main()), LTL(G ! call(reach_error())) )\n"
TASK = f"""# Größe
format_version: '2.0'
input_files: '{CASES / "data_model.c"}'
properties:
  - property_file: overflow.prp
  - property_file: reach.prp
    expected_verdict: true
options:
  language: C
  data_model: ILP32
"""
SAVED = {
    "plain": str.encode,
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "Latin-1": lambda text: text.encode("latin-1"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "no last newline": lambda text: text.rstrip().encode(),
}


def write_task(folder):
    """Write `TASK` and its property files, and give the path of the definition."""
    (folder / "reach.prp").write_text(PROPERTY)
    (folder / "overflow.prp").write_text("CHECK( init(main()), LTL(G ! overflow) )\n")
    (folder / "task.yml").write_text(TASK)
    return folder / "task.yml"
