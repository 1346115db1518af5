"""Finding ACSL and JML annotations in comments."""

import pytest

from verijury.c.analysis.lexer import mask
from verijury.c.annotations import find_annotations


def test_an_open_string_is_read_once():
    source = '#if 0\n"' + '\\"' * 500_000 + "\n#endif\n/*@ assert 0; */"
    assert [(found.keyword, found.line) for found in find_annotations(source)] == [("assert", 4)]
    assert mask(source).splitlines()[1] == source.splitlines()[1]


@pytest.mark.parametrize(
    ("text", "keyword"),
    [
        ("/*@ requires x > 0;\n ensures \\result; @*/", "requires"),
        ("//@assert x;", "assert"),
        ("/*@\n  @ loop invariant i >= 0; */", "loop invariant"),
        ("//@ ensures x &&", "ensures"),
        ("/*@ public normal_behavior\n ensures x; */", "ensures"),
        ("/*@ // why\n check x; */", "check"),
        ("/*@for b: assert x; */", "assert"),
        ("char c = '\"'; //@ assert c; \"", "assert"),
        ("//@{\n/*@}*/ /*@param x ensures nothing; */ /*@null@*/ /*@-nullret@*/ /*@ unused @*/", None),
        ("//@@@@@@@@\n//@ check this later\n/* @ assert x; */ /**@invariant x; */", None),
        ('char *s = "/*@ assert x; */", *r = R"(\n//@ assert x;\n)";', None),
        ("/* //@ assert x; */", None),
    ],
)
def test_what_an_annotation_is(text, keyword):
    assert next((annotation.keyword for annotation in find_annotations(text)), None) == keyword
