"""The catalogue of competition tools, and errors in actor files."""

import pytest

import verijury as vj
from verijury.app.tools import competitor_names, describe_competitor
from verijury.tools.packaged.actor_file import read_actor_file


def test_every_name_in_the_catalogue_resolves():
    lacking = []
    for name in competitor_names():
        try:
            describe_competitor(name)
        except vj.UsageError as error:
            lacking.append(str(error))
    assert all("has no archive" in message for message in lacking)
    assert len(lacking) < 10 < len(competitor_names())


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("toolinfo_module: x\narchives: 3\n", (2, 1), "`archives` must be"),
        ("archive: {location: .}\n", (1, 1), "`toolinfo_module` is missing"),
        ("toolinfo_module: x\narchive: {location: absent}\n", (2, 11), "is neither"),
        ("toolinfo_module: x\narchive: {location: .}\nresourcelimits:\n  timelimit: soon\n", (4, 3), "must be a time"),
        ("\nimports: !include bad.yml\n", (2, 10), "includes itself"),
        ("x: !!python/object/apply:os.system [touch x]\n", (1, 1), "`archives` must be"),
        (
            "a: &a [x, x]\n"
            + "".join(f"{c}: &{c} [{f'*{b}, ' * 9}*{b}]\n" for b, c in zip("abcdefg", "bcdefgh", strict=True)),
            (7, 12),
            "aliases",
        ),
    ],
    ids=range(7),
)
def test_a_bad_actor_file(tmp_path, text, place, message):
    (tmp_path / "bad.yml").write_text(text)
    with pytest.raises(vj.InputError, match=message) as caught:
        read_actor_file(tmp_path / "bad.yml")
    assert (caught.value.line, caught.value.column) == place
