"""Files that are no witness, or a damaged one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SAFE
from support.witnesses import graph, read, result, sequence

import verijury as vj
from verijury.c.evidence.witness import read_witness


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
