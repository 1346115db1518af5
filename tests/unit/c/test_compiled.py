"""Reading GCC's list of the files that it has compiled."""

from verijury.c.compiled import prerequisites


def test_the_rule_of_gcc_is_read_back():
    rule = b"program: a.c /my\\ inc/$$x\\#.h \\\n /new\nline/b.h /back\\\\\\ slash\\.h\n"
    assert prerequisites(rule) == ["a.c", "/my inc/$x#.h", "/new\nline/b.h", "/back\\ slash\\.h"]
