"""Use cases that are for one language only."""

import pytest
from support import ROOT

import verijury
from verijury import InputError


@pytest.mark.parametrize("name", ["clear.pvl", "scr/access-control.scr"])
def test_witnesses_and_tests_refuse_other_languages(tmp_path, name):
    (tmp_path / "w.yml").write_text("[]")
    with pytest.raises(InputError, match="witnesses are for C programs only"):
        verijury.validate(ROOT / "examples" / name, tmp_path / "w.yml")
    with pytest.raises(InputError, match="witnesses and tests are for C programs only"):
        verijury.execute(verijury.tester(), {"program": ROOT / "examples" / name})
