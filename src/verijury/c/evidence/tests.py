"""Test suites in Test-Comp's format 1.1."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime
from xml.etree import ElementTree

from verijury.c.definition import Subject
from verijury.c.evidence.expressions import constant
from verijury.c.evidence.values import exact_literal
from verijury.compose.goals import covering
from verijury.compose.suite import METADATA, TestSuite
from verijury.core.errors import InputError
from verijury.core.evidence import Input
from verijury.core.version import __version__
from verijury.files.xml_text import parse_xml

_HEAD = """<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<!DOCTYPE KIND PUBLIC "+//IDN sosy-lab.org//DTD test-format KIND 1.1//EN" "https://sosy-lab.org/test-format/KIND-1.1.dtd">
"""


def write_suite(subject: Subject, runs: Iterable[Iterable[Input]], goal: str | None = None) -> TestSuite:
    """One test for each run. Without a `goal`, they are runs that call the error function."""
    files = {METADATA: _serialised(_metadata(subject, goal or covering(subject.error_function)))}
    # An input without a site is a choice of the scheduler, which the format cannot hold.
    tests = (tuple(exact_literal(read) for read in inputs if read.site) for inputs in runs)
    for values in dict.fromkeys(tests):
        case = ElementTree.Element("testcase", {} if goal else {"coversError": "true"})
        for value in values:
            ElementTree.SubElement(case, "input").text = value
        files[f"testcase-{len(files)}.xml"] = _serialised(case)
    return TestSuite(files=files)


def _metadata(subject: Subject, goal: str) -> ElementTree.Element:
    fields = {
        "sourcecodelang": "C",
        "producer": f"Verijury {__version__}",
        "specification": goal.strip(),
        "programfile": str(subject.path),
        "programhash": hashlib.sha256(subject.raw).hexdigest(),
        "entryfunction": "main",
        "architecture": "32bit" if subject.data_model == "ILP32" else "64bit",
        "creationtime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }
    metadata = ElementTree.Element("test-metadata")
    for tag, text in fields.items():
        # A file's name may have characters that XML cannot hold.
        printable = "".join(character if character.isprintable() else "?" for character in text)
        ElementTree.SubElement(metadata, tag).text = printable
    return metadata


def _serialised(root: ElementTree.Element) -> bytes:
    ElementTree.indent(root)
    return (_HEAD.replace("KIND", root.tag) + ElementTree.tostring(root, encoding="unicode") + "\n").encode()


def read_test(content: bytes, file: str) -> list[int | float]:
    """The values of one test, in order. Raises `InputError`."""
    root = parse_xml(content, file)
    if root.tag != "testcase":
        raise InputError(f"expected a <testcase>, not <{root.tag}>", file, root.line)
    values = []
    for element in root.all("input"):
        if (value := constant(element.text)) is None:
            raise InputError(f"an <input> must be a number, not {element.text[:40]!r}", file, element.line)
        values.append(value)
    return values
