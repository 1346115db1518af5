"""Respelling a dialect of C."""

from verijury.c.dialects import respelled


def test_literals_and_markers_are_not_respelled():
    text = '# 1 "true/bool.c"\nchar *s = "true 1\'0", c = \'"\'; bool truer = true, x$true;'
    expected = '# 1 "true/bool.c"\nchar *s = "true 1\'0", c = \'"\'; _Bool truer = ((_Bool)1), x$true;'
    assert respelled(text, "c23", 15, "LP64") == expected
