"""Escaping text for logs."""

import json

from verijury.report.escaping import json_line, one_line


def test_escapes_change_no_value_of_json_and_no_ordinary_text():
    assert json.loads(json_line(["###[a] ##vso[b]"])) == ["###[a] ##vso[b]"]
    assert one_line("  5 | :: a ## b[0] é") == "  5 | :: a ## b[0] é"
