"""The hash by which GitHub follows a finding from commit to commit."""

from verijury.report.line_hash import line_hash


def test_the_line_hash_is_that_of_github():
    """The values are among those that github/codeql-action tests its own code with."""
    mixed = b" hello; \t\nworld!!!\r\n\n\r  \t\tGreetings\r End\r\n"
    assert [line_hash(mixed, n) for n in (1, 4, 7, 8)] == [
        "e9496ae3ebfced30:1",
        "e20e36e16fcb0cc8:1",
        "c129715d7a2bc9a3:1",
        None,
    ]
    assert line_hash(b"Lorem ipsum dolor sit amet.\n" * 10, 4) == "a7f2ff13bc495cf2:4"
