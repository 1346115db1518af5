"""`verijury mutate`."""

import json

import pytest
from support import cli
from support.mutants import changes
from support.specs import BOILER, saved

import verijury

CLAMP = """#include <assert.h>
enum side { LOW, HIGH };
static int unused(int q) { return q * 77; }
int clamp(int x, int top, long wide) { /* K\xf6ln: x < 0 */
  enum side s = LOW;
  if (!(x < 5) && top > 0) { x = 5-1; s = HIGH; } else if (x > 4) x = 4;
  assert(x <= 4 + 0);
  return s == HIGH ? x : 0;
}
"""


def test_the_operators_for_c_leave_assertions_comments_and_dead_code(tmp_path):
    (path := tmp_path / "clamp.c").write_bytes(CLAMP.encode("latin-1"))
    found = changes(path, function="clamp")
    assert {
        ("LCR", "&&", "||"),
        ("UOD", "!", ""),
        ("EVR", "HIGH", "LOW"),
        ("VRP", "x", "top"),
        ("CRP", "5", "6"),
        ("AOR", "-", "+"),
    } <= found
    assert not {old for _, old, _ in found} & {"77", "<=", "+"}
    assert "wide" not in {new for _, _, new in found}


@pytest.mark.needs("spin", "nusmv")
def test_a_study_sets_aside_catches_and_goes_on_from_its_folder(tmp_path):
    words = [
        "mutate",
        saved(tmp_path, BOILER),
        "-n",
        6,
        "--use",
        "search,nusmv,auto",
        "--seeds",
        2,
        "--time",
        60,
        "-o",
        tmp_path / "out",
    ]
    study = json.loads(cli(*words, "--json").stdout)
    assert (study["original"]["violated"], study["disagreements"], study["counts"]["undecided"]) == (
        ["FewAlarms"],
        [],
        0,
    )
    assert all(study["counts"][status] for status in ("caught", "survived", "set-aside"))
    assert (
        study["verifiers"]["auto"]["caught"]
        == study["counts"]["caught"]
        == sum(study["reliability"]["search"].values())
    )
    for mutant in study["mutants"]:
        result = verijury.verify(tmp_path / "out" / f"spec-{mutant['id']}.scr", use="pdr")
        assert {name for name, verdict in result.properties.items() if verdict.value == "false"} - {"FewAlarms"} == set(
            mutant["violated"]
        )
    journal = (tmp_path / "out" / "journal.jsonl").read_text()
    text = cli(*words).stdout
    assert (tmp_path / "out" / "journal.jsonl").read_text() == journal
    survivor = next(mutant for mutant in study["mutants"] if mutant["status"] == "survived")
    assert " ".join(survivor["diff"][0]["after"].split()) in text.partition("Survivors")[2]


def test_a_study_of_c(tmp_path):
    (path := tmp_path / "clamp.c").write_bytes(CLAMP.encode("latin-1"))
    study = verijury.mutate(
        path, function="clamp", property="assertions", use="cbmc", operators="crp", order=1, time=60
    )
    fates = {mutant["diff"][0]["after"].strip(): mutant["status"] for mutant in study["mutants"]}
    assert fates["if (!(x < 5) && top > 0) { x = 6-1; s = HIGH; } else if (x > 4) x = 4;"] == "caught"
    assert fates["return s == HIGH ? x : 1;"] == "survived"
    assert path.read_bytes() == CLAMP.encode("latin-1")


@pytest.mark.needs("nusmv")
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--operators", "ABS"], "'ABS' is not one"),
        (["--order", "3"], "1 or 2 changes"),
        (["-n", "0"], "count must be"),
        (["--property", "FewAlarms", "--use", "nusmv"], "violates FewAlarms as it stands"),
    ],
)
def test_a_study_that_shows_nothing_is_refused(tmp_path, flags, message):
    done = cli("mutate", saved(tmp_path, BOILER), *flags)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
