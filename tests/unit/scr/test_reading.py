"""Reading SCR."""

import random

import pytest
from support.specs import BOILER

import verijury
from verijury.scr.reading.reader import read_spec, spec_of


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("@T(mHeat >= 3) ", "@T(mHaet >= 3) ", "14:16: 'mHaet' is not declared; the nearest is 'mHeat'"),
        ("| Warm    |\n| Warm", "| warm    |\n| Warm", "14:32: 'warm' is not declared; the nearest is 'Warm'"),
        ("mKey != Off", "mKey != Cold", "29:24: expected one of Off, On, but this is never one"),
        ("mKey != Off", "mKey < On  ", "29:16: expected a number, but this is a value of an enumeration"),
        ("mKey != Off", "mKey' = On ", "29:20: a prime cannot stand in a conditions table"),
        ("mKey != Off", "@C(mKey)   ", "29:16: an event cannot stand in a conditions table"),
        ("mKey != Off", "mKey == On ", "29:22: expected a value, but found '='; equality is written `=`"),
        ("mKey : Switch", "mKey : Swich", "5:18: 'Swich' is no type; the nearest is 'Switch'"),
        ("monitored mKey", "monitord mKey", "5:1: 'monitord' starts no declaration; the nearest is 'monitored'"),
        ("0..9 = 0", "0..9 = 10", "4:26: 10 is outside the type of mHeat"),
        (
            "cValve : Switch = Off",
            "cValve : Switch = On",
            "8:1: the initial value On of cValve contradicts the row on line 27",
        ),
        ("assume Slow", "assume Lit: mHeat > 0\nassume Slow", "9:1: the initial values contradict the assumption Lit"),
        ("@T(mHeat >= 3) ", "@T(cValve = On)", "a cycle: each table reads the new value of the next in"),
        (
            "| modes | event                                 | value       |\n",
            "",
            "20:3: expected the header row | modes | event | value |",
        ),
        (
            "| from    | event            | to      |\n|---------|------------------|---------|\n| Cold    | @T(mHeat >= 3)   | Warm    |",
            "| Cold | @T(mHeat >= 3) | Warm |\n|-|-|-|",
            "12:3: expected the header row",
        ),
        ("| from    | event            | to  ", "| to    | event            | from  ", "12:3: expected the header row"),
        ("| modes      | condition   | value |", "| Cold | ture | Off |", "25:3: expected the header row"),
        ("| Cold, Warm | true        | Off   |", "| true | Off |", "27:3: expected 3 cells"),
        ("tAlarms by mcState", "tAlarms by mcStat", "19:19: 'mcStat' is not a mode class; the nearest is 'mcState'"),
        ("term tAlarms", "term tMore : bool = true\nterm tAlarms", "7:1: tMore has no table"),
        ("assert KeyCloses", "assert Vents", "32:8: Vents is declared on line 31 already"),
        ("assert KeyCloses", "assert range", "32:8: range is built in"),
        ("tAlarms < 2", "tAlarms < 2 and", "33:34: expected a value, but nothing follows"),
        ("tAlarms < 2", "not " * 5000 + "true", "nested deeper than the limit of 60"),
        ("tAlarms < 2", "tAlarms < " + "9" * 5000, "a number may have 30 digits at most"),
        ("const Hot = 6", "const Hot = Hot", "2:13: 'Hot' is not declared"),
        (BOILER, "# nothing", "1:1: the specification declares no variable"),
    ],
    ids=lambda value: value[:24],
)
def test_an_error_has_its_place_and_cause(old, new, message):
    assert old in BOILER
    with pytest.raises(verijury.InputError) as caught:
        spec_of(BOILER.replace(old, new, 1), "f.scr")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: (
            text.replace("spec Boiler", "SPEC Boiler # K\xf6ln")
            .replace("'", "\u2019")
            .replace(" = ", "\xa0=\t")
            .encode()
        ),
        lambda text: text.replace("spec Boiler", "spec Boiler # K\xf6ln \u2019").encode("cp1252"),
        lambda text: (
            text.replace("\n| ", "\n")
            .replace(" |\n", "\n")
            .replace("when not", "WHEN Not")
            .replace("@T", "@t")
            .encode()
        ),
        lambda text: text.replace("Off   |\n\n", "Off   |\n| | | |\n").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(tmp_path, save):
    def meaning(spec):
        return (
            spec.variables,
            [table.expressions for table in spec.tables],
            [claim.on_step for claim in spec.assumptions + spec.assertions],
        )

    (tmp_path / "a b.scr").write_bytes(save(BOILER))
    assert meaning(read_spec(tmp_path / "a b.scr")) == meaning(spec_of(BOILER, ""))


@pytest.mark.parametrize(
    ("old", "new", "place", "byte"),
    [
        ("mHeat' - mHeat", "mHeat\u2019 - mHeat", (9, 19), "0x92"),
        ("term tAlarms", "t\xe9rm tAlarms", (7, 2), "0xE9"),
        ("transitions mcState", "transitions mcSt\xe4te", (11, 17), "0xE4"),
        ("| from    |", "| \xc9tat    |", (12, 3), "0xC9"),
        ("| Cold    | @T", "| C\xf6ld    | @T", (14, 4), "0xF6"),
    ],
)
def test_a_byte_of_another_encoding_is_named_with_its_remedy(tmp_path, old, new, place, byte):
    (tmp_path / "f.scr").write_bytes(BOILER.replace(old, new, 1).encode("cp1252"))
    with pytest.raises(verijury.InputError) as caught:
        read_spec(tmp_path / "f.scr")
    (error,) = caught.value.errors
    assert ((error.line, error.column), error.cause) == (place, f"the byte {byte} is not UTF-8; save the file as UTF-8")


def test_damaged_text_is_refused_without_another_exception():
    dice, refused = random.Random(1), 0
    for _ in range(400):
        at = dice.randrange(len(BOILER))
        piece = dice.choice(
            ["", "|", "'", "(", ")", "\n", "*", "-", "..", "{", "@C(", " when ", "Hot", "On", "\0", ",", "\xb2"]
        )
        try:
            spec_of(BOILER[:at] + piece + BOILER[at + dice.randrange(6) :], "f.scr")
        except verijury.InputError as error:
            refused += bool(error.line and error.column)
    assert refused > 300
