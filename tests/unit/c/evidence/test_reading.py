"""Witnesses and tests in any encoding, and files that are no witness or a damaged one."""

import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SAFE
from support.witnesses import graph, read, result, sequence

import verijury as vj
from verijury.c.evidence.reading import read_witness
from verijury.c.evidence.tests import read_test

#: The encoding that the file declares, Python's name for it, and the bytes before the declaration.
ENCODINGS = [
    ("UTF-8", "utf-8", b""),
    ("UTF-8", "utf-8", codecs.BOM_UTF8),
    ("ISO-8859-1", "latin-1", b""),
    ("windows-1252", "cp1252", b""),
    ("IBM850", "cp850", b""),
    ("UTF-16", "utf-16-le", codecs.BOM_UTF16_LE),
    ("UTF-16", "utf-16-be", codecs.BOM_UTF16_BE),
    ("UTF-16LE", "utf-16-le", b""),
    ("UTF-16BE", "utf-16-be", b""),
]
GRAPH = graph(read(4, 5) | {"originfile": "größe.c"}).content.decode()


def xml_file(text, declared, codec):
    return f'<?xml version="1.0" encoding="{declared}"?>\n{text}'.encode(codec)


@pytest.mark.parametrize(("declared", "codec", "bom"), ENCODINGS)
def test_graphml_is_read_in_its_declared_encoding(declared, codec, bom):
    (edge,) = read_witness(bom + xml_file(GRAPH, declared, codec), "w").waypoints
    assert (edge.file, edge.line, edge.constraint) == ("größe.c", 4, "\\result == 5;")


@pytest.mark.parametrize(("declared", "codec", "bom"), ENCODINGS)
def test_a_test_case_is_read_in_its_declared_encoding(declared, codec, bom):
    text = '<testcase><input variable="größe">7</input></testcase>'
    assert read_test(bom + xml_file(text, declared, codec), "t") == [7]


@pytest.mark.parametrize(
    ("declared", "codec", "message"),
    [
        ("UTF-8", "latin-1", "not valid XML"),
        ("UTF-16", "utf-8", "not valid XML"),
        ("Shift_JIS", "utf-8", "save the file as UTF-8"),
        ("no-such-encoding", "utf-8", "save the file as UTF-8"),
    ],
)
def test_a_declared_encoding_that_is_wrong_or_cannot_be_read(declared, codec, message):
    with pytest.raises(vj.InputError, match=message):
        read_witness(xml_file(GRAPH, declared, codec), "w")


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ("", 1, "expected a witness"),
        ("<graphml>\n<graph>", 2, "not valid XML"),
        ('<!DOCTYPE x [<!ENTITY a SYSTEM "program.c">]><graphml>&a;</graphml>', 1, "entities"),
        ("<a>" * 10_000, 1, "nested deeper"),
        ("<graphml><graph/></graphml>", 1, "one entry node"),
        ("- entry_type: violation_sequence\n  content: 3", 2, "`content` must be a list"),
        (sequence().content.decode().replace("line: 13", "line: last"), 7, "`line` must be a whole number"),
        (sequence().content.decode().replace("target", "function_enter"), 4, "must end with a `target`"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_witness(program, tmp_path, content, line, message):
    (tmp_path / "w").write_text(content)
    with pytest.raises(vj.InputError, match=message) as caught:
        vj.validate(program(SAFE), tmp_path / "w")
    assert caught.value.line == line


@given(
    st.sampled_from([sequence(result(4, 5)).content, graph(read(4, 5)).content]),
    st.integers(0, 500),
    st.integers(0, 30),
    st.binary(max_size=3),
)
@settings(max_examples=400)
def test_a_damaged_witness_is_read_or_refused(content, start, length, filler):
    try:
        lines = [
            waypoint.line
            for waypoint in read_witness(content[:start] + filler + content[start + length :], "w").waypoints
        ]
    except vj.InputError as error:
        lines = [error.line or 0]
    assert all(line >= 0 for line in lines)
